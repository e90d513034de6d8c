//! A number of bytes, as people type it.

use anyhow::{Context, Result, bail, ensure};

/// Reads `4096`, `6MB`, `1.2 MB` or `32MiB`. A kB is 1,000 bytes and a KiB is 1,024.
pub fn parse(text: &str) -> Result<usize> {
    let plain = text.replace(|it: char| it == '_' || it.is_whitespace(), "");
    let digits = plain.trim_end_matches(char::is_alphabetic);
    let unit = &plain[digits.len()..];
    let malformed = || format!("{text:?} is not a size, such as 4096, 6MB or 32MiB");
    let number: f64 = digits.parse().ok().with_context(malformed)?;
    let bits = unit.starts_with(['K', 'M', 'G']) && unit.ends_with('b');
    ensure!(!bits, "{text:?} may mean bits: give bytes, with a capital B");
    let scale = match unit.to_lowercase().as_str() {
        "" | "b" | "byte" | "bytes" => 1,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "ki" | "kib" => 1 << 10,
        "mi" | "mib" => 1 << 20,
        "gi" | "gib" => 1 << 30,
        "k" | "m" | "g" => {
            let start = plain.to_uppercase();
            bail!("{text:?} is ambiguous: write {start}B or {start}iB")
        }
        _ => bail!(malformed()),
    };
    let bytes = number * f64::from(scale);
    // The allowance is for a decimal such as 1.1, which no float holds exactly.
    let whole = bytes >= 0.0 && (bytes - bytes.round()).abs() < 1e-4;
    ensure!(whole, "{text:?} is not a whole number of bytes");
    Ok(bytes.round() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_as_people_type_them() {
        for (text, bytes) in [
            ("6220800", 6_220_800),
            ("+6_220_800 bytes", 6_220_800),
            ("6MB", 6_000_000),
            ("6mb", 6_000_000),
            ("8.2\u{a0}MB", 8_200_000),
            (" 32 MiB", 32 << 20),
            ("0.25GiB", 256 << 20),
            ("4Ki", 4096),
            ("1e6", 1_000_000),
        ] {
            assert_eq!(parse(text).unwrap(), bytes, "{text}");
        }
    }

    #[test]
    fn a_doubtful_size_names_its_cause() {
        for (text, cause) in [
            ("32m", "write 32MB or 32MiB"),
            ("6Mb", "bits"),
            ("1.5", "whole number"),
            ("-1", "whole number"),
            ("1e999", "whole number"),
            ("MiB", "not a size"),
            ("inf", "not a size"),
            ("3 pages", "not a size"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
