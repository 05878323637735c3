//! Empirical likelihood on a table of pseudo-values. Means are measured from the table's origins.

use numpy::{PyArray1, PyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::input::{Input1, Input2};
use super::{entries, rows, run, stack};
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

/// A row of lower ends and a row of upper ends. `cuts` has one entry, or one for each element.
#[pyfunction]
fn intervals<'py>(
    table: Input2<'py, f64>,
    cuts: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (rows, cuts) = (rows(&table)?, cuts.as_slice()?);
    let interval = |element: usize| {
        let cut = cuts[element.min(cuts.len() - 1)];
        Ok(ScalarEl::of_present(rows[element], |curve| curve.interval(cut, adjusted))
            .unwrap_or([f64::NAN; 2]))
    };
    let ends =
        run(table.py(), workers, || parallel::try_map(0..rows.len(), solve_cost(&rows), interval))?;
    Ok(stack(table.py(), &ends))
}

/// The ratio for each element at its mean, negative where the pseudo-values average less.
#[pyfunction]
fn signed_ratios<'py>(
    table: Input2<'py, f64>,
    elements: Input1<isize>,
    means: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (rows, tests) = (rows(&table)?, elements.as_slice()?.iter().zip(means.as_slice()?));
    let ratio = |(&element, &mean): (&isize, &f64)| {
        Ok(ScalarEl::of_present(rows[element as usize], |curve| {
            curve.solve(mean, adjusted).signed_ratio()
        })
        .unwrap_or(f64::NAN))
    };
    let ratios = run(table.py(), workers, || parallel::try_map(tests, solve_cost(&rows), ratio))?;
    Ok(PyArray1::from_vec(table.py(), ratios))
}

/// Fills a row of `out` with the maximising weights for each element at its mean.
#[pyfunction]
fn weights(
    table: Input2<f64>,
    elements: Input1<isize>,
    means: Input1<f64>,
    adjusted: bool,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    let (rows, (out, length)) = (rows(&table)?, entries(&mut out)?);
    let tests = elements.as_slice()?.iter().zip(means.as_slice()?).zip(out.chunks_mut(length));
    run(table.py(), workers, || {
        parallel::try_map(tests, solve_cost(&rows), |((&element, &mean), out)| {
            let values = rows[element as usize];
            out.fill(f64::NAN);
            ScalarEl::of_present(values, |curve| curve.solve(mean, adjusted).weights(values, out));
            Ok(())
        })
        .map(drop)
    })
}

/// The a of each element's Bartlett factor 1 + a / N.
#[pyfunction]
fn bartlett<'py>(
    table: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let rows = rows(&table)?;
    let constant = |values: &&[f64]| {
        Ok(ScalarEl::of_present(values, |curve| curve.bartlett()).unwrap_or(f64::NAN))
    };
    let constants = run(table.py(), workers, || parallel::try_map(&rows, rows[0].len(), constant))?;
    Ok(PyArray1::from_vec(table.py(), constants))
}

fn on_cloud<T: Send>(
    table: &Input2<f64>,
    workers: Option<usize>,
    work: impl FnOnce(&VectorEl) -> Result<T> + Send,
) -> PyResult<T> {
    let rows = rows(table)?;
    run(table.py(), workers, || {
        parallel::enter(rows.len() * solve_cost(&rows), || work(&VectorEl::new(&rows)?))
    })
}

/// The ratio of all elements together, the rank, and the weights, which are empty outside the hull.
#[pyfunction]
fn joint_ratio<'py>(
    table: Input2<'py, f64>,
    mean: Vec<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<(f64, usize, Bound<'py, PyArray1<f64>>)> {
    let (maximum, rank) =
        on_cloud(&table, workers, |cloud| Ok((cloud.solve(&mean, adjusted)?, cloud.rank())))?;
    Ok((maximum.ratio, rank, PyArray1::from_vec(table.py(), maximum.weights)))
}

/// The two coordinates of `count` points round the region of a table with two rows.
#[pyfunction]
fn boundary<'py>(
    table: Input2<'py, f64>,
    cut: f64,
    adjusted: bool,
    count: usize,
    workers: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let points = on_cloud(&table, workers, |cloud| region::boundary(cloud, cut, adjusted, count))?;
    Ok(stack(table.py(), &points))
}
