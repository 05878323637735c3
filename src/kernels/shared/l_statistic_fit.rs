//! A statistic whose components are L-statistics of the same sorted sample.

use std::sync::Arc;

use super::l_statistic::{LStatistic, Tally};
use crate::kernels::statistic::prelude::*;

pub struct LStatisticFit {
    pub sorted: Sorted,
    pub statistics: Arc<[LStatistic]>,
    /// The smallest sample on which all components are defined.
    pub fewest_rows: usize,
}

impl LStatisticFit {
    pub fn new(values: &[f64], statistics: &Arc<[LStatistic]>) -> Result<Self> {
        let (sorted, statistics) = (Sorted::new(&[values])?, statistics.clone());
        Ok(Self { sorted, statistics, fewest_rows: 1 })
    }

    pub fn width(&self) -> f64 {
        self.sorted.values[self.sorted.values.len() - 1] - self.sorted.values[0]
    }
}

impl Fitted for LStatisticFit {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let tally = Tally::new(&self.sorted.rows, rows.unweighted()?, 0);
        if tally.as_ref().is_some_and(|tally| tally.total() < self.fewest_rows) {
            let message = format!("fewer than {} rows remain", self.fewest_rows);
            return refuse(Status::TooFewRows, message);
        }
        for (statistic, out) in self.statistics.iter().zip(out) {
            *out = statistic.value(&self.sorted.values, tally.as_ref())?;
        }
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.is_plain() {
            return refit_deletions(self, design, estimate, out);
        }
        let (count, pv_scale) = (design.row_count(), design.pseudo_value_scale());
        let components = self.statistics.iter().zip(out.chunks_mut(count));
        parallel::try_map(components, 5 * count, |(statistic, out)| {
            Window::expand(&[statistic.window(&self.sorted, pv_scale)?], out);
            Ok(())
        })?;
        // The pseudo-value scale multiplies the rounding error of two nearly equal coefficients.
        Ok(Tolerance::direct(self.width() * (1.0 + pv_scale / 16.0)))
    }
}
