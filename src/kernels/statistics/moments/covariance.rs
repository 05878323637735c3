//! Covariance and Pearson's correlation.

use crate::kernels::shared::change::Number;
use crate::kernels::shared::weighted_sums::{Formula, Totals};

#[derive(Clone, Copy)]
pub struct Covariance {
    pub ddof: usize,
}

#[derive(Clone, Copy)]
pub struct Pearson;

impl Formula<2, 5> for Covariance {
    const READS_MEANS: bool = false;

    #[inline(always)]
    fn terms([a, b]: [f64; 2]) -> [f64; 5] {
        [a, b, a * a, b * b, a * b]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 2, 5>; 1]) -> N {
        totals.central(0, 1, 4) * (N::from(1.0) / totals.divisor(self.ddof))
    }

    fn unit([[first, second]]: [[f64; 2]; 1]) -> f64 {
        first * second
    }

    fn ddof(self) -> usize {
        self.ddof
    }
}

impl Formula<2, 5> for Pearson {
    const READS_MEANS: bool = false;
    const FEWEST_ROWS: usize = 4;
    const DIVIDES_BY_SPREAD: bool = true;
    const DEGENERACY: &str = "as under perfect dependence";

    #[inline(always)]
    fn terms(variables: [f64; 2]) -> [f64; 5] {
        Covariance::terms(variables)
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 2, 5>; 1]) -> N {
        totals.central(0, 1, 4) / (totals.central(0, 0, 2) * totals.central(1, 1, 3)).root()
    }

    fn confine(value: f64) -> f64 {
        value.clamp(-1.0, 1.0)
    }
}
