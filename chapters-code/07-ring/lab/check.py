"""Lab 7's check is in check.rs. This builds it around the attempt, and runs it."""

from checking.rust import check_rust

check_rust()
