//! Least squares, and the statistics that are functions of one regression.

mod coefficients;
mod error_variance;
mod imputed_mean;
mod least_squares;
mod model;
mod spline;
mod update;
mod varying;

pub use coefficients::Coefficients;
pub use error_variance::ErrorVariance;
pub use imputed_mean::ImputedMean;
pub use model::Regression;
pub use varying::VaryingCoefficientErrorVariance;
