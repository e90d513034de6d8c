//! `cargo bench -p queues`: one push and one pop, on one core, with nobody else about.

use criterion::{Criterion, criterion_group, criterion_main};
use queues::{Candidate, Order, STRATEGIES};
use std::hint::black_box;

fn alone(criterion: &mut Criterion) {
    for (name, candidate) in Candidate::ALL {
        let (mut producers, mut consumer) = candidate.many_to_one(STRATEGIES, 8192);
        let order = Order::default();
        // ANCHOR: alone
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                assert!(producers[0].try_push(black_box(&order)));
                consumer.try_pop().expect("it was just pushed")
            })
        });
        // ANCHOR_END: alone
    }
}

criterion_group!(benches, alone);
criterion_main!(benches);
