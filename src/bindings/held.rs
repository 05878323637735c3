//! Fits kept between calls: the points of a grid, and likelihoods whose rows depend on the parameter.

use numpy::{PyArray1, PyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::input::Input1;
use super::report::{Fault, Report, fault};
use super::{entries, run_on, stack};
use crate::kernels::engine::prepared::{Held, Point};
use crate::kernels::error::{Result, Status, contain, refuse};
use crate::kernels::likelihood::equation;
use crate::kernels::numeric::parallel::{self, Threads};

#[pyclass(frozen, name = "Held", module = "jelrs._core")]
pub struct NativeHeld {
    pub held: Held,
    pub threads: Threads,
    pub units: usize,
}

/// Numbers for each item, and the refusals of those that have none.
type Answers<'py> = (Bound<'py, PyArray2<f64>>, Vec<Fault>);

impl NativeHeld {
    /// Runs `work` on each item's element, unless that is refused already.
    fn map<I: Send, T: Send>(
        &self,
        py: Python<'_>,
        items: impl ExactSizeIterator<Item = (usize, I)> + Send,
        work: impl Fn(Point, I) -> Result<T> + Sync + Send,
    ) -> PyResult<(Vec<Option<T>>, Vec<Fault>)> {
        let each = |(element, item)| match self.held.point(element) {
            Some(point) => Ok(contain(work(point, item))?
                .map(Some)
                .map_err(|refusal| fault(element, &refusal))),
            None => Ok(Ok(None)),
        };
        // An equation may take many solves of its rows for one answer.
        let outcomes = run_on(py, self.threads, || {
            parallel::tracked_map(items, 5000 + 50 * self.units, each)
        })?;
        let mut faults = Vec::new();
        let found = outcomes
            .into_iter()
            .map(|outcome| outcome.map_err(|fault| faults.push(fault)).unwrap_or(None));
        Ok((found.collect(), faults))
    }

    fn answers<'py, I: Send, const K: usize>(
        &self,
        py: Python<'py>,
        items: impl ExactSizeIterator<Item = (usize, I)> + Send,
        work: impl Fn(Point, I) -> Result<Option<[f64; K]>> + Sync + Send,
    ) -> PyResult<Answers<'py>> {
        let (found, faults) = self.map(py, items, work)?;
        let numbers: Vec<_> =
            found.into_iter().map(|numbers| numbers.flatten().unwrap_or([f64::NAN; K])).collect();
        Ok((stack(py, &numbers), faults))
    }

    fn element_count(&self) -> usize {
        self.held.columns.len() * self.held.components
    }

    fn on_point<T: Send>(
        &self,
        py: Python<'_>,
        element: usize,
        work: impl FnOnce(Point) -> Result<T> + Send,
    ) -> PyResult<T> {
        run_on(py, self.threads, || match self.held.point(element) {
            Some(point) => parallel::enter(50 * self.units, || work(point)),
            None => refuse(Status::Undefined, "this element has no estimate"),
        })
    }
}

