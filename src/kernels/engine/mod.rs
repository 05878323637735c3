//! Runs any statistic: on batches of columns, without each unit, and on resamples.

pub mod autoregressive;
pub mod batch;
pub mod calibration;
pub mod fit;
pub mod prepared;
pub mod pseudo_values;
pub mod replicates;
pub mod serial;
pub mod shuffle;
pub mod variance;
