//! Starts Python. `bookkit/launch.py` is the other half.

use crate::artifact::module_folders;
use crate::case::Refusal;
use crate::{Launch, Sample, Timings, run_tool, unavailable};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The path of a file in the chapter's own folder.
#[macro_export]
macro_rules! beside {
    ($file:literal) => {
        concat!(env!("CARGO_MANIFEST_DIR"), "/", $file)
    };
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Found(BTreeMap<String, Finding>),
    Skipped(String),
    Failed(String),
    Refused(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Finding {
    Metric(f64),
    Nanoseconds(Vec<u64>),
    Words(String),
}

/// The interpreter that `IPCBOOK_PYTHON` names, if it exists, or else the one on `PATH`.
pub fn python() -> Command {
    let named = std::env::var_os("IPCBOOK_PYTHON").filter(|it| Path::new(it).exists());
    let mut python = Command::new(named.unwrap_or("python3".into()));
    python.env("OPENBLAS_NUM_THREADS", "1"); // or NumPy starts threads that spin
    python
}

/// Skips a case that lacks a package which it declared. Any other bad import is an error.
pub(crate) fn require(package: &str) -> Result<()> {
    // Asked for `a.b`, `find_spec` raises an error if there is no `a`.
    let ask = "import sys, importlib.util as it; name = sys.argv[1]; \
        print(bool(it.find_spec(name.split('.')[0]) and it.find_spec(name)))";
    let found =
        run_tool(python().args(["-P", "-c", ask, package]).env_remove("PYTHONPATH"))?;
    let absent = format!("the Python package {package} is not installed");
    if found.starts_with("True") { Ok(()) } else { Err(unavailable(absent)) }
}

impl Launch {
    /// Runs `python FILE WORDS...` on our CPU, and returns what it found.
    pub fn measure_script(&self, file: &str, words: &[&str]) -> Result<Sample> {
        findings(self.script(file)?.args(words))
    }

    /// `python FILE`, for a case that starts it itself. All that we put on its path is
    /// the modules that the case had built.
    pub fn script(&self, file: &str) -> Result<Command> {
        self.script_with(file, Vec::new())
    }

    pub(crate) fn script_with(
        &self,
        file: &str,
        more: Vec<PathBuf>,
    ) -> Result<Command> {
        let built = [&self.order.artifacts[..], &[std::env::current_exe()?]].concat();
        let path = [module_folders(&built)?, more];
        let order = json!({
            "settings": self.settings.with_paths(),
            "cpus": self.cpus()[..2],
            "scratch": self.scratch()?,
            "shared": self.shared()?,
            "private_name": self.private_name()?,
            "built": built,
        });
        let mut command = python();
        command.arg(file).env("IPCBOOK_ORDER", order.to_string());
        command.env("PYTHONPATH", std::env::join_paths(path.concat())?);
        command.env_remove("PYTHONSAFEPATH");
        Ok(command)
    }
}

pub(crate) fn findings(python: &mut Command) -> Result<Sample> {
    let child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child =
        child.map_err(|why| unavailable(format!("python3 cannot start: {why}")))?;
    let mut line = String::new();
    BufReader::new(child.stdout.take().context("no output")?).read_line(&mut line)?;
    // Python stays until we end, since a `Peer` takes any child's exit for a death.
    std::mem::forget(child);
    ensure!(!line.is_empty(), "Python gave no result");
    match serde_json::from_str(&line).context("reading Python's result")? {
        Answer::Found(findings) => Ok(sample(findings)),
        Answer::Skipped(reason) => Err(unavailable(reason)),
        Answer::Failed(cause) => bail!(cause),
        Answer::Refused(cause) => Err(Refusal(cause).into()),
    }
}

fn sample(findings: BTreeMap<String, Finding>) -> Sample {
    let mut sample = Sample::default();
    for (name, finding) in findings {
        sample = match finding {
            Finding::Metric(value) => sample.with(&name, value),
            Finding::Words(text) if name == "text" => Sample { text, ..sample },
            Finding::Words(reason) => sample.without(&name, &reason),
            Finding::Nanoseconds(times) => {
                sample.with_percentiles(&name, &Timings::from_iter(times))
            }
        };
    }
    sample
}
