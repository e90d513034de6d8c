//! Who is in the field.

use anyhow::Result;
use harness::{Case, Launch, Need, Placement, Sample, unavailable};

/// The names are those of the cases. `_sleep` marks the sleeping form of a spinner.
pub const CANDIDATES: [Candidate; 25] = [
    Candidate("ring"),
    Candidate("tachyon"),
    Candidate("iceoryx2"),
    Candidate("ring_sleep"),
    Candidate("tachyon_sleep"),
    Candidate("iceoryx2_sleep"),
    Candidate("pipe"),
    Candidate("unix"),
    Candidate("tcp"),
    Candidate("batched"),
    Candidate("pool"),
    Candidate("zeromq"),
    Candidate("call"),
    Candidate("py_ring"),
    Candidate("py_iceoryx2"),
    Candidate("py_ring_sleep"),
    Candidate("py_unix"),
    Candidate("py_batched"),
    Candidate("py_pool"),
    Candidate("py_pipe"),
    Candidate("py_queue"),
    Candidate("py_zeromq"),
    Candidate("py_grpc"),
    Candidate("py_http"),
    Candidate("py_call"),
];

#[derive(Clone, Copy)]
pub struct Candidate(pub &'static str);

impl Candidate {
    pub fn in_python(self) -> bool {
        self.0.starts_with("py_")
    }

    /// The same transport in the other language, if we have it.
    pub fn twin(self) -> Option<Self> {
        let bare = |it: Self| it.0.trim_start_matches("py_");
        CANDIDATES.into_iter().find(|&it| bare(it) == bare(self) && it.0 != self.0)
    }

    pub fn transport(self) -> &'static str {
        self.0.trim_start_matches("py_").trim_end_matches("_sleep")
    }

    pub fn spins(self) -> bool {
        ["ring", "tachyon", "iceoryx2"].contains(&self.transport())
            && !self.0.ends_with("_sleep")
    }

    /// With these, every request has a reply.
    pub fn only_calls(self) -> bool {
        ["grpc", "http"].contains(&self.transport())
    }

    /// Python's multiprocessing passes its pipes from parent to child.
    pub fn starts_own_server(self) -> bool {
        ["py_pipe", "py_queue"].contains(&self.0)
    }

    /// The package in `peers` that plays it, if it is someone else's native library.
    pub fn program(self) -> Option<&'static str> {
        ["iceoryx2-player", "zeromq-player", "tachyon-player"]
            .into_iter()
            .find(|it| !self.in_python() && it.starts_with(self.transport()))
    }

    /// A case that measures this candidate, with whatever it needs built. `everyone` is
    /// whether the reader has asked for other people's libraries.
    pub fn case(
        self,
        name: String,
        method: &str,
        everyone: bool,
        measure: impl Fn(&Launch) -> Result<Sample> + 'static,
    ) -> Case {
        let (waits, placement) = match self.transport() {
            "call" => ("in process", Placement::Alone),
            _ => (if self.spins() { "spins" } else { "sleeps" }, Placement::CrossCpu),
        };
        let method = format!("{method}; {waits}");
        let outsiders = ["tachyon", "iceoryx2", "zeromq", "grpc"];
        if !everyone && outsiders.contains(&self.transport()) {
            let skip = |_: &_| Err(unavailable("it needs --set peers=all"));
            return Case::new(name, method, placement, skip);
        }
        let mut case = Case::new(name, method, placement, measure);
        if let Some(package) = self.program() {
            case = case.with_outsider(harness::beside!("peers"), package);
        }
        if self.transport() == "ring" && self.in_python() {
            case = case.with_library("shmring-python");
        }
        case = match self.0 {
            "py_zeromq" => case.importing(&["zmq"]),
            "py_grpc" => case.importing(&["grpc"]),
            "py_iceoryx2" => case.importing(&["iceoryx2"]),
            _ => case,
        };
        case = match self.transport() {
            "ring" if self.spins() => case.needing(Need::SharedMemory),
            "ring" => case.needing(Need::SharedMemory).needing(Need::Wakeups),
            "tachyon" => case.needing(Need::Memfd),
            "iceoryx2" => case.needing(Need::DevShm(48)),
            "pool" => case.needing(Need::DevShm(8)),
            "queue" => case.needing(Need::DevShm(1)),
            _ => case,
        };
        if self.spins() { case.spinning() } else { case }
    }

    /// A mapping that outgrows `/dev/shm` kills its process, so such a case is skipped.
    pub fn with_room(self, case: Case, bytes: usize) -> Case {
        let copies = match self.transport() {
            "pool" => 2,
            "iceoryx2" => 32,
            _ => return case,
        };
        case.needing(Need::DevShm((copies * bytes as u64).div_ceil(1 << 20) + 2))
    }
}
