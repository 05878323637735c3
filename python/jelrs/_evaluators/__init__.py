"""Run a statistic on data: a built-in one in Rust, or the user's function."""
