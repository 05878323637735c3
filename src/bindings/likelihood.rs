//! Empirical likelihood on pseudo-values. Means are measured from the origins of their rows.

use numpy::{PyArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use super::arrays::{Input1, Input2, Output1, Output2, rows, stack};
use super::{map, run};
use crate::kernels::engine::entries;
use crate::kernels::error::Result;
use crate::kernels::likelihood::region;
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::likelihood::vector::VectorEl;
use crate::kernels::numeric::parallel;

fn solve_cost(rows: &[&[f64]]) -> usize {
    300 + 2 * rows[0].len()
}

/// A row of lower ends and a row of upper ends. `critical` has one entry, or one for each element.
#[pyfunction]
pub fn intervals<'py>(
    values: Input2<'py, f64>,
    critical: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Output2<'py>> {
    let (rows, critical) = (rows(&values), critical.as_slice()?);
    let ends = map(values.py(), workers, 0..rows.len(), solve_cost(&rows), |element| {
        let critical = critical[element.min(critical.len() - 1)];
        let ends = ScalarEl::of_present(rows[element], |el| el.interval(critical, adjusted));
        ends.unwrap_or([f64::NAN; 2])
    })?;
    Ok(stack(values.py(), &ends))
}

/// The ratio for each element at its mean, negative where the pseudo-values average less.
#[pyfunction]
pub fn signed_ratios<'py>(
    values: Input2<'py, f64>,
    elements: Input1<isize>,
    means: Input1<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    let (rows, tests) = (rows(&values), elements.as_slice()?.iter().zip(means.as_slice()?));
    let ratios = map(values.py(), workers, tests, solve_cost(&rows), |(&element, &mean)| {
        let solve = |el: &ScalarEl| el.solve(mean, adjusted).signed_ratio();
        ScalarEl::of_present(rows[element as usize], solve).unwrap_or(f64::NAN)
    })?;
    Ok(PyArray1::from_vec(values.py(), ratios))
}

/// Fills a row of `out` with the maximising weights for each element at its mean.
#[pyfunction]
pub fn weights(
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
    map(values.py(), workers, tests, solve_cost(&rows), |((&element, &mean), out)| {
        let row = rows[element as usize];
        out.fill(f64::NAN);
        ScalarEl::of_present(row, |el| el.solve(mean, adjusted).weights(row, out));
    })
    .map(drop)
}

/// The a of each element's Bartlett factor 1 + a / N.
#[pyfunction]
pub fn bartlett<'py>(
    values: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    let rows = rows(&values);
    let constant = |row: &&[f64]| ScalarEl::of_present(row, |el| el.bartlett()).unwrap_or(f64::NAN);
    let constants = map(values.py(), workers, &rows, rows[0].len(), constant)?;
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
pub fn joint_ratio<'py>(
    values: Input2<'py, f64>,
    mean: Vec<f64>,
    adjusted: bool,
    workers: Option<usize>,
) -> PyResult<(f64, usize, Output1<'py, f64>)> {
    let (maximum, rank) =
        on_vector(&values, workers, |el| Ok((el.solve(&mean, adjusted)?, el.rank())))?;
    Ok((maximum.ratio, rank, PyArray1::from_vec(values.py(), maximum.weights)))
}

/// The two coordinates of `count` points round the region of two elements.
#[pyfunction]
pub fn boundary<'py>(
    values: Input2<'py, f64>,
    critical: f64,
    adjusted: bool,
    count: usize,
    workers: Option<usize>,
) -> PyResult<Output2<'py>> {
    let points = on_vector(&values, workers, |el| region::boundary(el, critical, adjusted, count))?;
    Ok(stack(values.py(), &points))
}
