//! Chapter 14: real libraries, side by side.

use field::{CANDIDATES, Candidate, Load, failures, measurements};
use harness::{Case, Need, Placement, Settings, unavailable};
use std::process::ExitCode;

/// A label, a candidate, and then bytes, calls a second and nanoseconds of work.
type Trial = (String, &'static str, (usize, u64, u64));

/// A workload that was drawn at random, and the candidates that could carry it.
type Drawn = (Load, Vec<&'static str>);

/// The candidates whose failures are studied.
const NATIVE: [&str; 8] = [
    "pipe",
    "unix",
    "tcp",
    "pool",
    "ring_sleep",
    "tachyon_sleep",
    "iceoryx2_sleep",
    "zeromq",
];
const PYTHON: [&str; 4] = ["py_pipe", "py_queue", "py_grpc", "py_http"];

fn main() -> ExitCode {
    field::play_if_asked();
    harness::main(include_str!("../experiment.toml"), cases)
}

fn cases(settings: &Settings) -> Vec<Case> {
    let (everyone, mut cases) = (settings.word("peers") == "all", Vec::new());
    for it in CANDIDATES {
        let survey = move |launch: &_| measurements::survey(launch, it);
        let method = "a request and its 32-byte reply";
        cases.push(it.case(it.0.into(), method, everyone, survey));
        for bytes in measurements::SIZES.into_iter().filter(|_| !it.in_python()) {
            let one = move |launch: &_| measurements::one_size(launch, it, bytes);
            cases.push(it.case(format!("{}.{bytes}", it.0), method, everyone, one));
        }
        for bytes in settings.list("large").into_iter().filter(|_| !it.only_calls()) {
            let large = move |launch: &_| measurements::large(launch, it, bytes);
            let case = it.case(format!("{}.{bytes}", it.0), method, everyone, large);
            cases.push(it.with_room(case, bytes));
        }
    }
    for rival in ["tachyon", "iceoryx2"].map(Candidate) {
        let duel = move |launch: &_| measurements::duel(launch, rival);
        let name = format!("duel.{}", rival.0);
        let case = rival.case(name, "in turns with our ring", everyone, duel);
        cases.push(case.needing(Need::SharedMemory));
    }
    for (client, server) in [("py_ring", "ring"), ("py_tachyon", "tachyon")] {
        let (client, server) = (Candidate(client), Candidate(server));
        let stream = move |launch: &_| measurements::producer(launch, client, server);
        let name = format!("producer.{}", server.0);
        let case = server.case(name, "one way, from Python to Rust", everyone, stream);
        cases.push(match server.0 {
            "ring" => case.with_library("shmring-python"),
            _ if everyone => case.importing(&["tachyon"]),
            _ => case,
        });
    }
    let trials = serde_json::from_str(include_str!("../field_model/trials.json"));
    let trials: Vec<Trial> = trials.expect("trials.json is a list of trials");
    for (number, (_, name, (payload, rate, work))) in trials.into_iter().enumerate() {
        let count =
            (rate as usize * settings.get("milliseconds") / 50).clamp(5, 20_000);
        let load = Load { payload, rate: rate as f64, work, ..Load::default() };
        cases.push(load.case(
            format!("trial.{number}"),
            Candidate(name),
            count,
            everyone,
        ));
    }
    cases.extend(audit(settings));
    for it in NATIVE.into_iter().chain(PYTHON).map(Candidate) {
        let fail = move |launch: &_| failures::measure(launch, it);
        let name = format!("failure.{}", it.0);
        cases.push(it.case(name, "4 KiB messages", everyone, fail));
    }
    cases
}

/// Each drawn workload on every candidate, to find which would have been the best advice.
fn audit(settings: &Settings) -> Vec<Case> {
    if settings.word("audit") == "no" {
        let skip = |_: &_| Err(unavailable("it needs --set audit=yes"));
        return vec![Case::new("audit", "count", Placement::Alone, skip)];
    }
    let drawn = serde_json::from_str(include_str!("../field_model/drawn.json"));
    let drawn: Vec<Drawn> = drawn.expect("drawn.json is a list of workloads");
    let mut cases = Vec::new();
    for (number, (load, names)) in drawn.into_iter().enumerate() {
        let calls = load.rate as usize * settings.get("milliseconds") / 50;
        let case = |it| {
            let name = format!("audit.{number}.{it}");
            load.case(name, Candidate(it), calls.clamp(9, 20_000), false)
        };
        cases.extend(names.into_iter().map(case));
    }
    cases
}
