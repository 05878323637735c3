//! Fits kept between calls: the points of a grid, and likelihoods whose rows depend on the parameter.

use ndarray::{ArrayViewMut1, Axis};
use numpy::{IntoPyArray, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Input1, Output1, Output2, stack};
use super::guard::guarded;
use super::report::{Failure, Report, failure};
use super::run_on;
use crate::kernels::engine::entries;
use crate::kernels::engine::omission::scatter;
use crate::kernels::engine::prepared::{Point, Prepared};
use crate::kernels::engine::pseudo_values::Element;
use crate::kernels::error::{Result, Status, contain, refuse};
use crate::kernels::likelihood::equation;
use crate::kernels::likelihood::rule::Rule;
use crate::kernels::numeric::parallel::{self, Threads};
use crate::kernels::numeric::{Vec, memory};

#[pyclass(frozen, name = "Prepared", module = "jelrs._core")]
pub struct NativePrepared {
    pub fits: Prepared,
    /// Whether the likelihood is the equation's, or that of a grid's pseudo-values.
    pub is_equation: bool,
    pub threads: Threads,
    pub units: usize,
}

/// A column of numbers for each item, and the failures of those that have none.
type Answers<'py> = (Output2<'py>, Vec<Failure>);

impl NativePrepared {
    /// Runs `work` on each item's element, unless that is refused already.
    fn map<I: Send, T: Send>(
        &self,
        py: Python<'_>,
        items: impl ExactSizeIterator<Item = (usize, I)> + Send,
        work: impl Fn(Point, I) -> Result<T> + Sync + Send,
    ) -> PyResult<(Vec<Option<T>>, Vec<Failure>)> {
        let each = |(element, item)| match self.fits.point(element) {
            Some(point) => Ok(contain(work(point, item))?
                .map(Some)
                .map_err(|refusal| failure(element, &refusal))),
            None => Ok(Ok(None)),
        };
        // An equation may take many solves of its rows for one answer.
        let outcomes = run_on(py, self.threads, || {
            parallel::tracked_map(items, 5000 + 50 * self.units, each)
        })?;
        let mut failures = Vec::new();
        let found = outcomes
            .into_iter()
            .map(|outcome| outcome.map_err(|failure| failures.push(failure)).unwrap_or(None));
        Ok((found.collect(), failures))
    }

    fn answers<'py, I: Send, const K: usize>(
        &self,
        py: Python<'py>,
        items: impl ExactSizeIterator<Item = (usize, I)> + Send,
        work: impl Fn(Point, I) -> Result<Option<[f64; K]>> + Sync + Send,
    ) -> PyResult<Answers<'py>> {
        let (found, failures) = self.map(py, items, work)?;
        let numbers: Vec<_> =
            found.into_iter().map(|numbers| numbers.flatten().unwrap_or([f64::NAN; K])).collect();
        Ok((stack(py, &numbers), failures))
    }

    fn element_count(&self) -> usize {
        self.fits.columns.len() * self.fits.components
    }

    fn on_point<T: Send>(
        &self,
        py: Python<'_>,
        element: usize,
        work: impl FnOnce(Point) -> Result<T> + Send,
    ) -> PyResult<T> {
        let cost = self.units * self.fits.components.max(50);
        run_on(py, self.threads, || match self.fits.point(element) {
            Some(point) => parallel::enter(cost, || work(point)),
            None => refuse(Status::Undefined, "this element has no estimate"),
        })
    }
}

fn report(
    py: Python<'_>,
    elements: Vec<Option<Element>>,
    failures: Vec<Failure>,
) -> PyResult<Bound<'_, PyDict>> {
    let mut report = Report::new(elements.len(), 1);
    report.failures = failures;
    report.with_elements(py, elements.into_iter().enumerate().filter_map(|(i, e)| Some((i, e?))))
}

