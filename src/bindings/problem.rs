//! A built-in statistic on its data: the estimate, the pseudo-values and the replicates.

use numpy::{IxDyn, PyArray1, PyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::design::NativeDesign;
use super::held::NativeHeld;
use super::input::{Input, Input1};
use super::report::{Report, fault};
use super::{entries, registry, run_on, threads};
use crate::kernels::engine::batch::{Argument, Batch, Column, Source};
use crate::kernels::engine::fit::Fit;
use crate::kernels::engine::prepared::Held;
use crate::kernels::engine::replicates::{self, Plan};
use crate::kernels::engine::{pseudo_values, shuffle};
use crate::kernels::error::Result;
use crate::kernels::numeric::parallel::Threads;
use crate::kernels::statistic::{Array, Statistic};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Report>()?;
    module.add_function(wrap_pyfunction!(estimate, module)?)?;
    module.add_function(wrap_pyfunction!(tabulate, module)?)?;
    module.add_function(wrap_pyfunction!(hold, module)?)?;
    module.add_function(wrap_pyfunction!(shuffled_ratios, module)?)?;
    module.add_function(wrap_pyfunction!(replicate, module)?)?;
    module.add_function(wrap_pyfunction!(replicate_errors, module)?)
}

/// `jelrs._builtin.Request`.
#[derive(FromPyObject)]
struct Request<'py> {
    statistic: Bound<'py, PyAny>,
    arrays: Vec<Input<'py, f64, IxDyn>>,
    /// For each array: its name, and whether it is a matrix, keeps NaN and accepts infinity.
    arguments: Vec<(String, bool, bool, bool)>,
    design: Bound<'py, NativeDesign>,
    columns: usize,
    components: usize,
    omit: bool,
    workers: Option<usize>,
}

/// What came of each column, `None` where it was refused.
struct Outcomes<T> {
    columns: Vec<Option<T>>,
    report: Report,
    threads: Threads,
}

impl Request<'_> {
    /// Runs `work` on each column and its equal share of `out`. It returns what it found, and
    /// passes the column's fit to `note`, for the report.
    fn run<T: Send>(
        &self,
        out: &mut [f64],
        cost_per_row: usize,
        work: impl Fn(&dyn Statistic, Column, &mut [f64], &mut dyn FnMut(&Fit)) -> Result<T>
        + Sync
        + Send,
    ) -> PyResult<Outcomes<T>> {
        let statistic = registry::kernel(&self.statistic)?;
        let batch = Batch {
            statistic: statistic.as_ref(),
            sources: self.arrays.iter().zip(&self.arguments).map(source).collect(),
            design: &self.design.get().0,
            columns: self.columns,
            omit: self.omit,
        };
        let threads =
            if statistic.calls_python() { Threads::Caller } else { threads(self.workers) };
        let cost = cost_per_row.saturating_mul(batch.design.row_count() * self.components);
        let outcomes = run_on(self.statistic.py(), threads, || {
            batch.map(out, cost.saturating_add(statistic.fixed_cost()), |column, out| {
                let mut noted = None;
                let mut note = |fit: &Fit| {
                    let (remarks, census) =
                        (fit.fitted.info(&fit.design), fit.census(batch.design));
                    noted = (census.is_some() || !remarks.is_empty())
                        .then(|| Box::new((remarks, census)));
                };
                Ok((work(batch.statistic, column, out, &mut note)?, noted))
            })
        })?;
        let (mut report, mut columns) = (Report::default(), Vec::with_capacity(self.columns));
        for (column, outcome) in outcomes.into_iter().enumerate() {
            match outcome {
                Ok((found, noted)) => {
                    columns.push(Some(found));
                    if let Some(noted) = noted {
                        report.add_column(column, self.columns, self.components, noted.0, noted.1);
                    }
                }
                Err(refusal) => {
                    columns.push(None);
                    let elements = column * self.components..(column + 1) * self.components;
                    report.refused.extend(elements.map(|element| fault(element, &refusal)));
                }
            }
        }
        Ok(Outcomes { columns, report, threads })
    }

    fn estimates<'a>(&self, columns: impl Iterator<Item = Option<&'a Vec<f64>>>) -> Vec<f64> {
        let missing = vec![f64::NAN; self.components];
        columns.flat_map(|estimate| estimate.unwrap_or(&missing).clone()).collect()
    }
}

fn source<'a>(
    (array, argument): (&'a Input<f64, IxDyn>, &'a (String, bool, bool, bool)),
) -> Source<'a> {
    let &(ref name, is_matrix, keeps_nan, accepts_infinity) = argument;
    let view = array.as_array();
    Source {
        argument: Argument { name, is_matrix, keeps_nan, accepts_infinity },
        shape: view.shape().to_vec(),
        strides: view.strides().iter().map(|&stride| stride.max(0) as usize).collect(),
        // An array without columns has no memory to lie in order.
        memory: if view.is_empty() {
            &[]
        } else {
            view.to_slice_memory_order().expect("the gate makes arrays contiguous")
        },
    }
}

