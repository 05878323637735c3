//! What a statistic must say to be a function of weighted sums.

use crate::kernels::error::Status;
use crate::kernels::shared::change::{Change, Number};
use crate::kernels::statistic::DOMINANT;

/// A mean below this share of its variable's largest value is zero up to rounding.
const ZERO_MEAN: f64 = 4.0 * f64::EPSILON;

/// One sample's sums: of its rows' weights, their squared weights and their weighted terms.
///
/// The terms are those of each variable measured in its unit, and then from its centre.
#[derive(Clone, Copy)]
pub struct Totals<N, const P: usize, const K: usize> {
    pub weight: N,
    pub squared_weight: N,
    pub terms: [N; K],
    pub centres: [f64; P],
    /// Powers of two, so that a change of unit is exact.
    pub units: [f64; P],
}

impl<N: Number, const P: usize, const K: usize> Totals<N, P, K> {
    /// A variable's mean minus its centre.
    #[inline(always)]
    pub fn excess(&self, variable: usize) -> N {
        self.terms[variable] * (N::from(1.0) / self.weight)
    }

    #[inline(always)]
    pub fn mean(&self, variable: usize) -> N {
        N::from(self.centres[variable]) + self.excess(variable)
    }

    /// The sum of products about the means, given the places of each factor and of their product.
    #[inline(always)]
    pub fn central(&self, first: usize, second: usize, product: usize) -> N {
        self.terms[product] - self.terms[first] * self.terms[second] * (N::from(1.0) / self.weight)
    }

    /// n - ddof. With weights and ddof = 1, dividing by it gives the mean over distinct pairs.
    #[inline(always)]
    pub fn divisor(&self, ddof: usize) -> N {
        self.weight - N::from(ddof as f64) * self.squared_weight / self.weight
    }

    #[inline(always)]
    pub fn variance(&self, variable: usize, ddof: usize) -> N {
        let divisor = if ddof == 0 { self.weight } else { self.divisor(ddof) };
        self.central(variable, variable, P + variable) * (N::from(1.0) / divisor)
    }
}

/// Whether a sum loses so much of itself that what remains may have lost digits.
#[inline(always)]
pub fn is_dominated(sum: Change) -> bool {
    sum.by < -DOMINANT * sum.from
}

/// What a formula divides by. Where that is zero the data, or a deletion, are refused with the
/// `cause`, but a resample has an infinite value.
#[derive(Clone, Copy)]
pub enum Denominator {
    /// The mean of the last variable of the last sample.
    Mean { cause: &'static str },
    /// The variance of the first variable, pooled over the samples.
    Spread { cause: &'static str },
}

impl Denominator {
    #[inline(always)]
    pub fn of<N: Number, const P: usize, const K: usize>(self, samples: &[Totals<N, P, K>]) -> N {
        match self {
            Self::Mean { .. } => samples[samples.len() - 1].mean(P - 1),
            Self::Spread { .. } => {
                samples.iter().fold(N::from(0.0), |sum, totals| sum + totals.variance(0, 0))
            }
        }
    }

    #[inline(always)]
    pub fn is_zero(self, value: f64) -> bool {
        match self {
            Self::Mean { .. } => value.abs() <= ZERO_MEAN,
            Self::Spread { .. } => value <= 0.0,
        }
    }

    pub fn refusal(self) -> (Status, &'static str) {
        match self {
            Self::Mean { cause } => (Status::ZeroMean, cause),
            Self::Spread { cause } => (Status::Constant, cause),
        }
    }
}

/// A statistic of `S` independent samples of `P` variables, through `K` sums of each sample.
pub trait Formula<const P: usize, const K: usize, const S: usize = 1>:
    Copy + Send + Sync + 'static
{
    const FEWEST_ROWS: usize = 3;
    const TAKES_WEIGHTS: bool = true;
    /// Whether the value depends on where the variables lie. Their units then follow their sizes,
    /// and otherwise their ranges.
    const READS_MEANS: bool = true;
    /// Whether the value is undefined for any constant variable, even in a resample.
    const DIVIDES_BY_SPREAD: bool = false;
    const DENOMINATOR: Option<Denominator> = None;
    const DEGENERACY: &str = "as for constant data";

    /// The variables, then their squares if it needs any, then any other terms.
    fn terms(variables: [f64; P]) -> [f64; K];

    fn value<N: Number>(self, samples: [Totals<N, P, K>; S]) -> N;

    /// The unit of the value, given the unit of each variable of each sample.
    fn unit(_units: [[f64; P]; S]) -> f64 {
        1.0
    }

    /// A quantity D whose noise bends `jel`'s interval, as that of a ratio's denominator does. The
    /// value should be nearly linear in the sums once it is multiplied by D.
    fn noisy_denominator<N: Number>(self, _samples: [Totals<N, P, K>; S]) -> Option<N> {
        None
    }

    /// Whether a deletion takes so much from a sum of squares that it must be refitted.
    #[inline(always)]
    fn may_cancel(totals: Totals<Change, P, K>) -> bool {
        let mut found = false;
        for square in P..K.min(2 * P) {
            found |= is_dominated(totals.terms[square]);
        }
        found
    }

    fn ddof(self) -> usize {
        0
    }

    /// Brings a value that rounding has pushed out of its range back.
    fn confine(value: f64) -> f64 {
        value
    }
}
