//! Probability weighted moments: E[largest of r + 1 draws] / (r + 1), without bias.

use std::sync::Arc;

use crate::kernels::shared::l_statistic::{LCoefficients, LStatistic};
use crate::kernels::shared::l_statistic_fit::LStatisticFit;
use crate::kernels::statistic::prelude::*;

pub struct ProbabilityWeightedMoments {
    statistics: Arc<[LStatistic]>,
    highest: usize,
}

impl ProbabilityWeightedMoments {
    pub fn new(orders: &[usize]) -> Self {
        let statistics = orders.iter().map(|&order| LStatistic::new(Largest { draws: order + 1 }));
        Self {
            statistics: statistics.collect(),
            highest: orders.iter().copied().max().unwrap_or(0),
        }
    }
}

impl Statistic for ProbabilityWeightedMoments {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: self.highest + 3, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let sums = LStatisticFit::new(&data[0].values, &self.statistics)?;
        Ok(Box::new(LStatisticFit { fewest_rows: self.highest + 1, ..sums }))
    }
}

struct Largest {
    draws: usize,
}

impl LCoefficients for Largest {
    fn total(&self) -> f64 {
        (self.draws as f64).recip()
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        // First the chance that all the draws fall among the lowest j.
        out.fill(1.0);
        let total = self.total();
        simd::dispatch(inline!(|| {
            for drawn in 0..self.draws {
                parallel::check()?;
                let (start, left) = (first as f64 - drawn as f64, (m - drawn) as f64);
                for (offset, chance) in out.iter_mut().enumerate() {
                    *chance *= (start + f64::from(offset as i32)) / left;
                }
            }
            out.iter_mut().for_each(|chance| *chance = (1.0 - *chance) * total);
            Ok(())
        }))
    }
}
