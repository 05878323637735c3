//! Empirical likelihood on pseudo-values. Values are measured from the origins of their rows, or
//! from the estimates under a rule that centres them.

use numpy::{IntoPyArray, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::{Input1, Input2, Output1, Output2, rows, stack};
use super::guard::guarded;
use super::{map, run};
use crate::kernels::engine::entries;
use crate::kernels::error::Result;
use crate::kernels::likelihood::region;
use crate::kernels::likelihood::rule::{Inference, Rule, UnitWeights, size_curvature};
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::likelihood::vector::VectorEl;
use crate::kernels::numeric::{Vec, parallel};

fn solve_cost(rows: &[&[f64]]) -> usize {
    300 + 2 * rows[0].len()
}

impl FromPyObject<'_, '_> for Rule {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract::<&str>()?.parse().map_err(|_| PyValueError::new_err("unknown rule"))
    }
}

/// The fields of `jelrs._estimates.curvature.Curvature`.
type Curvature<'py> = (Option<Input1<'py, f64>>, Vec<(usize, Input2<'py, f64>)>);

/// The pseudo-values of all elements, and what else a rule needs of them.
struct Elements<'a> {
    rows: Vec<&'a [f64]>,
    rule: Rule,
    own_curvatures: Option<&'a [f64]>,
    /// Each sample's first unit, and its units' weights for each column or for all.
    samples: Vec<(usize, Vec<&'a [f64]>)>,
}

impl<'a> Elements<'a> {
    fn new(values: &'a Input2<f64>, rule: Rule, (own, samples): &'a Curvature) -> PyResult<Self> {
        let own_curvatures = own.as_ref().map(|own| own.as_slice()).transpose()?;
        let samples = samples.iter().map(|(first, weights)| (*first, rows(weights))).collect();
        Ok(Self { rows: rows(values), rule, own_curvatures, samples })
    }

    /// `None` for an element that has no pseudo-values.
    fn infer<T>(&self, element: usize, work: impl FnOnce(Inference) -> T) -> Option<T> {
        let row = self.rows[element];
        ScalarEl::of_present(row, |el| {
            let mut curvature = self.own_curvatures.map_or(0.0, |own| own[element]);
            if !self.samples.is_empty() && matches!(self.rule, Rule::Centred | Rule::Corrected) {
                let samples = self.samples.iter().map(|(first, columns)| UnitWeights {
                    first: *first,
                    weights: columns[element / (self.rows.len() / columns.len())],
                });
                curvature += size_curvature(el, row, samples);
            }
            work(Inference::new(el, self.rule, curvature))
        })
    }
}

/// A row of lower ends and a row of upper ends. `critical` has one entry, or one for each element.
#[pyfunction]
pub fn intervals<'py>(
    values: Input2<'py, f64>,
    curvature: Curvature,
    rule: Rule,
    critical: Input1<f64>,
    workers: Option<usize>,
) -> PyResult<Output2<'py>> {
    guarded(|| {
        let (all, critical) = (Elements::new(&values, rule, &curvature)?, critical.as_slice()?);
        let ends =
            map(values.py(), workers, 0..all.rows.len(), solve_cost(&all.rows), |element| {
                let critical = critical[element.min(critical.len() - 1)];
                all.infer(element, |inference| inference.interval(critical))
                    .unwrap_or([f64::NAN; 2])
            })?;
        Ok(stack(values.py(), &ends))
    })
}

/// The ratio for each element at its `tested` value, negative where the data lie below that.
#[pyfunction]
pub fn signed_ratios<'py>(
    values: Input2<'py, f64>,
    curvature: Curvature,
    rule: Rule,
    elements: Input1<isize>,
    tested: Input1<f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    guarded(|| {
        let all = Elements::new(&values, rule, &curvature)?;
        let tests = elements.as_slice()?.iter().zip(tested.as_slice()?);
        let ratios =
            map(values.py(), workers, tests, solve_cost(&all.rows), |(&element, &value)| {
                all.infer(element as usize, |inference| inference.signed_ratio(value))
                    .unwrap_or(f64::NAN)
            })?;
        Ok(ratios.into_pyarray(values.py()))
    })
}

/// Fills a row of `out` with the maximising weights for each element at its `tested` value.
#[pyfunction]
pub fn weights(
    values: Input2<f64>,
    curvature: Curvature,
    rule: Rule,
    elements: Input1<isize>,
    tested: Input1<f64>,
    mut out: PyReadwriteArray2<f64>,
    workers: Option<usize>,
) -> PyResult<()> {
    guarded(|| {
        let (all, mut out) = (Elements::new(&values, rule, &curvature)?, out.as_array_mut());
        let tests = elements
            .as_slice()?
            .iter()
            .zip(tested.as_slice()?)
            .zip(out.outer_iter_mut().map(entries));
        map(values.py(), workers, tests, solve_cost(&all.rows), |((&element, &value), out)| {
            let row = all.rows[element as usize];
            out.fill(f64::NAN);
            all.infer(element as usize, |inference| inference.solve(value).weights(row, out));
        })
        .map(drop)
    })
}

/// The a of each element's Bartlett factor 1 + a / N.
#[pyfunction]
pub fn bartlett<'py>(
    values: Input2<'py, f64>,
    workers: Option<usize>,
) -> PyResult<Output1<'py, f64>> {
    guarded(|| {
        let rows = rows(&values);
        let constant =
            |row: &&[f64]| ScalarEl::of_present(row, |el| el.bartlett()).unwrap_or(f64::NAN);
        let constants = map(values.py(), workers, &rows, rows[0].len(), constant)?;
        Ok(constants.into_pyarray(values.py()))
    })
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
    guarded(|| {
        let (maximum, rank) =
            on_vector(&values, workers, |el| Ok((el.solve(&mean, adjusted)?, el.rank())))?;
        Ok((maximum.ratio, rank, maximum.weights.into_pyarray(values.py())))
    })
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
    guarded(|| {
        let points =
            on_vector(&values, workers, |el| region::boundary(el, critical, adjusted, count))?;
        Ok(stack(values.py(), &points))
    })
}
