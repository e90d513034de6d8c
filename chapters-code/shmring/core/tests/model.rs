//! Seeded random operations, checked against a plain queue.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shmring::{Config, Consumer, Error, Producer, Wait};
use std::collections::VecDeque;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const NOW: Duration = Duration::ZERO;

#[derive(Clone, Debug)]
enum Step {
    Commit(usize),
    Abandon(usize),
    Publish,
    Peek,
    Receive,
}

fn step() -> impl Strategy<Value = Step> {
    let length = || prop_oneof![0..=50usize, 0..=300usize];
    prop_oneof![
        4 => length().prop_map(Step::Commit),
        1 => length().prop_map(Step::Abandon),
        2 => Just(Step::Publish),
        1 => Just(Step::Peek),
        4 => Just(Step::Receive),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_ring_is_a_queue(
        (slots, area) in (1..5u32, 7..10u32),
        trusting in any::<bool>(),
        steps in prop::collection::vec(step(), 0..400),
    ) {
        let (slots, area_bytes) = (1usize << slots, 1usize << area);
        let config = Config { slots, area_bytes, wait: Wait::Spin };
        let (here, there) = UnixStream::pair().unwrap();
        let mut producer = Producer::create_unsealed(here, config).unwrap();
        let mut consumer = Consumer::join_unsealed(there, NOW).unwrap();
        if trusting {
            // SAFETY: both ends are this library's.
            unsafe { (producer.trust_peer(), consumer.trust_peer()) };
        }
        let (mut queue, mut visible) = (VecDeque::<(u32, Vec<u8>)>::new(), 0);

        for (number, step) in (0u32..).zip(steps) {
            match step {
                Step::Commit(length) | Step::Abandon(length) => {
                    match producer.reserve(length, NOW) {
                        Ok(room) => {
                            prop_assert!(queue.len() < config.slots);
                            prop_assert_eq!(room.len(), length);
                            prop_assert!(room.as_ptr().addr().is_multiple_of(16));
                            (number..).zip(&mut *room).for_each(|(n, it)| *it = n as u8);
                            if let Step::Commit(_) = step {
                                queue.push_back((number, room.to_vec()));
                                producer.commit(number);
                            }
                        }
                        Err(Error::TooLarge { .. }) => {
                            prop_assert!(length > config.largest_message());
                        }
                        Err(Error::TimedOut) => {
                            let crowded = length > 48 && queue.iter().any(|it| it.1.len() > 48);
                            prop_assert!(queue.len() == config.slots || crowded);
                            visible = queue.len();
                        }
                        Err(other) => panic!("{other}"),
                    }
                }
                Step::Publish => {
                    producer.publish();
                    visible = queue.len();
                }
                Step::Peek | Step::Receive => {
                    prop_assert_eq!(consumer.has_message(), visible > 0);
                    let got = consumer.borrow(NOW).map(|it| (it.kind, it.bytes.to_vec()));
                    prop_assert_eq!(got.as_ref().ok(), queue.front().filter(|_| visible > 0));
                    if let (Step::Receive, Ok(_)) = (step, got) {
                        consumer.release();
                        queue.pop_front();
                        visible -= 1;
                    }
                }
            }
        }
    }
}
