//! Runs one workload of the reader's own, for `ipcbook advise --verify`.

use field::{CANDIDATES, Load};
use harness::{Case, Settings};
use std::process::ExitCode;

const SPEC: &str = "
    [settings]
    bytes = { default = 32, range = [32, 64_000_000] }
    reply = { default = 32, range = [32, 64_000_000] }
    gap_ns = { default = 1_000_000, range = [1, 1_000_000_000_000] }
    work_ns = { default = 0, range = [0, 10_000_000_000] }
    calls = { default = 1_000, range = [1, 1_000_000] }
    steady = { default = 0, range = [0, 1] }
    depth = { default = 1, range = [1, 1_000_000_000] }
    one_way = { default = 0, range = [0, 1] }
    one_in = { default = 1, range = [1, 16] }
    mixed = { default = 0, range = [0, 1] }
    launches = { default = 5, range = [1, 100] }
    deadline = { default = 120, range = [1, 86_400] }";

fn main() -> ExitCode {
    field::play_if_asked();
    harness::main(SPEC, cases)
}

fn cases(settings: &Settings) -> Vec<Case> {
    let load = Load {
        payload: settings.get("bytes"),
        reply: settings.get("reply"),
        rate: 1e9 / settings.get("gap_ns") as f64,
        work: settings.get("work_ns") as u64,
        steady: settings.get("steady") == 1,
        depth: settings.get("depth"),
        one_way: settings.get("one_way") == 1,
        one_in: settings.get("one_in"),
        mixed: settings.get("mixed") == 1,
    };
    let calls = settings.get("calls");
    CANDIDATES.map(|it| load.case(format!("{}.verify", it.0), it, calls, true)).into()
}
