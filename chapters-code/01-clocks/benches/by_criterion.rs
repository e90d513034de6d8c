//! `cargo bench -p clocks --bench by_criterion`

use criterion::{Criterion, criterion_group, criterion_main};

// ANCHOR: bench
fn mixing(criterion: &mut Criterion) {
    criterion.bench_function("mixing", |bencher| bencher.iter(clocks::independent));
}
// ANCHOR_END: bench

criterion_group!(benches, mixing);
criterion_main!(benches);
