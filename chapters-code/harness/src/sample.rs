//! What one launch of one case found.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Named numbers. A name ends in its unit (`_ns`, `_bytes`, `_bytes_per_s`, `_per_s`,
/// `_fraction`), and one without a unit is a count.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Sample {
    pub metrics: BTreeMap<String, f64>,
    /// Metrics that could not be had, each with its reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub missing: BTreeMap<String, String>,
    /// Pairs of nanoseconds and how many events took that long.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub histogram: Vec<(u64, u64)>,
    /// Something to show as it is, such as a disassembly.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Sample {
    pub fn of(name: &str, value: f64) -> Self {
        Self::default().with(name, value)
    }

    pub fn with(mut self, name: &str, value: f64) -> Self {
        if !value.is_finite() {
            return self
                .without(name, "it was too small for this machine's clock to see");
        }
        // Six decimals are far below any noise, and keep stored results small.
        self.metrics.insert(name.into(), (value * 1e6).round() / 1e6);
        self
    }

    pub fn without(mut self, name: &str, reason: &str) -> Self {
        self.missing.insert(name.into(), reason.into());
        self
    }

    /// Records the value if there is one, and the reason if not.
    pub fn with_or(self, name: &str, value: Option<f64>, reason: &str) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self.without(name, reason),
        }
    }
}
