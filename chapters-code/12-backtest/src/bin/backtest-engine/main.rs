//! The backtest, as a service.

mod listen;
mod ring;

use anyhow::Result;
use backtest::{Kernel, Session, limits};
use clap::{ArgGroup, Parser};
use std::fs::File;
use std::io::{stdin, stdout};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

/// Sweeps moving-average strategies over a series of prices, for any number of clients.
#[derive(Parser)]
#[command(name = "backtest-engine", after_help = stated_limits())]
#[command(group(ArgGroup::new("route").required(true)))]
struct Options {
    /// Serve one client on standard input and output, and exit when it has finished
    #[arg(long, group = "route")]
    stdio: bool,
    /// Listen on a Unix socket
    #[arg(long, group = "route", value_name = "PATH")]
    unix: Option<PathBuf>,
    /// Listen on HOST:PORT, or on a PORT of 127.0.0.1. Port 0 picks a free one
    #[arg(long, group = "route", value_name = "ADDRESS")]
    tcp: Option<String>,
    /// Map the series in this file, and serve one client over a pair of rings
    #[arg(long, group = "route", value_name = "FILE")]
    ring: Option<PathBuf>,
    /// How to compute. Every kernel gives the same results
    #[arg(long, value_enum, default_value = "tuned")]
    kernel: Kernel,
}

fn stated_limits() -> String {
    use limits::*;
    format!(
        "Limits: {BARS} bars, {COMBINATIONS} combinations and {WORK} steps of work in a \
         request;\n{JSON_BYTES} bytes of JSON; {CLIENTS} clients at once."
    )
}

fn serve(Options { unix, tcp, ring, kernel, .. }: Options) -> Result<()> {
    match (unix, tcp, ring) {
        (Some(path), ..) => listen::unix(path, kernel),
        (_, Some(address), _) => listen::tcp(&address, kernel),
        (.., Some(series)) => ring::serve(&series, kernel),
        _ => {
            // Rust's own standard output would look for newlines in every reply.
            let output = File::from(stdout().as_fd().try_clone_to_owned()?);
            Ok(Session::new(kernel).serve(stdin(), output)?)
        }
    }
}

fn main() -> ExitCode {
    match serve(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
