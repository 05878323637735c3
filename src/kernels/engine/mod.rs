//! Runs any statistic: on batches of columns, without each unit, and on resamples.
//!
//! Arrays come in and go out as views, with a row for each *element*: one component of one column.

pub mod argument;
pub mod autoregressive;
pub mod batch;
pub mod calibration;
pub mod counts;
pub mod fit;
pub mod omission;
pub mod prepared;
pub mod pseudo_values;
pub mod replicates;
pub mod serial;
pub mod shuffle;
pub mod variance;
pub mod variation;

use ndarray::{ArrayViewMut, Dimension};

/// An output as the slice that the hot loops write to, row after row.
pub fn entries<T, D: Dimension>(out: ArrayViewMut<'_, T, D>) -> &mut [T] {
    out.into_slice().expect("outputs are in C order")
}
