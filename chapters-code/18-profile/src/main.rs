//! Chapter 18: what does my own program pay? `cases.py` does the measuring.

use harness::{Case, Launch, Need, Placement, Settings, unavailable};
use std::process::ExitCode;

fn main() -> ExitCode {
    harness::main(include_str!("../experiment.toml"), cases)
}

fn cases(_: &Settings) -> Vec<Case> {
    let mut cases = Vec::new();
    for program in ["pipeline", "pool", "redis"] {
        let name = format!("counts.{program}");
        cases.push(case(name, "count", Placement::Unpinned, ["counts", program]));
    }
    for watcher in ["profile", "strace"] {
        let (name, method) =
            (format!("overhead.{watcher}"), "in turns with a plain copy");
        cases.push(case(name, method, Placement::Alone, ["overhead", watcher]));
    }
    for words in
        [["improve", "redis"], ["without_root", "postgres"], ["improve", "camera"]]
    {
        let method = "the whole program, unpinned; sleeps";
        cases.push(case(words[1].into(), method, Placement::Unpinned, words));
    }
    cases
}

fn case(
    name: String,
    method: &str,
    placement: Placement,
    words: [&'static str; 2],
) -> Case {
    let measure = move |it: &Launch| match cfg!(target_os = "linux") {
        true => it.measure_script(harness::beside!("cases.py"), &words),
        false => Err(unavailable("it needs Linux")),
    };
    let case = Case::new(name, method, placement, measure);
    case.with_library("profile-preload").needing(Need::Memfd)
}
