//! A peer that lies in the handshake, or scribbles on the memory.
#![cfg(target_os = "linux")]

use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use shmring::{Config, Consumer, Error, Producer, Result, Wait};
use std::fs::File;
use std::io::{IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::{fs::FileExt, net::UnixStream};
use std::time::Duration;

const NOW: Duration = Duration::ZERO;
const SMALL: Config = Config { slots: 4, area_bytes: 256, wait: Wait::Spin };
const CONSUMERS_BELL: u64 = 128;
const FIRST_SLOT: u64 = 384;

/// A producer, and the offer that it made: the words, the memory and the socket.
fn intercepted() -> (Producer, [u8; 48], File, UnixStream) {
    let (here, there) = UnixStream::pair().unwrap();
    let producer = Producer::create(here, SMALL).unwrap();
    let (mut words, mut room) = ([0; 48], nix::cmsg_space!(RawFd));
    let mut into = [IoSliceMut::new(&mut words)];
    let got =
        recvmsg::<()>(there.as_raw_fd(), &mut into, Some(&mut room), MsgFlags::empty());
    let Some(ControlMessageOwned::ScmRights(fds)) =
        got.unwrap().cmsgs().unwrap().next()
    else {
        panic!("no descriptor came");
    };
    // SAFETY: the kernel has just made this descriptor for us.
    (producer, words, unsafe { File::from_raw_fd(fds[0]) }, there)
}

/// Offers the words a byte at a time, as a stream is entitled to deliver them.
fn offer(words: &[u8], files: &[&File]) -> (Result<Consumer>, UnixStream) {
    let (here, there) = UnixStream::pair().unwrap();
    let mut fds: Vec<_> = files.iter().map(|it| it.as_raw_fd()).collect();
    for byte in words.chunks(1) {
        let rights = [ControlMessage::ScmRights(&fds)];
        let bytes = [IoSlice::new(byte)];
        sendmsg::<()>(here.as_raw_fd(), &bytes, &rights, MsgFlags::empty(), None)
            .unwrap();
        fds.clear();
    }
    (Consumer::join(there, Duration::from_millis(50)), here)
}

fn complaint(words: &[u8], files: &[&File]) -> String {
    offer(words, files).0.err().expect("it was accepted").to_string()
}

#[test]
fn each_word_of_the_handshake_is_checked() {
    let (_producer, words, file, _socket) = intercepted();
    assert_eq!(offer(&words, &[&file]).0.unwrap().config(), &SMALL);
    for (word, value, named) in [
        (0, 1, "magic"),
        (1, 2, "version"),
        (2, 128, "alignment"),
        (3, 3, "slots"),
        (3, 1 << 60, "slots"),
        (3, 8, "bytes, not"),
        (4, 0, "area_bytes"),
        (5, 1 << 40, "spin"),
    ] {
        let mut words = words;
        words[8 * word..][..8].copy_from_slice(&u64::to_le_bytes(value));
        assert!(complaint(&words, &[&file]).contains(named), "{named}");
    }
    assert!(complaint(&words, &[]).contains("0 descriptors"));
    assert!(complaint(&words, &[&file, &file]).contains("2 descriptors"));
    assert!(complaint(&words[..20], &[&file]).contains("timed out"));
}

#[test]
fn the_memory_cannot_be_resized_and_unsealed_memory_is_refused() {
    let (_producer, _, file, _socket) = intercepted();
    assert!(file.set_len(0).is_err() && file.set_len(1 << 20).is_err());

    let (here, there) = UnixStream::pair().unwrap();
    let _producer = Producer::create_unsealed(here, SMALL).unwrap();
    assert!(
        Consumer::join(there, NOW).err().unwrap().to_string().contains("not sealed")
    );
}

#[test]
fn an_impossible_length_is_an_error() {
    let (mut producer, words, file, _socket) = intercepted();
    let (consumer, _socket) = offer(&words, &[&file]);
    producer.send(1, b"honest", NOW).unwrap();
    file.write_at(&129u32.to_ne_bytes(), FIRST_SLOT + 12).unwrap();
    assert!(matches!(consumer.unwrap().borrow(NOW), Err(Error::Corrupt(_))));
}

#[test]
fn an_impossible_index_is_an_error() {
    for (offset, claim) in [(0, 5), (0, u64::MAX), (8, 1)] {
        let (mut producer, _, file, _socket) = intercepted();
        (0..4).for_each(|_| producer.send(1, b"", NOW).unwrap());
        file.write_at(&claim.to_ne_bytes(), offset).unwrap();
        assert!(matches!(producer.send(1, b"", NOW), Err(Error::Corrupt(_))));
    }
}

#[test]
fn forged_messages_never_lie_outside_the_mapping() {
    let mut chance = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let (_producer, words, file, _socket) = intercepted();
    let (consumer, _socket) = offer(&words, &[&file]);
    let (mut consumer, mut base, mut accepted) = (consumer.unwrap(), None, 0u64);
    for _ in 0..20_000 {
        let length = if base.is_none() {
            0
        } else {
            chance.next_u32() >> (chance.next_u32() % 32)
        };
        let slot = FIRST_SLOT + 64 * (accepted % 4);
        file.write_at(&(accepted + 1).to_ne_bytes(), slot).unwrap();
        file.write_at(&length.to_ne_bytes(), slot + 12).unwrap();
        if let Ok((_, bytes)) = consumer.borrow_raw(NOW) {
            // The first message is in the first slot, which shows where the mapping is.
            let start = bytes.addr() as u64;
            let offset = start - *base.get_or_insert(start - FIRST_SLOT - 16);
            assert!(offset + bytes.len() as u64 <= file.metadata().unwrap().len());
            consumer.release();
            accepted += 1;
        }
    }
    assert!((1_000..19_000).contains(&accepted));
}

#[test]
fn a_peer_that_dies_half_way_through_ringing_is_still_noticed() {
    let (_producer, mut words, file, _socket) = intercepted();
    words[40..].fill(0); // sleep at once
    let (consumer, socket) = offer(&words, &[&file]);
    let (done, outcome) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        done.send(consumer.unwrap().borrow(shmring::FOREVER).err())
    });
    std::thread::sleep(Duration::from_millis(200));
    file.write_at(&[0; 4], CONSUMERS_BELL).unwrap();
    drop(socket);
    assert!(matches!(
        outcome.recv_timeout(Duration::from_secs(30)),
        Ok(Some(Error::PeerGone))
    ));
}

#[test]
fn no_reference_shows_the_peers_writes_unless_it_is_trusted() {
    for trusting in [false, true] {
        let (mut producer, words, file, _socket) = intercepted();
        let (consumer, _socket) = offer(&words, &[&file]);
        let mut consumer = consumer.unwrap();
        if trusting {
            // SAFETY: no reference is used after the write, except to take its address.
            unsafe { (producer.trust_peer(), consumer.trust_peer()) };
        }
        let changed_by_the_peer = |lent: *const u8| {
            file.write_at(&[!0], FIRST_SLOT + 16).unwrap();
            // SAFETY: the end that lent it has not been used since.
            let changed = unsafe { lent.read_volatile() } != 7;
            file.write_at(&[7], FIRST_SLOT + 16).unwrap();
            changed
        };
        let room = producer.reserve(1, NOW).unwrap();
        room[0] = 7;
        assert_eq!(changed_by_the_peer(room.as_ptr()), trusting);
        producer.commit(0);
        producer.publish();
        assert_eq!(
            changed_by_the_peer(consumer.borrow(NOW).unwrap().bytes.as_ptr()),
            trusting
        );
    }
}
