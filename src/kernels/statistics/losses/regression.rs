//! The errors of predicted numbers.

use super::by_row;
use crate::kernels::shared::change::{Change, Number};
use crate::kernels::shared::weighted_sums::{Denominator, Formula, Totals, is_dominated};
use crate::kernels::statistic::prelude::*;

const EQUAL_ERRORS: &str = "as when all errors have the same size";

pub fn absolute_errors([truth, prediction]: [Array; 2]) -> Result<Data> {
    Ok(vec![by_row(&truth, &prediction, inline!(|[y, fitted]| (y - fitted).abs()))])
}

pub fn errors([truth, prediction]: [Array; 2]) -> Result<Data> {
    Ok(vec![error(&truth, &prediction)])
}

pub fn truths_and_errors([truth, prediction]: [Array; 2]) -> Result<Data> {
    let errors = error(&truth, &prediction);
    Ok(vec![truth, errors])
}

fn error(truth: &Array, prediction: &Array) -> Array<'static> {
    by_row(truth, prediction, inline!(|[y, fitted]| y - fitted))
}

/// From the mean and the variance, so that a large common error costs no digits.
#[inline(always)]
fn mean_square<N: Number, const P: usize, const K: usize>(
    totals: Totals<N, P, K>,
    variable: usize,
) -> N {
    let mean = totals.mean(variable);
    mean * mean + totals.variance(variable, 0)
}

/// Of the `errors`.
#[derive(Clone, Copy)]
pub struct Mse;

impl Formula<1, 2> for Mse {
    const FEWEST_ROWS: usize = 2;
    const DEGENERACY: &str = EQUAL_ERRORS;

    #[inline(always)]
    fn terms([error]: [f64; 1]) -> [f64; 2] {
        [error, error * error]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 1, 2>; 1]) -> N {
        mean_square(totals, 0)
    }

    #[inline(always)]
    fn may_cancel(totals: Totals<Change, 1, 2>) -> bool {
        is_dominated(mean_square(totals, 0))
    }

    fn unit([[unit]]: [[f64; 1]; 1]) -> f64 {
        unit * unit
    }
}

/// Of the `errors`.
#[derive(Clone, Copy)]
pub struct Rmse;

impl Formula<1, 2> for Rmse {
    const FEWEST_ROWS: usize = 2;
    const DEGENERACY: &str = EQUAL_ERRORS;

    #[inline(always)]
    fn terms(variables: [f64; 1]) -> [f64; 2] {
        Mse::terms(variables)
    }

    #[inline(always)]
    fn value<N: Number>(self, totals: [Totals<N, 1, 2>; 1]) -> N {
        Mse.value(totals).root()
    }

    #[inline(always)]
    fn may_cancel(totals: Totals<Change, 1, 2>) -> bool {
        Mse::may_cancel(totals)
    }

    fn unit([[unit]]: [[f64; 1]; 1]) -> f64 {
        unit
    }
}

/// Of the `truths_and_errors`.
#[derive(Clone, Copy)]
pub struct R2;

impl Formula<2, 4> for R2 {
    const DENOMINATOR: Option<Denominator> = Some(Denominator::Spread {
        cause: "`y_true` is constant, so it has no variance to explain",
    });
    const DEGENERACY: &str = "as for perfect predictions";

    #[inline(always)]
    fn terms([y, error]: [f64; 2]) -> [f64; 4] {
        [y, error, y * y, error * error]
    }

    #[inline(always)]
    fn value<N: Number>(self, [totals]: [Totals<N, 2, 4>; 1]) -> N {
        let unit = N::from(totals.units[1] / totals.units[0]);
        N::from(1.0) - mean_square(totals, 1) / totals.variance(0, 0) * unit * unit
    }

    fn noisy_denominator<N: Number>(self, [totals]: [Totals<N, 2, 4>; 1]) -> Option<N> {
        Some(totals.variance(0, 0))
    }

    #[inline(always)]
    fn may_cancel(totals: Totals<Change, 2, 4>) -> bool {
        is_dominated(totals.terms[2]) | is_dominated(mean_square(totals, 1))
    }
}
