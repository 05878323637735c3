//! The share of events in one sample, and comparisons of two such shares.

use crate::kernels::shared::change::Number;
use crate::kernels::shared::counts::{CountFormula, NO_TERMS, Terms, one_term};
use crate::kernels::shared::cross_table::ABSENT;

pub struct Proportion;

impl CountFormula for Proportion {
    fn width(&self) -> usize {
        2
    }

    fn terms(&self, _: usize, [event, _]: [u32; 2]) -> Terms {
        one_term(event)
    }

    fn value<N: Number>(&self, _: usize, totals: &[N], _: &[f64]) -> N {
        totals[1].share(totals[0])
    }
}

/// The first of two independent samples against the second.
#[derive(Clone, Copy)]
pub enum TwoArms {
    RiskDifference,
    RiskRatio,
    OddsRatio,
}

impl CountFormula for TwoArms {
    fn width(&self) -> usize {
        4
    }

    fn terms(&self, _: usize, cell: [u32; 2]) -> Terms {
        match cell {
            [ABSENT, ABSENT] => NO_TERMS,
            [ABSENT, second] => one_term(2 + second),
            [first, _] => one_term(first),
        }
    }

    fn value<N: Number>(&self, _: usize, totals: &[N], full: &[f64]) -> N {
        let risk = |arm: usize| Proportion.value(0, &totals[2 * arm..], full);
        match self {
            Self::RiskDifference => risk(0) - risk(1),
            Self::RiskRatio => risk(0) / risk(1),
            Self::OddsRatio => totals[1] * totals[2] / (totals[0] * totals[3]),
        }
    }

    fn range(&self) -> [f64; 2] {
        if let Self::RiskDifference = self { [-1.0, 1.0] } else { [0.0, f64::INFINITY] }
    }
}
