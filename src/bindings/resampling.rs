//! Resampling that needs no statistic: of pseudo-values, and of an autoregression's residuals.

use numpy::PyReadwriteArray2;
use pyo3::prelude::*;

use super::input::{Input1, Input2};
use super::{entries, rows, run};
use crate::kernels::engine::autoregressive::Autoregressive;
use crate::kernels::engine::calibration;
use crate::kernels::engine::replicates::Plan;
use crate::kernels::numeric::parallel;
use crate::kernels::sampling::Stream;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(resampled_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(resampled_joint_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(simulate_autoregression, module)?)
}

/// Fills a row of `out` with each element's signed ratios on resamples of its pseudo-values.
/// `firsts` numbers each element's first resample.
#[pyfunction]
fn resampled_ratios(
    table: Input2<f64>,
    seed: u64,
    firsts: Input1<isize>,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, firsts, (out, count)) = (rows(&table)?, firsts.as_slice()?, entries(&mut out)?);
    let ratios = |(element, out): (usize, &mut [f64])| {
        let plan = Plan { seed, first: firsts[element] as usize, count };
        calibration::signed_ratios(rows[element], plan, out)
    };
    let cost = count * (200 + 2 * rows[0].len());
    run(table.py(), workers, || {
        parallel::tracked_map(out.chunks_mut(count).enumerate(), cost, ratios).map(drop)
    })
}

/// Fills the one row of `out` with the ratios of all elements together, on the same resamples.
#[pyfunction]
fn resampled_joint_ratios(
    table: Input2<f64>,
    seed: u64,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, (out, count)) = (rows(&table)?, entries(&mut out)?);
    run(table.py(), workers, || {
        calibration::joint_ratios(&rows, Plan { seed, first: 0, count }, out)
    })
}

/// Fills each row of `out` with one replicate of the series, starting at replicate `first`.
#[pyfunction]
fn simulate_autoregression(
    series: Input1<f64>,
    order: usize,
    seed: u64,
    first: usize,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (values, (out, length)) = (series.as_slice()?, entries(&mut out)?);
    run(series.py(), workers, || {
        let model = Autoregressive::fit(values, order)?;
        parallel::try_map(
            out.chunks_mut(length).enumerate(),
            length * (2 + order),
            |(offset, out)| {
                model.simulate(Stream::new(seed, first + offset), out);
                Ok(())
            },
        )
        .map(drop)
    })
}
