//! The numerical work, in plain Rust that knows nothing of Python.
//!
//! From the top layer down: `engine`, `statistics`, `shared`, `statistic`, `likelihood`, `sampling`,
//! `design`, `numeric`, `error`. A layer uses only those below it.

#[macro_use]
pub mod numeric;

pub mod design;
pub mod engine;
pub mod error;
pub mod likelihood;

pub mod sampling;
pub mod shared;
pub mod statistic;
pub mod statistics;
