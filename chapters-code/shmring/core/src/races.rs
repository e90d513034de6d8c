//! Both ends as threads on one mapping, which is how Miri and ThreadSanitizer can see both.

use crate::call::Turns;
use crate::{Caller, Config, Consumer, FOREVER, Producer, Responder, Wait};
use crate::{link::Link, memory::Memory};
use std::time::Duration;

const MESSAGES: u32 = if cfg!(miri) { 16 } else { 2_000 };
const WAITS: [Wait; 2] = [
    Wait::SpinThenSleep(Duration::ZERO),
    Wait::SpinThenSleep(Duration::from_micros(20)),
];

fn link(wait: Wait) -> Link {
    let config = Config { slots: 4, area_bytes: 512, wait };
    let mapping = memmap2::MmapMut::map_anon(Memory::size(&config)).unwrap();
    Link::new(Memory::over(mapping.into(), config))
}

fn message(number: u32) -> Vec<u8> {
    vec![number as u8; number as usize * 37 % 200]
}

#[test]
fn a_ring_with_and_without_trust() {
    for (wait, trusting) in WAITS.into_iter().zip([true, false]) {
        let link = link(wait);
        let mut producer = Producer::new(link.clone(), Box::new(()));
        let mut consumer = Consumer::new(link, Box::new(()));
        if trusting {
            // SAFETY: both ends are this library's.
            unsafe { (producer.trust_peer(), consumer.trust_peer()) };
        }
        let sender = std::thread::spawn(move || {
            for number in 0..MESSAGES {
                let bytes = message(number);
                producer.reserve(bytes.len(), FOREVER).unwrap().copy_from_slice(&bytes);
                producer.commit(number);
                producer.send(number, &bytes, FOREVER).unwrap();
            }
        });
        let mut copy = Vec::new();
        for number in 0..MESSAGES {
            assert_eq!(consumer.borrow(FOREVER).unwrap().bytes, message(number));
            consumer.release();
            assert_eq!(consumer.receive(&mut copy, FOREVER).unwrap(), number);
            assert_eq!(copy, message(number));
        }
        sender.join().unwrap();
    }
}

#[test]
fn calls_of_many_lengths() {
    for link in WAITS.map(link) {
        let mut caller = Caller(Turns::new(link.clone(), Box::new(())));
        let mut responder = Responder(Turns::new(link, Box::new(())));
        let server = std::thread::spawn(move || {
            for number in 0..MESSAGES {
                assert_eq!(responder.receive(FOREVER).unwrap().bytes, message(number));
                responder.reply(number, &message(number + 1)).unwrap();
            }
        });
        for number in 0..MESSAGES {
            let reply = caller.call(0, &message(number), FOREVER).unwrap();
            assert_eq!((reply.kind, reply.bytes), (number, &message(number + 1)[..]));
        }
        server.join().unwrap();
    }
}
