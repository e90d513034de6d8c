//! The formats that Rust shares with Python.

use anyhow::{Context, Result};
use arrow_array::{ArrayRef, Float64Array, RecordBatch, cast::AsArray, types};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use prost::Message;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Format {
    Raw,
    Arrow,
    Protobuf,
    Msgpack,
    Json,
}

/// `message Series { repeated double close = 1; }`
#[derive(Message)]
struct Series {
    #[prost(double, repeated, tag = "1")]
    close: Vec<f64>,
}

impl Format {
    pub const ALL: [Self; 5] =
        [Self::Raw, Self::Arrow, Self::Protobuf, Self::Msgpack, Self::Json];

    /// `closes` is a plain slice of floats, held in a form that Arrow can share.
    pub fn encode(self, closes: &Float64Array) -> Result<Vec<u8>> {
        let floats: &[f64] = closes.values();
        Ok(match self {
            Self::Raw => bytemuck::cast_slice(floats).to_vec(),
            Self::Protobuf => Series { close: floats.to_vec() }.encode_to_vec(),
            Self::Msgpack => rmp_serde::to_vec(floats)?,
            Self::Json => serde_json::to_vec(floats)?,
            Self::Arrow => {
                let column: ArrayRef = Arc::new(closes.clone());
                let batch = RecordBatch::try_from_iter([("close", column)])?;
                let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema())?;
                stream.write(&batch)?;
                stream.into_inner()?
            }
        })
    }

    /// Every format ends in an array that owns its memory, so even `Raw` copies.
    pub fn decode(self, bytes: &[u8]) -> Result<Float64Array> {
        let floats: Vec<f64> = match self {
            Self::Raw => {
                bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)).collect()
            }
            Self::Protobuf => Series::decode(bytes)?.close,
            Self::Msgpack => rmp_serde::from_slice(bytes)?,
            Self::Json => serde_json::from_slice(bytes)?,
            Self::Arrow => {
                let batch = StreamReader::try_new(bytes, None)?
                    .next()
                    .context("no batch")??;
                return Ok(batch
                    .column(0)
                    .as_primitive::<types::Float64Type>()
                    .clone());
            }
        };
        Ok(floats.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_keeps_every_bit() {
        let awkward = [0.1 + 0.2, -0.0, 5e-324, f64::MAX];
        let walk = (1..2000).map(|n| 30_000.0 * f64::from(n).ln());
        let closes = Float64Array::from_iter_values(walk.chain(awkward));
        for format in Format::ALL {
            let back = format.decode(&format.encode(&closes).unwrap()).unwrap();
            assert_eq!(back.values().inner(), closes.values().inner(), "{format:?}");
        }
    }
}
