//! A statistic whose components are weighted sums of the same order statistics.

use std::sync::Arc;

use super::l_statistic::{Tally, Weights};
use crate::kernels::design::{Design, Rows};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::parallel;
use crate::kernels::numeric::sort::Sorted;
use crate::kernels::statistic::{Fitted, Remarks, Tolerance, Window, refit_deletions};

pub struct OrderSums {
    pub sorted: Sorted,
    pub weights: Arc<[Weights]>,
    /// The smallest sample on which all components are defined.
    pub fewest_rows: usize,
    pub notes: Vec<String>,
}

impl OrderSums {
    pub fn new(values: &[f64], weights: &Arc<[Weights]>) -> Result<Self> {
        let (sorted, weights) = (Sorted::new(&[values])?, weights.clone());
        Ok(Self { sorted, weights, fewest_rows: 1, notes: Vec::new() })
    }

    pub fn width(&self) -> f64 {
        self.sorted.values[self.sorted.values.len() - 1] - self.sorted.values[0]
    }
}

impl Fitted for OrderSums {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let tally = Tally::new(&self.sorted.rows, rows.unweighted()?, 0);
        if tally.as_ref().is_some_and(|tally| tally.total() < self.fewest_rows) {
            return refuse(
                Status::TooFewRows,
                format!("fewer than {} rows remain", self.fewest_rows),
            );
        }
        for (weights, out) in self.weights.iter().zip(out) {
            *out = weights.value(&self.sorted.values, tally.as_ref())?;
        }
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.is_plain() {
            return refit_deletions(self, design, estimate, out);
        }
        let (count, gain) = (design.row_count(), design.pseudo_value_scale());
        parallel::try_map(
            self.weights.iter().zip(out.chunks_mut(count)),
            5 * count,
            |(weights, out)| {
                Window::expand(&[weights.window(&self.sorted, gain)?], out);
                Ok(())
            },
        )?;
        // The gain multiplies the rounding of two nearly equal weights.
        Ok(Tolerance::direct(self.width() * (1.0 + gain / 16.0)))
    }

    fn remarks(&self, _: &Design) -> Remarks {
        Remarks { notes: self.notes.clone(), ..Remarks::default() }
    }
}
