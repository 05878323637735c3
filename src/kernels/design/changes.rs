//! What each deletion does to sums over the rows, in linear time for every design.

use super::{Design, Units};
use crate::kernels::error::Result;
use crate::kernels::numeric::{Vec, parallel};

/// With more totals than this, one stratum or cluster can take too long to wait for.
const WIDE: usize = 256;

/// `add(row, copies, weight, totals)` adds that many copies of a row's terms, at that weight.
/// Negative copies take them out.
pub trait AddTerms: Fn(usize, f64, f64, &mut [f64]) + Sync {}
impl<F: Fn(usize, f64, f64, &mut [f64]) + Sync> AddTerms for F {}

#[derive(Default)]
struct Change {
    totals: Vec<f64>,
    /// The series and first row of the block that `totals` holds.
    window: Option<(usize, usize)>,
}

impl Design {
    /// Fills `out`, a row for each component, by calling `finish(unit, change, components)`.
    /// `change` is what deleting the unit adds to each of the `width` totals.
    pub fn for_each_change(
        &self,
        width: usize,
        add: impl AddTerms,
        out: &mut [f64],
        finish: impl Fn(usize, &[f64], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let all = self.all_rows();
        let add = |row, copies, weight, totals: &mut [f64]| {
            if width > WIDE {
                parallel::check_or_unwind();
            }
            add(row, copies, weight, totals)
        };
        let reweights = self.stratum_reweights(width, &add);
        let rows_each = self.row_count().div_ceil(self.unit_count());
        let least = match self.units {
            Units::Blocks { length, step, .. } => 4 * length / step,
            _ => 1,
        };
        let cost_each = (2 * rows_each + 4) * width;
        self.for_each_unit(out, cost_each, least, |change: &mut Change, unit, values| {
            let totals = &mut change.totals;
            if let Units::Blocks { length, step, .. } = self.units {
                let (series, block) = self.strata.locate(unit);
                let rows = self.sample_rows(series);
                let start = block * step;
                if change.window.replace((series, start))
                    == Some((series, start.wrapping_sub(step)))
                {
                    for leaving in start - step..start {
                        let entering = rows.start + (leaving + length) % rows.len();
                        add(entering, -1.0, all.weight(entering), totals);
                        add(rows.start + leaving, 1.0, all.weight(rows.start + leaving), totals);
                    }
                    return finish(unit, totals, values);
                }
            }
            totals.clear();
            let mut reweight = 1.0;
            if reweights.is_empty() {
                totals.resize(width, 0.0);
            } else {
                let stratum = self.strata.of(unit);
                totals.extend_from_slice(&reweights[stratum * width..][..width]);
                reweight = self.strata.deletion_reweight(stratum);
            }
            self.for_each_row(unit, |row| add(row, -1.0, reweight * all.weight(row), totals));
            finish(unit, totals, values)
        })
    }

    /// For each stratum, what the deletion reweight of all its rows adds to the totals.
    fn stratum_reweights(&self, width: usize, add: &impl AddTerms) -> Vec<f64> {
        if !self.strata.any_reweighted() {
            return Vec::new();
        }
        let mut reweights = vec![0.0; self.strata.sizes.len() * width];
        for row in 0..self.row_count() {
            let (stratum, weight) = (self.stratum_of_row(row), self.all_rows().weight(row));
            let totals = &mut reweights[stratum * width..][..width];
            add(row, 1.0, weight * self.strata.deletion_reweight(stratum), totals);
            add(row, -1.0, weight, totals);
        }
        reweights
    }
}
