//! Functions of pseudo-values, which have a row for each element. `estimates` are measured from the
//! origins of those rows.

use numpy::{PyArray1, PyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Input1, Input2, rows, stack};
use super::design::{NativeDesign, StrataFields};
use super::report::Report;
use super::run;
use crate::kernels::design::Strata;
use crate::kernels::engine::pseudo_values::{self, Deletions};
use crate::kernels::engine::variance::{self, Spread, Variance};
use crate::kernels::engine::{entries, serial};
use crate::kernels::error::contain;
use crate::kernels::numeric::parallel;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("REFIT_ROUNDING", crate::kernels::statistic::REFIT_ROUNDING)?;
    module.add_function(wrap_pyfunction!(from_deletions, module)?)?;
    module.add_function(wrap_pyfunction!(to_changes, module)?)?;
    module.add_function(wrap_pyfunction!(resample_standard_errors, module)?)?;
    module.add_function(wrap_pyfunction!(spread, module)?)?;
    module.add_function(wrap_pyfunction!(residuals, module)?)?;
    module.add_function(wrap_pyfunction!(is_constant, module)?)?;
    module.add_function(wrap_pyfunction!(first_autocorrelations, module)?)?;
    module.add_function(wrap_pyfunction!(optimal_block_lengths, module)?)
}

/// Fills `out` with pseudo-values. The other arguments hold each element's `Deletions`.
#[pyfunction]
fn from_deletions<'py>(
    estimate: Input1<'py, f64>,
    leave_one_out: Input2<f64>,
    changes: Option<(Input2<f64>, Input1<f64>)>,
    present: Option<Input2<bool>>,
    strata: StrataFields,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, estimate, left) = (estimate.py(), estimate.as_array(), leave_one_out.as_array());
    let changes = changes.as_ref().map(|(all, rounding)| (all.as_array(), rounding.as_array()));
    let present = present.as_ref().map(|present| present.as_array());
    let (strata, mut out) = (strata.into_strata()?, out.as_array_mut());
    let outcomes = run(py, workers, || {
        parallel::try_map(out.outer_iter_mut().enumerate(), 4 * left.ncols(), |(element, out)| {
            let deletions = Deletions {
                estimate: estimate[element],
                leave_one_out: left.row(element),
                changes: changes
                    .as_ref()
                    .map(|(all, rounding)| (all.row(element), rounding[element])),
                present: present.as_ref().map(|present| present.row(element)),
            };
            contain(deletions.pseudo_values(&strata, entries(out)))
        })
    })?;
    let (mut report, mut elements) = (Report::new(estimate.len(), 1), Vec::new());
    for (index, outcome) in outcomes.into_iter().enumerate() {
        match outcome {
            Ok(element) => elements.push((index, element)),
            Err(refusal) => report.refuse_column(index, &refusal),
        }
    }
    report.with_elements(py, elements.into_iter())
}

/// Fills `out` with T - T(-unit), and returns each element's rounding.
#[pyfunction]
fn to_changes<'py>(
    values: Input2<'py, f64>,
    estimates: Input1<f64>,
    tolerances: Input1<f64>,
    strata: StrataFields,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (rows, strata, mut out) = (rows(&values), strata.into_strata()?, out.as_array_mut());
    let (estimates, tolerances) = (estimates.as_array(), tolerances.as_array());
    let rounding = run(values.py(), workers, || {
        parallel::try_map(out.outer_iter_mut().enumerate(), rows[0].len(), |(e, out)| {
            Ok(pseudo_values::changes(rows[e], estimates[e], tolerances[e], &strata, entries(out)))
        })
    })?;
    Ok(PyArray1::from_vec(values.py(), rounding))
}

/// Each component's jackknife standard error within one resample, NaN where a value is not finite.
#[pyfunction]
fn resample_standard_errors(
    estimate: Input1<f64>,
    leave_one_out: Input2<f64>,
    design: &NativeDesign,
) -> Vec<f64> {
    let (strata, mut row) = (&design.0.strata, vec![0.0; design.0.unit_count()]);
    let (standard_error, left) = (variance::standard_error(strata), leave_one_out.as_array());
    let each = |(&estimate, leave_one_out)| {
        let deletions = Deletions { estimate, leave_one_out, changes: None, present: None };
        let element = deletions.pseudo_values(strata, &mut row);
        element.map_or(f64::NAN, |element| standard_error(&element, &row))
    };
    estimate.as_array().iter().zip(left.outer_iter()).map(each).collect()
}

/// Rows of standard errors, biases, degrees of freedom and accelerations.
#[pyfunction]
fn spread<'py>(
    values: Input2<'py, f64>,
    estimates: Input1<f64>,
    strata: StrataFields,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (rows, estimates, strata) = (rows(&values), estimates.as_slice()?, strata.into_strata()?);
    let found = run(values.py(), workers, || {
        let members = strata.members();
        parallel::try_map(rows.iter().zip(estimates), 100 + rows[0].len(), |(row, &estimate)| {
            let Spread { standard_error, bias, degrees_of_freedom, acceleration } =
                Variance::new(row, estimate, &strata, members.as_ref()).spread();
            Ok([standard_error, bias, degrees_of_freedom, acceleration])
        })
    })?;
    Ok(stack(values.py(), &found))
}

/// Fills `out` so that its product with its transpose is the jackknife covariance.
#[pyfunction]
fn residuals(
    values: Input2<f64>,
    estimates: Input1<f64>,
    strata: StrataFields,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, estimates, strata) = (rows(&values), estimates.as_slice()?, strata.into_strata()?);
    let mut out = out.as_array_mut();
    run(values.py(), workers, || {
        let members = strata.members();
        parallel::try_map(out.outer_iter_mut().enumerate(), 4 * rows[0].len(), |(e, out)| {
            Variance::new(rows[e], estimates[e], &strata, members.as_ref()).residuals(entries(out));
            Ok(())
        })
        .map(drop)
    })
}

/// Whether each row varies by no more than its tolerance.
#[pyfunction]
fn is_constant<'py>(
    values: Input2<'py, f64>,
    tolerances: Input1<f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (rows, tolerances) = (rows(&values), tolerances.as_slice()?);
    let one_sample = Strata::samples(vec![rows[0].len()]);
    let found = run(values.py(), workers, || {
        parallel::try_map(rows.iter().zip(tolerances), rows[0].len() / 4, |(row, &tolerance)| {
            Ok(pseudo_values::is_degenerate(row, &one_sample, tolerance))
        })
    })?;
    Ok(PyArray1::from_vec(values.py(), found))
}

/// The lag 1 autocorrelation of each row.
#[pyfunction]
fn first_autocorrelations<'py>(
    series: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, rows) = (series.py(), rows(&series));
    let correlation = |row: &&[f64]| Ok(serial::first_autocorrelation(row));
    let found = run(py, workers, || parallel::try_map(&rows, rows[0].len(), correlation))?;
    Ok(PyArray1::from_vec(py, found))
}

/// A row of stationary block lengths and a row of circular ones. A constant series gets NaN.
#[pyfunction]
fn optimal_block_lengths<'py>(
    series: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, rows) = (series.py(), rows(&series));
    let lengths = |row: &&[f64]| serial::optimal_block_lengths(row);
    Ok(stack(py, &run(py, workers, || parallel::try_map(&rows, 20 * rows[0].len(), lengths))?))
}