#[pymethods]
impl NativePrepared {
    /// Fills `out` with the pseudo-values of a grid's points, from element `first` on.
    fn pseudo_values<'py>(
        &self,
        first: usize,
        mut out: PyReadwriteArray2<'py, f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let (py, mut out) = (out.py(), out.as_array_mut());
            let rows = (first..first + out.nrows()).zip(out.outer_iter_mut());
            let (elements, _) = self.map(py, rows, |point, row| point.pseudo_values(row))?;
            let rows = out.outer_iter_mut().zip(&elements);
            rows.filter(|(_, element)| element.is_none())
                .for_each(|(mut row, _)| row.fill(f64::NAN));
            report(py, elements, Vec::new())
        })
    }

    /// The report of `pseudo_values` for all the points, without writing out their rows.
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let items = (0..self.element_count()).map(|element| (element, ()));
            let (elements, failures) = self.map(py, items, |point, ()| point.describe())?;
            report(py, elements, failures)
        })
    }

    /// As the function `intervals`. An equation's ends are measured from zero.
    fn intervals<'py>(&self, critical: Input1<'py, f64>, rule: Rule) -> PyResult<Answers<'py>> {
        guarded(|| {
            let (py, critical) = (critical.py(), critical.as_array());
            let item = |element: usize| (element, critical[element.min(critical.len() - 1)]);
            self.answers(py, (0..self.element_count()).map(item), |point, critical| {
                match self.is_equation {
                    _ if critical.is_nan() => Ok(None),
                    true => point.interval(critical, rule).map(Some),
                    false => point.on_pseudo_values(rule, |inference| inference.interval(critical)),
                }
            })
        })
    }

    /// As the function `signed_ratios`, in one row.
    fn signed_ratios<'py>(
        &self,
        elements: Input1<'py, isize>,
        values: Input1<f64>,
        rule: Rule,
    ) -> PyResult<Answers<'py>> {
        guarded(|| {
            let items = elements
                .as_slice()?
                .iter()
                .map(|&element| element as usize)
                .zip(values.as_slice()?);
            self.answers(elements.py(), items, |point, &value| match self.is_equation {
                true => Ok(Some([point.signed_ratio(value, rule)?])),
                false => point.on_pseudo_values(rule, |inference| [inference.signed_ratio(value)]),
            })
        })
    }

    /// The equation's ratio, rank and weights for some elements of one column. The weights have an
    /// entry for every unit and any adjusting row, and NaN where there is none.
    fn joint_ratio<'py>(
        &self,
        py: Python<'py>,
        elements: Vec<usize>,
        values: Vec<f64>,
        adjusted: bool,
    ) -> PyResult<(f64, usize, Output1<'py, f64>)> {
        guarded(|| {
            let components: Vec<_> =
                elements.iter().map(|element| element % self.fits.components).collect();
            let mut weights = vec![f64::NAN; self.units + usize::from(adjusted)];
            let (ratio, rank) = self.on_point(py, elements[0], |point| {
                let (maximum, rank) = point.likelihood()?.joint(&components, &values, adjusted)?;
                if let Some((own, extra)) =
                    maximum.weights.split_at_checked(point.fit.design.unit_count())
                {
                    scatter(own, point.fit.former_units.as_deref(), &mut weights);
                    weights[self.units..].copy_from_slice(extra);
                }
                Ok((maximum.ratio, rank))
            })?;
            Ok((ratio, rank, weights.into_pyarray(py)))
        })
    }

    /// As the function `boundary`, for two elements of one column.
    fn boundary<'py>(
        &self,
        py: Python<'py>,
        elements: [usize; 2],
        critical: f64,
        adjusted: bool,
        count: usize,
    ) -> PyResult<Output2<'py>> {
        guarded(|| {
            let components = elements.map(|element| element % self.fits.components);
            let points = self.on_point(py, elements[0], |point| {
                let (likelihood, units) = (point.likelihood()?, point.fit.design.unit_count());
                equation::boundary(
                    likelihood.as_ref(),
                    components,
                    units,
                    critical,
                    adjusted,
                    count,
                )
            })?;
            Ok(stack(py, &points))
        })
    }

    /// Fills `out` with the equation's influence values, for the elements from `first` on.
    fn influence(&self, first: usize, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
        guarded(|| {
            let (py, mut out) = (out.py(), out.as_array_mut());
            out.fill(f64::NAN);
            let rows = (first..first + out.nrows()).zip(out.outer_iter_mut());
            let influence = |point: Point, row: ArrayViewMut1<f64>| {
                let fill = |row: &mut [f64]| point.likelihood()?.influence(point.component, row);
                point.fit.fill_rows(row.insert_axis(Axis(0)), fill)
            };
            match self.map(py, rows, influence)?.1.into_iter().next() {
                Some((_, _, message, _)) => Err(PyValueError::new_err(message)),
                None => Ok(()),
            }
        })
    }

    /// A row for each estimating function at the estimate, if the block correction is to read those
    /// and not the influence values. Such a statistic has one column.
    fn equations<'py>(&self, py: Python<'py>) -> PyResult<Option<Output2<'py>>> {
        guarded(|| {
            let Some(element) =
                (0..self.element_count()).find(|&element| self.fits.point(element).is_some())
            else {
                return Ok(None);
            };
            let rows = self.on_point(py, element, |point| {
                let likelihood = point.likelihood()?;
                let Some(count) = likelihood.equation_count() else { return Ok(None) };
                let mut rows = memory::table(0.0, (count, self.units));
                for (index, row) in rows.outer_iter_mut().enumerate() {
                    likelihood.equation(index, entries(row))?;
                }
                Ok(Some(rows))
            })?;
            Ok(rows.map(|rows| rows.into_pyarray(py)))
        })
    }
}
