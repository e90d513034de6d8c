//! Reads one request. The book's appendix on the engine describes the protocol.

use crate::limits;
use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use serde::Deserialize;
use std::io::Read;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are sent as they lie");

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Opcode {
    #[default]
    Sweep,
    Echo,
    Load,
    SweepLoaded,
    ComputeTime,
    Json,
}

/// Its arrays are used again by the next request, which spares the faults of fresh pages.
#[derive(Default, Deserialize)]
pub struct Request {
    #[serde(skip)]
    pub opcode: Opcode,
    pub close: Vec<f64>,
    pub windows: Vec<[i64; 6]>,
}

impl Request {
    /// `length` is what the frame claims to hold. Nothing is allocated on its word.
    pub fn read(&mut self, length: usize, body: &mut impl Read) -> Result<()> {
        ensure!(
            length >= 9,
            "a frame of {length} bytes is too short for a header of 9"
        );
        let mut header = [0; 9];
        body.read_exact(&mut header)?;
        self.opcode = opcode(header[0])?;
        if self.opcode == Opcode::Json {
            return self.read_json(length, header.chain(body));
        }
        let bars = u32::from_le_bytes(header[1..5].try_into()?) as usize;
        let combinations = u32::from_le_bytes(header[5..].try_into()?) as usize;
        limits::check_counts(bars, combinations)?;
        let needed = 9 + 8 * bars + 48 * combinations;
        ensure!(
            length == needed,
            "the frame's length is {length}, but {bars} bars and {combinations} \
             combinations need {needed} bytes"
        );
        limits::check_least_work(bars, combinations)?;
        fill(&mut self.close, bars, body)?;
        fill(&mut self.windows, combinations, body)
    }

    fn read_json(&mut self, length: usize, mut body: impl Read) -> Result<()> {
        let most = limits::JSON_BYTES;
        ensure!(
            length <= most,
            "{length} bytes of JSON is more than the limit of {most}"
        );
        let mut text = Vec::new();
        fill::<u8>(&mut text, length, &mut body)?;
        let parsed =
            serde_json::from_slice(&text).context("the JSON is not a sweep")?;
        *self = Self { opcode: Opcode::Json, ..parsed };
        Ok(())
    }
}

fn opcode(byte: u8) -> Result<Opcode> {
    Ok(match byte {
        0 => Opcode::Sweep,
        1 => Opcode::Echo,
        2 => Opcode::Load,
        3 => Opcode::SweepLoaded,
        4 => Opcode::ComputeTime,
        b'{' => Opcode::Json,
        _ => bail!("unknown opcode {byte}; the opcodes are 0 to 4"),
    })
}

/// Grows `items` only as fast as bytes arrive, so a stalled client holds little memory.
fn fill<T: Pod>(items: &mut Vec<T>, count: usize, from: &mut impl Read) -> Result<()> {
    items.truncate(count);
    let mut filled = 0;
    while filled < count {
        let step = (1 << 18) / size_of::<T>();
        items.resize(items.len().max(count.min(filled + step)), T::zeroed());
        from.read_exact(bytemuck::cast_slice_mut(&mut items[filled..]))?;
        filled = items.len();
    }
    Ok(())
}
