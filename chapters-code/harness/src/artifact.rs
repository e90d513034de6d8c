//! Builds a benchmark, library or program, so that launches can use it without cargo.

use crate::run_tool;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Artifact {
    Bench { package: &'static str, target: &'static str },
    Library { package: &'static str },
    Program { package: &'static str, target: &'static str },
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
