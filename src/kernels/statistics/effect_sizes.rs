//! Ratios of means, and means or their differences beside a standard deviation.

use crate::kernels::shared::change::Number;
use crate::kernels::shared::weighted_sums::{Denominator, Formula, Totals};

/// Of the means of two columns of the same rows.
#[derive(Clone, Copy)]
pub struct Ratio;

impl Formula<2, 2> for Ratio {
    const FEWEST_ROWS: usize = 2;
    const DENOMINATOR: Option<Denominator> =
        Some(Denominator::Mean { cause: "the mean of `denominator` is zero" });
    const DEGENERACY: &str = "as when `numerator` is a multiple of `denominator`";

    #[inline(always)]
    fn terms(variables: [f64; 2]) -> [f64; 2] {
        variables
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 2, 2>; 1]) -> N {
        totals.mean(0) / totals.mean(1)
    }

    fn noisy_denominator<N: Number>(self, [totals]: [Totals<N, 2, 2>; 1]) -> Option<N> {
        Some(totals.mean(1))
    }

    fn unit([[above, below]]: [[f64; 2]; 1]) -> f64 {
        above / below
    }
}

/// Of the means of two independent samples.
#[derive(Clone, Copy)]
pub struct MeanRatio;

impl Formula<1, 1, 2> for MeanRatio {
    const FEWEST_ROWS: usize = 2;
    const DENOMINATOR: Option<Denominator> =
        Some(Denominator::Mean { cause: "the mean of `y` is zero" });

    #[inline(always)]
    fn terms(variables: [f64; 1]) -> [f64; 1] {
        variables
    }

    #[inline(always)]
    fn value<N: Number>(self, [x, y]: [Totals<N, 1, 1>; 2]) -> N {
        x.mean(0) / y.mean(0)
    }

    fn noisy_denominator<N: Number>(self, [_, y]: [Totals<N, 1, 1>; 2]) -> Option<N> {
        Some(y.mean(0))
    }

    fn unit([[above], [below]]: [[f64; 1]; 2]) -> f64 {
        above / below
    }
}

#[derive(Clone, Copy)]
pub struct SharpeRatio {
    pub risk_free: f64,
    pub periods: f64,
}

impl Formula<1, 2> for SharpeRatio {
    const DENOMINATOR: Option<Denominator> =
        Some(Denominator::Spread { cause: "`x` is constant, so its standard deviation is zero" });

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 2] {
        [z, z * z]
    }

    #[inline(always)]
    fn value<N: Number>(self, [x]: [Totals<N, 1, 2>; 1]) -> N {
        let premium = N::from(x.centres[0] - self.risk_free / x.units[0]) + x.excess(0);
        N::from(self.periods.sqrt()) * premium / x.variance(0, 1).root()
    }

    fn ddof(self) -> usize {
        1
    }
}

#[derive(Clone, Copy)]
pub struct CoefficientOfVariation {
    pub ddof: usize,
}

impl Formula<1, 2> for CoefficientOfVariation {
    const DENOMINATOR: Option<Denominator> =
        Some(Denominator::Mean { cause: "the mean of `x` is zero" });

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 2] {
        [z, z * z]
    }

    #[inline(always)]
    fn value<N: Number>(self, [x]: [Totals<N, 1, 2>; 1]) -> N {
        x.variance(0, self.ddof).root() / x.mean(0)
    }

    /// The mean in standard deviations, whose own interval needs no bend.
    fn noisy_denominator<N: Number>(self, totals: [Totals<N, 1, 2>; 1]) -> Option<N> {
        Some(N::from(1.0) / self.value(totals))
    }

    fn ddof(self) -> usize {
        self.ddof
    }
}

#[derive(Clone, Copy)]
pub struct CohensD;

impl Formula<1, 2, 2> for CohensD {
    const FEWEST_ROWS: usize = 2;
    const DENOMINATOR: Option<Denominator> = Some(Denominator::Spread {
        cause: "`x` and `y` are both constant, so their pooled standard deviation is zero",
    });

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 2] {
        [z, z * z]
    }

    #[inline(always)]
    fn value<N: Number>(self, [x, y]: [Totals<N, 1, 2>; 2]) -> N {
        let unit = x.units[0].max(y.units[0]);
        let (a, b) = (x.units[0] / unit, y.units[0] / unit);
        // The centres come first, so that a common offset cancels exactly.
        let gap = N::from(a * x.centres[0] - b * y.centres[0])
            + (N::from(a) * x.excess(0) - N::from(b) * y.excess(0));
        // Kish's n* is this times the weight, and (n* - 1) times the variance is this times `central`.
        let (per_x, per_y) = (x.weight / x.squared_weight, y.weight / y.squared_weight);
        let squares = N::from(a * a) * per_x * x.central(0, 0, 1)
            + N::from(b * b) * per_y * y.central(0, 0, 1);
        gap / (squares / (per_x * x.weight + per_y * y.weight - N::from(2.0))).root()
    }
}
