//! Variance, standard deviation, skewness and kurtosis.

use crate::kernels::shared::change::Number;
use crate::kernels::shared::weighted_sums::{Formula, Totals};

#[derive(Clone, Copy)]
pub struct Variance {
    pub ddof: usize,
}

#[derive(Clone, Copy)]
pub struct Std(pub Variance);

/// m3 / m2^1.5, of the central moments with divisor n.
#[derive(Clone, Copy)]
pub struct Skewness;

/// m4 / m2^2 - 3, of the central moments with divisor n.
#[derive(Clone, Copy)]
pub struct Kurtosis;

impl Formula<1, 2> for Variance {
    const READS_MEANS: bool = false;

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 2] {
        [z, z * z]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 1, 2>; 1]) -> N {
        totals.central(0, 0, 1) * (N::from(1.0) / totals.divisor(self.ddof))
    }

    fn unit([[unit]]: [[f64; 1]; 1]) -> f64 {
        unit * unit
    }

    fn ddof(self) -> usize {
        self.ddof
    }
}

impl Formula<1, 2> for Std {
    const READS_MEANS: bool = false;

    #[inline(always)]
    fn terms(variables: [f64; 1]) -> [f64; 2] {
        Variance::terms(variables)
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 1, 2>; 1]) -> N {
        self.0.value([totals]).root()
    }

    fn unit([[unit]]: [[f64; 1]; 1]) -> f64 {
        unit
    }

    fn ddof(self) -> usize {
        self.0.ddof
    }
}

/// The means of the powers.
#[inline(always)]
fn raw_moments<N: Number, const K: usize>(totals: Totals<N, 1, K>) -> [N; K] {
    let (share, mut moments) = (N::from(1.0) / totals.weight, totals.terms);
    for moment in &mut moments {
        *moment = *moment * share;
    }
    moments
}

impl Formula<1, 3> for Skewness {
    const READS_MEANS: bool = false;
    const FEWEST_ROWS: usize = 4;
    const TAKES_WEIGHTS: bool = false;
    const DIVIDES_BY_SPREAD: bool = true;

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 3] {
        [z, z * z, z * z * z]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 1, 3>; 1]) -> N {
        let [mean, second, third] = raw_moments(totals);
        let m2 = second - mean * mean;
        (third - mean * (N::from(3.0) * m2 + mean * mean)) / (m2 * m2.root())
    }
}

impl Formula<1, 4> for Kurtosis {
    const READS_MEANS: bool = false;
    const FEWEST_ROWS: usize = 5;
    const TAKES_WEIGHTS: bool = false;
    const DIVIDES_BY_SPREAD: bool = true;

    #[inline(always)]
    fn terms([z]: [f64; 1]) -> [f64; 4] {
        let square = z * z;
        [z, square, square * z, square * square]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 1, 4>; 1]) -> N {
        let [mean, second, third, fourth] = raw_moments(totals);
        let m2 = second - mean * mean;
        let m4 = fourth - mean * (N::from(4.0) * third - N::from(3.0) * mean * (second + m2));
        m4 / (m2 * m2) - N::from(3.0)
    }
}
