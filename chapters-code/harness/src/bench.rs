//! Builds a divan or criterion benchmark, so that launches can start it without cargo.

use crate::run_tool;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

pub fn build([package, target]: [&str; 2]) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--message-format=json"]);
    let messages = run_tool(cargo.args(["-p", package, "--bench", target]))?;
    messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == target)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo built no benchmark called {target}"))
}
