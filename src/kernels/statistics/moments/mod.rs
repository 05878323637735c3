//! Means, central moments, covariance and correlation.

mod central;
mod covariance;

pub use central::{Kurtosis, Skewness, Std, Variance};
pub use covariance::{Covariance, Pearson};

pub use crate::kernels::shared::means::Means;
