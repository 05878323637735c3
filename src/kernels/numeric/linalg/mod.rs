//! Dense linear algebra. Its sums run in a fixed order, so the thread count never changes a result.

mod allocate;
mod factor;
mod gram;
mod matrix;
mod vector;

pub use allocate::*;
pub use factor::*;
pub use gram::*;
pub use matrix::*;
pub use vector::*;

pub type Matrix = nalgebra::DMatrix<f64>;
pub type Vector = nalgebra::DVector<f64>;
