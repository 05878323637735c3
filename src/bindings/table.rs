//! Summaries of a table of pseudo-values, which has a row for each element.

use numpy::{PyArray1, PyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::design::StrataFields;
use super::input::{Input1, Input2};
use super::{entries, rows, run, stack};
use crate::kernels::engine::variance::{Parts, Spread};
use crate::kernels::engine::{pseudo_values, serial};
use crate::kernels::numeric::parallel;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("CANCELLED", pseudo_values::CANCELLED)?;
    module.add_function(wrap_pyfunction!(spread, module)?)?;
    module.add_function(wrap_pyfunction!(residuals, module)?)?;
    module.add_function(wrap_pyfunction!(gains, module)?)?;
    module.add_function(wrap_pyfunction!(flat, module)?)?;
    module.add_function(wrap_pyfunction!(first_autocorrelations, module)?)?;
    module.add_function(wrap_pyfunction!(optimal_block_lengths, module)?)
}

/// Rows of standard errors, biases, degrees of freedom and accelerations.
/// `estimates` are measured from the origins of the table.
#[pyfunction]
fn spread<'py>(
    table: Input2<'py, f64>,
    estimates: Input1<f64>,
    strata: StrataFields,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (rows, estimates, strata) = (rows(&table)?, estimates.as_slice()?, strata.into_strata()?);
    let found = run(table.py(), workers, || {
        let members = strata.members();
        parallel::try_map(rows.iter().zip(estimates), 100 + rows[0].len(), |(values, &estimate)| {
            let Spread { standard_error, bias, degrees_of_freedom, acceleration } =
                Parts::new(values, estimate, &strata, members.as_ref()).spread();
            Ok([standard_error, bias, degrees_of_freedom, acceleration])
        })
    })?;
    Ok(stack(table.py(), &found))
}

/// Fills `out` so that its product with its transpose is the jackknife covariance.
#[pyfunction]
fn residuals(
    table: Input2<f64>,
    estimates: Input1<f64>,
    strata: StrataFields,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, estimates, strata) = (rows(&table)?, estimates.as_slice()?, strata.into_strata()?);
    let (out, units) = entries(&mut out)?;
    run(table.py(), workers, || {
        let members = strata.members();
        parallel::try_map(out.chunks_mut(units).enumerate(), 4 * units, |(element, out)| {
            Parts::new(rows[element], estimates[element], &strata, members.as_ref()).residuals(out);
            Ok(())
        })
        .map(drop)
    })
}

/// Fills `out` with (V - T) / (T - T(-unit)). Only the places of the table's NaNs matter.
#[pyfunction]
fn gains(
    table: Input2<f64>,
    strata: StrataFields,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, strata, (out, units)) = (rows(&table)?, strata.into_strata()?, entries(&mut out)?);
    run(table.py(), workers, || {
        parallel::map(rows.iter().zip(out.chunks_mut(units)), units, |(values, out)| {
            pseudo_values::gains(values, &strata, out)
        });
        Ok(())
    })
}

/// Whether each row varies by no more than its noise.
#[pyfunction]
fn flat<'py>(
    table: Input2<'py, f64>,
    noise: Input1<f64>,
    strata: StrataFields,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (rows, noise, strata) = (rows(&table)?, noise.as_slice()?, strata.into_strata()?);
    let is_degenerate = |(values, &noise): (&&[f64], &f64)| {
        Ok(pseudo_values::is_degenerate(values, &strata, noise))
    };
    let found = run(table.py(), workers, || {
        parallel::try_map(rows.iter().zip(noise), rows[0].len() / 4, is_degenerate)
    })?;
    Ok(PyArray1::from_vec(table.py(), found))
}

/// The lag 1 autocorrelation of each row between two places.
#[pyfunction]
fn first_autocorrelations<'py>(
    table: Input2<'py, f64>,
    start: usize,
    stop: usize,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let rows = rows(&table)?;
    let correlation = |values: &[f64]| Ok(serial::first_autocorrelation(&values[start..stop]));
    let found = run(table.py(), workers, || parallel::try_map(rows, stop - start, correlation))?;
    Ok(PyArray1::from_vec(table.py(), found))
}

/// Rows of stationary and circular lengths, for each row of the table between two places.
/// NaN for a row that is constant there.
#[pyfunction]
fn optimal_block_lengths<'py>(
    table: Input2<'py, f64>,
    start: usize,
    stop: usize,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let rows = rows(&table)?;
    let lengths = |values: &[f64]| serial::optimal_block_lengths(&values[start..stop]);
    let found = run(table.py(), workers, || parallel::try_map(rows, 20 * (stop - start), lengths))?;
    Ok(stack(table.py(), &found))
}
