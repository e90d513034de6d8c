//! `cargo bench -p clocks --bench by_divan`

// ANCHOR: bench
#[divan::bench]
fn mixing() -> u64 {
    clocks::independent()
}
// ANCHOR_END: bench

fn main() {
    divan::main();
}
