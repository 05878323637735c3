//! Resampling that needs no statistic: of pseudo-values, and of an autoregression's residuals.

use ndarray::Axis;
use numpy::PyReadwriteArray2;
use pyo3::prelude::*;

use super::arrays::{Input1, Input2, rows};
use super::guard::guarded;
use super::run;
use crate::kernels::engine::autoregressive::Autoregressive;
use crate::kernels::engine::calibration;
use crate::kernels::engine::replicates::Resamples;
use crate::kernels::numeric::parallel;

/// Fills a row of `out` with each element's signed ratios on resamples of its pseudo-values.
/// `firsts` numbers each element's first resample.
#[pyfunction]
pub fn resampled_ratios(
    values: Input2<f64>,
    seed: u64,
    firsts: Input1<isize>,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    guarded(|| {
        let (rows, firsts, mut out) = (rows(&values), firsts.as_array(), out.as_array_mut());
        let cost = out.ncols() * (200 + 2 * rows[0].len());
        run(values.py(), workers, || {
            let elements = out.axis_chunks_iter_mut(Axis(0), 1).enumerate();
            parallel::tracked_map(elements, cost, |(element, out)| {
                let resamples = Resamples { seed, first: firsts[element] as usize };
                calibration::signed_ratios(rows[element], resamples, out)
            })
            .map(drop)
        })
    })
}

/// Fills the one row of `out` with the ratios of all elements together, on the same resamples.
#[pyfunction]
pub fn resampled_joint_ratios(
    values: Input2<f64>,
    seed: u64,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    guarded(|| {
        let (rows, out) = (rows(&values), out.as_array_mut());
        run(values.py(), workers, || {
            calibration::joint_ratios(&rows, Resamples { seed, first: 0 }, out)
        })
    })
}

/// Fills each row of `out` with one resample of the series, from number `first` on.
#[pyfunction]
pub fn simulate_autoregression(
    series: Input1<f64>,
    order: usize,
    seed: u64,
    first: usize,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    guarded(|| {
        let (values, out) = (series.as_slice()?, out.as_array_mut());
        run(series.py(), workers, || {
            let (model, cost) = (Autoregressive::fit(values, order)?, values.len() * (2 + order));
            Resamples { seed, first }.draw(out, cost, |stream, out| model.simulate(stream, out));
            Ok(())
        })
    })
}
