//! The smoothed CDF, quantiles and their differences.

mod cdf;
mod equation;
mod limits;
mod plain;
mod smooth;
mod steps;

pub use cdf::SmoothCdf;
pub use plain::Quantile;
pub use smooth::{Contrast, SmoothQuantiles};

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::Sorted;
use crate::kernels::shared::l_statistic::Tally;

fn sort_varying(values: &[f64]) -> Result<Sorted> {
    let sorted = Sorted::new(&[values])?;
    if sorted.values.first() == sorted.values.last() {
        return refuse(Status::Constant, "a sample is constant, so it has no variation");
    }
    Ok(sorted)
}

/// NumPy's default quantile of `count` values, given the order statistics of two adjacent ranks.
fn interpolate(q: f64, count: usize, at_ranks: impl FnOnce(usize, usize) -> [f64; 2]) -> f64 {
    let position = (count - 1) as f64 * q.clamp(0.0, 1.0);
    let (rank, share) = (position as usize, position.fract());
    let [low, high] = at_ranks(rank, (rank + 1).min(count - 1));
    if share < 0.5 { low + (high - low) * share } else { high - (high - low) * (1.0 - share) }
}

fn quantile(sorted: &[f64], q: f64) -> f64 {
    interpolate(q, sorted.len(), |low, high| [sorted[low], sorted[high]])
}

/// Of the sorted values, each counted as the tally says.
fn quantile_of_copies(sorted: &[f64], tally: Option<&Tally>, q: f64) -> Result<f64> {
    match tally {
        None => Ok(quantile(sorted, q)),
        Some(tally) if tally.total() == 0 => refuse(Status::TooFewRows, "no row remains"),
        Some(tally) => Ok(interpolate(q, tally.total(), |low, high| {
            [low, high].map(|rank| sorted[tally.place_of(rank)])
        })),
    }
}
