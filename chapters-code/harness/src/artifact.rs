//! Builds a benchmark, library or program, so that launches can use it without cargo.

use crate::{run_tool, unavailable};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Artifact {
    Bench { package: &'static str, target: &'static str },
    Library { package: &'static str },
    Program { package: &'static str, target: &'static str },
    Outsider { workspace: &'static str, package: &'static str },
}

impl Artifact {
    pub fn build(self) -> Result<PathBuf> {
        let (kind, selection) = match self {
            Self::Bench { package, target } => {
                ("bench", vec![package, "--bench", target])
            }
            Self::Library { package } => ("cdylib", vec![package, "--lib"]),
            Self::Program { package, target } => {
                ("bin", vec![package, "--bin", target])
            }
            Self::Outsider { workspace, package } => {
                return outsider(workspace, package);
            }
        };
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--release", "--locked", "--message-format=json", "-p"]);
        run_tool(cargo.args(selection))?
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|message| message["target"]["kind"][0] == kind)
            .find_map(|message| message["filenames"][0].as_str().map(PathBuf::from))
            .with_context(|| format!("cargo did not build {self:?}"))
    }
}

/// It may need tools that a reader lacks. Its manifest names them, in `metadata.needs`.
fn outsider(workspace: &str, package: &str) -> Result<PathBuf> {
    let cargo = |words: &[&str]| {
        let mut cargo = Command::new("cargo");
        run_tool(cargo.current_dir(workspace).args(words).args(["--locked", "--quiet"]))
    };
    let about = cargo(&["metadata", "--no-deps", "--format-version=1"])?;
    let about: Value = serde_json::from_str(about.lines().next().unwrap_or_default())?;
    if cargo(&["build", "--release", "-p", package]).is_err() {
        let packages = about["packages"].as_array().into_iter().flatten();
        let mut ours = packages.filter(|it| it["name"] == package);
        let needs = ours.find_map(|it| it["metadata"]["needs"].as_str());
        let needs = needs.map(|it| format!("; it needs {it}")).unwrap_or_default();
        return Err(unavailable(format!("{package} could not be built{needs}")));
    }
    let target = about["target_directory"].as_str().context("no target directory")?;
    Ok([target, "release", package].iter().collect())
}
