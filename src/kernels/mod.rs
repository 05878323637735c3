//! The numerical work, in plain Rust that knows nothing of Python.

pub mod batch;
pub mod chebyshev;
pub mod design;
pub mod el;
pub mod error;
pub mod fit;
pub mod held;
pub mod high_dimensional;
pub mod normal;
pub mod parallel;
pub mod pseudo_values;
pub mod resampling;
pub mod serial;
pub mod simd;
pub mod smoothing;
pub mod sort;
pub mod spread;
pub mod statistics;
pub mod summary;
