//! Empirical likelihood on pseudo-values. Means are measured from the origins of their rows.

use numpy::{PyArray1, PyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::arrays::{Input1, Input2, rows, stack};
use super::run;
use crate::kernels::engine::entries;
use crate::kernels::error::Result;
use crate::kernels::likelihood::region;
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::likelihood::vector::VectorEl;
use crate::kernels::numeric::parallel;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(intervals, module)?)?;
    module.add_function(wrap_pyfunction!(signed_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(weights, module)?)?;
    module.add_function(wrap_pyfunction!(bartlett, module)?)?;
    module.add_function(wrap_pyfunction!(joint_ratio, module)?)?;
    module.add_function(wrap_pyfunction!(boundary, module)?)
}

fn solve_cost(rows: &[&[f64]]) -> usize {
    300 + 2 * rows[0].len()
}

/// A row of lower ends and a row of upper ends. `critical` has one entry, or one for each element.
#[pyfunction]
fn intervals<'py>(
    values: Input2<'py, f64>,
    critical: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (rows, critical) = (rows(&values), critical.as_slice()?);
    let interval = |element: usize| {
        let critical = critical[element.min(critical.len() - 1)];
        Ok(ScalarEl::of_present(rows[element], |el| el.interval(critical, adjusted))
            .unwrap_or([f64::NAN; 2]))
    };
    let ends = run(values.py(), workers, || {
        parallel::try_map(0..rows.len(), solve_cost(&rows), interval)
    })?;
    Ok(stack(values.py(), &ends))
}

/// The ratio for each element at its mean, negative where the pseudo-values average less.
#[pyfunction]
fn signed_ratios<'py>(
    values: Input2<'py, f64>,
    elements: Input1<isize>,
    means: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (rows, tests) = (rows(&values), elements.as_slice()?.iter().zip(means.as_slice()?));
    let ratio = |(&element, &mean): (&isize, &f64)| {
        Ok(ScalarEl::of_present(rows[element as usize], |el| {
            el.solve(mean, adjusted).signed_ratio()
        })
        .unwrap_or(f64::NAN))
    };
    let ratios = run(values.py(), workers, || parallel::try_map(tests, solve_cost(&rows), ratio))?;
    Ok(PyArray1::from_vec(values.py(), ratios))
}

/// Fills a row of `out` with the maximising weights for each element at its mean.
#[pyfunction]
fn weights(
    values: Input2<f64>,
    elements: Input1<isize>,
    means: Input1<f64>,
    adjusted: bool,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, mut out) = (rows(&values), out.as_array_mut());
    let tests =
        elements.as_slice()?.iter().zip(means.as_slice()?).zip(out.outer_iter_mut().map(entries));
    run(values.py(), workers, || {
        parallel::try_map(tests, solve_cost(&rows), |((&element, &mean), out)| {
            let row = rows[element as usize];
            out.fill(f64::NAN);
            ScalarEl::of_present(row, |el| el.solve(mean, adjusted).weights(row, out));
            Ok(())
        })
        .map(drop)
    })
}

/// The a of each element's Bartlett factor 1 + a / N.
#[pyfunction]
fn bartlett<'py>(
    values: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let rows = rows(&values);
    let constant =
        |row: &&[f64]| Ok(ScalarEl::of_present(row, |el| el.bartlett()).unwrap_or(f64::NAN));
    let constants =
        run(values.py(), workers, || parallel::try_map(&rows, rows[0].len(), constant))?;
    Ok(PyArray1::from_vec(values.py(), constants))
}

fn on_vector<T: Send>(
    values: &Input2<f64>,
    workers: Option<usize>,
    work: impl FnOnce(&VectorEl) -> Result<T> + Send,
) -> PyResult<T> {
    let rows = rows(values);
    run(values.py(), workers, || {
        parallel::enter(rows.len() * solve_cost(&rows), || work(&VectorEl::new(&rows)?))
    })
}

/// The ratio of all elements together, the rank, and the weights, which are empty outside the hull.
#[pyfunction]
fn joint_ratio<'py>(
    values: Input2<'py, f64>,
    mean: Vec<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<(f64, usize, Bound<'py, PyArray1<f64>>)> {
    let (maximum, rank) =
        on_vector(&values, workers, |el| Ok((el.solve(&mean, adjusted)?, el.rank())))?;
    Ok((maximum.ratio, rank, PyArray1::from_vec(values.py(), maximum.weights)))
}

/// The two coordinates of `count` points round the region of two elements.
#[pyfunction]
fn boundary<'py>(
    values: Input2<'py, f64>,
    critical: f64,
    adjusted: bool,
    count: usize,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let points = on_vector(&values, workers, |el| region::boundary(el, critical, adjusted, count))?;
    Ok(stack(values.py(), &points))
}
