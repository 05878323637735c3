//! Functions of pseudo-values, which have a row for each element. `estimates` are measured from the
//! origins of those rows.

use numpy::{IntoPyArray, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Input1, Input2, Output1, Output2, rows, stack};
use super::design::NativeDesign;
use super::guard::guarded;
use super::report::Report;
use super::{map, run};
use crate::kernels::design::Strata;
use crate::kernels::engine::pseudo_values::{self, Deletions};
use crate::kernels::engine::variance::{self, Spread, Variance};
use crate::kernels::engine::{entries, serial};
use crate::kernels::error::contain;
use crate::kernels::numeric::{Extent, Vec, parallel};

/// Fills `out` with pseudo-values. The other arguments hold each element's `Deletions`.
#[pyfunction]
pub fn from_deletions<'py>(
    estimate: Input1<'py, f64>,
    leave_one_out: Input2<f64>,
    changes: Option<(Input2<f64>, Input1<f64>)>,
    present: Option<Input2<bool>>,
    strata: Strata,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    guarded(|| {
        let (py, estimate, left) = (estimate.py(), estimate.as_array(), leave_one_out.as_array());
        let changes = changes.as_ref().map(|(all, rounding)| (all.as_array(), rounding.as_array()));
        let present = present.as_ref().map(|present| present.as_array());
        let rows = out.as_array_mut().into_outer_iter_mut().enumerate();
        let outcomes = map(py, workers, rows, 4 * left.ncols(), |(e, out)| {
            let changes = changes.as_ref().map(|(all, rounding)| (all.row(e), rounding[e]));
            let present = present.as_ref().map(|present| present.row(e));
            Deletions { estimate: estimate[e], leave_one_out: left.row(e), changes, present }
                .pseudo_values(&strata, entries(out))
        })?;
        let (mut report, mut elements) = (Report::new(estimate.len(), 1), Vec::new());
        for (index, outcome) in outcomes.into_iter().enumerate() {
            match contain(outcome)? {
                Ok(element) => elements.push((index, element)),
                Err(refusal) => report.refuse_column(index, &refusal),
            }
        }
        report.with_elements(py, elements.into_iter())
    })
}

/// Fills `out` with T - T(-unit), and returns each element's rounding.
#[pyfunction]
pub fn to_changes<'py>(
    values: Input2<'py, f64>,
    estimates: Input1<f64>,
    tolerances: Input1<f64>,
    strata: Strata,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    guarded(|| {
        let (rows, estimates, tolerances) =
            (rows(&values), estimates.as_array(), tolerances.as_array());
        let outs = out.as_array_mut().into_outer_iter_mut().enumerate();
        let rounding = map(values.py(), workers, outs, rows[0].len(), |(e, out)| {
            pseudo_values::changes(rows[e], estimates[e], tolerances[e], &strata, entries(out))
        })?;
        Ok(rounding.into_pyarray(values.py()))
    })
}

/// Each component's jackknife standard error within one resample, NaN where a value is not finite.
#[pyfunction]
pub fn resample_standard_errors(
    estimate: Input1<f64>,
    leave_one_out: Input2<f64>,
    design: &NativeDesign,
) -> PyResult<Vec<f64>> {
    guarded(|| {
        let (strata, mut row) = (&design.0.strata, vec![0.0; design.0.unit_count()]);
        let (standard_error, left) = (variance::standard_error(strata), leave_one_out.as_array());
        let each = |(&estimate, leave_one_out)| {
            let deletions = Deletions { estimate, leave_one_out, changes: None, present: None };
            let element = deletions.pseudo_values(strata, &mut row);
            element.map_or(f64::NAN, |element| standard_error(&element, &row))
        };
        Ok(estimate.as_array().iter().zip(left.outer_iter()).map(each).collect())
    })
}

/// Rows of standard errors, biases, degrees of freedom and accelerations.
#[pyfunction]
pub fn spread<'py>(
    values: Input2<'py, f64>,
    estimates: Input1<f64>,
    strata: Strata,
    workers: Option<usize>,
) -> PyResult<Output2<'py>> {
    guarded(|| {
        let (rows, estimates, members) = (rows(&values), estimates.as_array(), strata.members());
        let found = map(values.py(), workers, 0..rows.len(), 100 + rows[0].len(), |e| {
            let Spread { standard_error, bias, degrees_of_freedom, acceleration } =
                Variance::new(rows[e], estimates[e], &strata, members.as_ref()).spread();
            [standard_error, bias, degrees_of_freedom, acceleration]
        })?;
        Ok(stack(values.py(), &found))
    })
}

/// Fills `out` so that its product with its transpose is the jackknife covariance.
#[pyfunction]
pub fn residuals(
    values: Input2<f64>,
    estimates: Input1<f64>,
    strata: Strata,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    guarded(|| {
        let (rows, estimates, members) = (rows(&values), estimates.as_array(), strata.members());
        let outs = out.as_array_mut().into_outer_iter_mut().enumerate();
        map(values.py(), workers, outs, 4 * rows[0].len(), |(e, out)| {
            Variance::new(rows[e], estimates[e], &strata, members.as_ref()).residuals(entries(out))
        })
        .map(drop)
    })
}

/// Whether each row varies by no more than its tolerance.
#[pyfunction]
pub fn is_constant<'py>(
    values: Input2<'py, f64>,
    tolerances: Input1<f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, bool>> {
    guarded(|| {
        let (rows, tolerances) = (rows(&values), tolerances.as_slice()?);
        let found = map(values.py(), workers, 0..rows.len(), rows[0].len() / 4, |e| {
            Extent::of(rows[e]).width() <= tolerances[e]
        })?;
        Ok(found.into_pyarray(values.py()))
    })
}

/// The lag 1 autocorrelation of each row.
#[pyfunction]
pub fn first_autocorrelations<'py>(
    series: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    guarded(|| {
        let (py, rows) = (series.py(), rows(&series));
        let found =
            map(py, workers, &rows, rows[0].len(), |row| serial::first_autocorrelation(row))?;
        Ok(found.into_pyarray(py))
    })
}

/// A row of stationary block lengths and a row of circular ones. A constant series gets NaN.
#[pyfunction]
pub fn optimal_block_lengths<'py>(
    series: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Output2<'py>> {
    guarded(|| {
        let (py, rows) = (series.py(), rows(&series));
        let lengths = |row: &&[f64]| serial::optimal_block_lengths(row);
        Ok(stack(py, &run(py, workers, || parallel::try_map(&rows, 20 * rows[0].len(), lengths))?))
    })
}