#[pymethods]
impl NativeHeld {
    /// As `tabulate`, for the points of a grid from element `first` on.
    fn tabulate<'py>(
        &self,
        first: usize,
        mut out: PyReadwriteArray2<'py, f64>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Report)> {
        let (py, (out, units)) = (out.py(), entries(&mut out)?);
        let rows = out.chunks_mut(units).enumerate().map(|(offset, row)| (first + offset, row));
        let (found, _) = self.map(py, rows, |point, row| point.tabulate(row))?;
        out.chunks_mut(units)
            .zip(&found)
            .filter(|(_, element)| element.is_none())
            .for_each(|(row, _)| row.fill(f64::NAN));
        let (mut report, count) = (Report::default(), found.len());
        let elements =
            found.into_iter().enumerate().filter_map(|(index, element)| Some((index, element?)));
        Ok((report.add_elements(py, count, elements), report))
    }

    /// What `tabulate` returns for all the points, without their rows.
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyArray2<f64>>, Report)> {
        let count = self.element_count();
        let (found, faults) =
            self.map(py, (0..count).map(|element| (element, ())), |point, ()| point.describe())?;
        let mut report = Report::default();
        report.refused = faults;
        let elements =
            found.into_iter().enumerate().filter_map(|(index, element)| Some((index, element?)));
        Ok((report.add_elements(py, count, elements), report))
    }

    /// As `intervals`: of the equation, or of a grid's pseudo-values from their origins.
    fn intervals<'py>(
        &self,
        cuts: Input1<'py, f64>,
        adjusted: bool,
        of_equation: bool,
    ) -> PyResult<Answers<'py>> {
        let (py, cuts) = (cuts.py(), cuts.as_slice()?);
        let items =
            (0..self.element_count()).map(|element| (element, cuts[element.min(cuts.len() - 1)]));
        self.answers(py, items, |point, cut| match of_equation {
            _ if cut.is_nan() => Ok(None),
            true => point.likelihood()?.interval(point.component, cut, adjusted).map(Some),
            false => point.on_curve(|curve| curve.interval(cut, adjusted)),
        })
    }

    /// As `signed_ratios`, in one row.
    fn signed_ratios<'py>(
        &self,
        elements: Input1<'py, isize>,
        values: Input1<f64>,
        adjusted: bool,
        of_equation: bool,
    ) -> PyResult<Answers<'py>> {
        let items =
            elements.as_slice()?.iter().map(|&element| element as usize).zip(values.as_slice()?);
        self.answers(elements.py(), items, |point, &value| match of_equation {
            true => {
                Ok(Some([point.likelihood()?.signed_ratio(point.component, value, adjusted)?]))
            }
            false => point.on_curve(|curve| [curve.solve(value, adjusted).signed_ratio()]),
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
    ) -> PyResult<(f64, usize, Bound<'py, PyArray1<f64>>)> {
        let components: Vec<_> =
            elements.iter().map(|element| element % self.held.components).collect();
        let mut weights = vec![f64::NAN; self.units + usize::from(adjusted)];
        let (ratio, rank) = self.on_point(py, elements[0], |point| {
            let (maximum, rank) = point.likelihood()?.joint(&components, &values, adjusted)?;
            if let Some((own, extra)) =
                maximum.weights.split_at_checked(point.fit.design.unit_count())
            {
                point.fit.widen(own, &mut weights);
                weights[self.units..].copy_from_slice(extra);
            }
            Ok((maximum.ratio, rank))
        })?;
        Ok((ratio, rank, PyArray1::from_vec(py, weights)))
    }

    /// As `boundary`, for two elements of one column.
    fn boundary<'py>(
        &self,
        py: Python<'py>,
        elements: [usize; 2],
        cut: f64,
        adjusted: bool,
        count: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let components = elements.map(|element| element % self.held.components);
        let points = self.on_point(py, elements[0], |point| {
            let units = point.fit.design.unit_count();
            equation::boundary(
                point.likelihood()?.as_ref(),
                components,
                units,
                cut,
                adjusted,
                count,
            )
        })?;
        Ok(stack(py, &points))
    }

    /// Fills `out` with the equation's rows at the estimate, for the elements from `first` on.
    fn influence(&self, first: usize, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
        let (py, (out, units)) = (out.py(), entries(&mut out)?);
        out.fill(f64::NAN);
        let rows = out.chunks_mut(units).enumerate().map(|(offset, row)| (first + offset, row));
        let influence = |point: Point, row: &mut [f64]| {
            point.fit.fill_rows(1, row, |row| point.likelihood()?.influence(point.component, row))
        };
        match self.map(py, rows, influence)?.1.into_iter().next() {
            Some((_, _, message, _)) => Err(pyo3::exceptions::PyValueError::new_err(message)),
            None => Ok(()),
        }
    }

    /// The rows that the block correction reads, if they are not those of `influence`. Such an
    /// equation has one column.
    fn equations<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyArray1<f64>>>> {
        let Some(element) =
            (0..self.element_count()).find(|&element| self.held.point(element).is_some())
        else {
            return Ok(None);
        };
        let rows = self.on_point(py, element, |point| {
            let likelihood = point.likelihood()?;
            let Some(count) = likelihood.equation_count() else { return Ok(None) };
            let mut rows = vec![0.0; count * self.units];
            rows.chunks_mut(self.units)
                .enumerate()
                .try_for_each(|(index, row)| likelihood.equation(index, row))?;
            Ok(Some(rows))
        })?;
        Ok(rows.map(|rows| PyArray1::from_vec(py, rows)))
    }
}
