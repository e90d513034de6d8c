//! Connections from Rust. `../tests` tries them between processes, from Python and C.

use shmring::{Audience, Connection, Error, FOREVER, Listener, Part};
use std::time::Duration;

const NOW: Duration = Duration::ZERO;

fn message(number: usize) -> Vec<u8> {
    vec![number as u8; number * 997 % 50_000]
}

#[test]
fn threads_share_both_ends_while_another_closes_one() {
    let (ours, theirs) = Connection::pair().unwrap();
    let receive = || {
        let (mut lengths, mut got) = (Vec::new(), Vec::new());
        while theirs.receive(&mut got, FOREVER).is_ok() {
            assert!(got.iter().all(|it| *it == got[0]));
            lengths.push(got.len());
        }
        lengths
    };
    let send = || (0..200).for_each(|it| ours.send(&message(it), FOREVER).unwrap());
    let mut lengths = std::thread::scope(|scope| {
        let receivers = [(); 2].map(|()| scope.spawn(receive));
        let waiting = scope.spawn(|| ours.wait(FOREVER));
        [(); 2]
            .map(|()| scope.spawn(send))
            .into_iter()
            .for_each(|it| it.join().unwrap());
        ours.close();
        assert!(matches!(waiting.join().unwrap(), Err(Error::Closed)));
        receivers.map(|it| it.join().unwrap()).concat()
    });
    let mut sent: Vec<_> = (0..400).map(|it| message(it / 2).len()).collect();
    lengths.sort();
    sent.sort();
    assert_eq!(lengths, sent);
}

#[test]
fn a_buffer_is_handed_over_once_and_outlives_the_connection() {
    let path = std::env::temp_dir().join(format!("shmring-{}", std::process::id()));
    let listener = Listener::bind(&path, Audience::OwnUser).unwrap();
    assert!(matches!(listener.accept(NOW), Err(Error::TimedOut)));
    let (ours, theirs) =
        (Connection::connect(&path).unwrap(), listener.accept(NOW).unwrap());
    let mut buffer = ours.buffer(4).unwrap();
    assert!(buffer.write_at(1, b"over").is_err());
    buffer.write_at(0, b"once").unwrap();
    ours.send_parts(&[Part::Copied(b"head"), Part::InPlace(&buffer)], NOW).unwrap();
    assert!(matches!(buffer.write_at(0, b"x"), Err(Error::Misused(_))));
    assert!(matches!(
        ours.send_parts(&[Part::InPlace(&buffer)], NOW),
        Err(Error::Misused(_))
    ));
    drop((buffer, ours, listener));
    let (parts, mut copy) = (theirs.receive_parts(NOW).unwrap(), Vec::new());
    assert!(matches!(theirs.wait(NOW), Err(Error::PeerGone)));
    drop(theirs);
    parts[1].copy_into(&mut copy);
    assert_eq!(
        (parts[0].private(), parts[1].private(), &copy[..]),
        (Some(&b"head"[..]), None, &b"once"[..])
    );
    assert!(!path.exists());
}

#[test]
fn an_idle_receiver_holds_back_the_sender() {
    for (length, expected) in [(8, 10_922), (100_000, 16), (16 << 20, 4)] {
        let ((ours, _theirs), bytes) = (Connection::pair().unwrap(), vec![0; length]);
        assert_eq!(
            (0..).take_while(|_| ours.send(&bytes, NOW).is_ok()).count(),
            expected
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn scribbles_on_the_memory_never_lead_outside_it() {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};
    use std::{fs::File, os::unix::fs::FileExt};

    const FIRST_RECORD: u64 = 5 * 128;
    let mut chance = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let (mut refused, mut copy) = (0, Vec::new());
    for _ in 0..500 {
        let (ours, theirs) = Connection::pair().unwrap();
        let memory = File::from(ours.descriptors().0[1].try_clone_to_owned().unwrap());
        ours.send_parts(&[Part::Copied(b"small"), Part::Copied(b"pooled")], NOW)
            .unwrap();
        let places = [8, 16, 32, 128, 384]
            .into_iter()
            .chain((0..8).map(|it| FIRST_RECORD + 8 * it));
        let place = places.cycle().nth(chance.next_u32() as usize % 13).unwrap();
        let word = chance.next_u64() >> (chance.next_u32() % 64);
        memory.write_at(&word.to_ne_bytes(), place).unwrap();
        let _ = ours.send(&message(49), NOW);
        refused += (0..2).filter(|_| theirs.receive(&mut copy, NOW).is_err()).count();
    }
    assert!((200..900).contains(&refused), "{refused}");
}
