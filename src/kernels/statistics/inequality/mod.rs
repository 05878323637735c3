//! Spread, inequality and other statistics of one sorted sample.

mod absolute_deviation;
mod mean_difference;
mod moments;
mod order_sums;
mod ranked_sets;
mod relative;

pub use absolute_deviation::MeanAbsoluteDeviation;
pub use mean_difference::GiniMeanDifference;
pub use moments::ProbabilityWeightedMoments;
pub(super) use order_sums::OrderSums;
pub use ranked_sets::RankedSetMean;
pub use relative::Relative;

use super::{Fitted, refit_reusing};
use crate::kernels::design::{Design, Remainder};
use crate::kernels::error::Result;
use crate::kernels::summary::Extent;

/// Refits the deletions that a fast form left as NaN, because it would have cancelled.
fn refit_gaps(
    fitted: &impl Fitted,
    design: &Design,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<()> {
    if !Extent::of(out).sum.is_nan() {
        return Ok(());
    }
    let (known, cost) = (out.to_vec(), 2 * design.row_count());
    design.for_each_unit(out, cost, 1, |remainder: &mut Remainder, unit, value| {
        value[0] = known[unit];
        if value[0].is_nan() {
            refit_reusing(fitted, design, unit, estimate, remainder, value)?;
        }
        Ok(())
    })
}
