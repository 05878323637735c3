//! Empirical likelihood for a mean. A "ratio" is -2 log R.

pub mod descent;
pub mod equation;
pub mod profile;
pub mod region;
pub mod rule;
pub mod scalar;
pub mod score;
mod tilt;
pub mod vector;

/// The multiple of minus the mean that adjusted empirical likelihood appends as one more row.
pub fn adjustment(count: f64) -> f64 {
    (count.ln() / 2.0).max(1.0)
}
