//! The Gini index: the mean difference over twice the mean.
//!
//! A row forms no pair with itself, so one dominant weight can take the index above 1. Such an
//! estimate is refused. A deletion or a replicate above 1 is kept: it measures the spread of a sound
//! estimate, and the interval is clipped.

use super::GiniMeanDifference;
use crate::kernels::shared::relative::Relative;
use crate::kernels::statistic::prelude::*;

pub struct Gini(Relative);

impl Default for Gini {
    fn default() -> Self {
        Self(Relative { numerator: Box::new(GiniMeanDifference::default()), multiple: 2.0 })
    }
}

impl Statistic for Gini {
    fn tags(&self) -> Tags {
        self.0.tags()
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let fitted = self.0.prepare(data, design)?;
        if design.all_rows().weights().is_none() {
            return Ok(fitted);
        }
        let mut index = [0.0];
        fitted.estimate(design.all_rows(), &mut index)?;
        if index[0] > 1.0 {
            let message = format!(
                "the weighted index is {:.4}, which is above 1, because a few rows hold nearly all \
                 the weight or the total: trim the largest `weights`, or use more rows",
                index[0]
            );
            return refuse(Status::OutsideRange, message);
        }
        Ok(Box::new(Weighted(fitted)))
    }
}

/// A weighted index whose estimate is in range.
struct Weighted<'a>(Box<dyn Fitted + 'a>);

impl Fitted for Weighted<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        self.0.estimate(rows, out)
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        self.0.deletions(design, estimate, out)
    }

    /// Resamples that are fitted afresh skip the check.
    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        Some(Box::new(Gini::default().0))
    }
}