type Estimates<'py> = (Bound<'py, PyArray1<f64>>, Report);

#[pyfunction]
fn estimate(request: Request<'_>) -> PyResult<Estimates<'_>> {
    let components = request.components;
    let Outcomes { columns, report, .. } =
        request.run(&mut [], 2, |statistic, column, _, note| {
            Fit::new(statistic, column, components).inspect(|fit| note(fit)).map(|fit| fit.estimate)
        })?;
    let estimates = request.estimates(columns.iter().map(Option::as_ref));
    Ok((PyArray1::from_vec(request.statistic.py(), estimates), report))
}

/// Fills `out` with a row of pseudo-values for each element.
/// Returns the elements' estimates, origins and noise as three rows.
#[pyfunction]
fn tabulate<'py>(
    request: Request<'py>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, Report)> {
    let (count, components) = (out.shape()[0], request.components);
    let Outcomes { columns, mut report, .. } =
        request.run(entries(&mut out)?.0, 3, |statistic, column, out, note| {
            let fit = Fit::new(statistic, column, components)?;
            pseudo_values::tabulate(&fit, fit.fitted.as_ref(), &fit.estimate, out)
                .inspect(|_| note(&fit))
        })?;
    let numbered = |(column, found): (usize, Option<Vec<_>>)| {
        (column * components..).zip(found.into_iter().flatten())
    };
    let elements = columns.into_iter().enumerate().flat_map(numbered);
    Ok((report.add_elements(request.statistic.py(), count, elements), report))
}

/// Prepares the statistic on its own copy of the data, for later calls.
#[pyfunction]
fn hold(request: Request<'_>) -> PyResult<(NativeHeld, Estimates<'_>)> {
    let components = request.components;
    let Outcomes { columns, report, threads } =
        request.run(&mut [], 3, |statistic, column, _, note| {
            let data = column.data.into_iter().map(Array::into_owned).collect();
            let Column { index, design, former_units, .. } = column;
            let column = Column { index, data, design, former_units };
            Fit::new(statistic, column, components).inspect(|fit| note(fit))
        })?;
    let estimates =
        request.estimates(columns.iter().map(|fit| fit.as_ref().map(|fit| &fit.estimate)));
    let held = NativeHeld {
        held: Held { columns, components },
        threads,
        units: request.design.get().0.unit_count(),
    };
    Ok((held, (PyArray1::from_vec(request.statistic.py(), estimates), report)))
}

/// Fills `out` with a row of bootstrap replicates for each element, from replicate `first` on.
#[pyfunction]
fn replicate<'py>(
    request: Request<'py>,
    seed: u64,
    first: usize,
    is_only_column: bool,
    residual_order: Option<usize>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<Estimates<'py>> {
    let ((out, count), components) = (entries(&mut out)?, request.components);
    let plan = Plan { seed, first, count };
    let Outcomes { columns, report, .. } =
        request.run(out, count, |statistic, column, out, note| {
            let series = residual_order.map(|order| (column.data[0].values.clone(), order));
            let fit = Fit::new(statistic, column, components)?;
            match series {
                Some((series, order)) => {
                    replicates::of_residuals(statistic, &fit, &series, order, plan, out)?
                }
                None => replicates::of_rows(&fit, is_only_column, plan, out)?,
            }
            note(&fit);
            Ok(fit.estimate)
        })?;
    let estimates = request.estimates(columns.iter().map(Option::as_ref));
    Ok((PyArray1::from_vec(request.statistic.py(), estimates), report))
}

/// Fills `out` with the jackknife standard error within each of those replicates.
#[pyfunction]
fn replicate_errors(request: Request, seed: u64, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
    let ((out, count), components) = (entries(&mut out)?, request.components);
    request.run(out, count, |statistic, column, out, _| {
        let data = column.data.clone();
        let fit = Fit::new(statistic, column, components)?;
        replicates::standard_errors(statistic, &fit, &data, Plan { seed, first: 0, count }, out)
    })?;
    Ok(())
}

/// Fills `out` with each element's signed ratios at `null`, on shuffles of its data.
/// `firsts` numbers each column's first shuffle, so that columns have their own.
#[pyfunction]
fn shuffled_ratios(
    request: Request,
    null: f64,
    seed: u64,
    firsts: Input1<isize>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let ((out, count), firsts) = (entries(&mut out)?, firsts.as_slice()?);
    request.run(out, 15 * count, |statistic, column, out, _| {
        let plan = Plan { seed, first: firsts[column.index] as usize, count };
        shuffle::signed_ratios(statistic, &column, null, plan, out)
    })?;
    Ok(())
}
