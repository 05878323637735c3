//! A built-in statistic on its data: the estimate, the pseudo-values and the replicates.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArrayDyn, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::design::NativeDesign;
use super::{entries, registry, run};
use crate::kernels::batch::{Batch, Column, Outcome, Source};
use crate::kernels::error::{Refusal, Result};
use crate::kernels::pseudo_values::{self, Census};
use crate::kernels::resampling::replicates::{self, Plan};
use crate::kernels::statistics::Statistic;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(estimate, module)?)?;
    module.add_function(wrap_pyfunction!(tabulate, module)?)?;
    module.add_function(wrap_pyfunction!(replicate, module)?)?;
    module.add_function(wrap_pyfunction!(replicate_errors, module)?)
}

/// The fields of `jelrs._builtin.Request`.
#[derive(FromPyObject)]
struct Request<'py>(
    Bound<'py, PyAny>,
    Vec<PyReadonlyArrayDyn<'py, f64>>,
    Bound<'py, NativeDesign>,
    usize,
    bool,
    Option<usize>,
);

/// A refused element: its index, status, message, and the unit whose deletion caused it.
type Fault = (usize, &'static str, String, Option<usize>);

/// What the kernels have to say beside the numbers.
#[derive(Default, IntoPyObject)]
struct Report(
    /// Elements that have no numbers.
    Vec<Fault>,
    /// Elements whose pseudo-values are all equal.
    Vec<Fault>,
    /// (element, unit, T(-unit)) where the pseudo-value does not determine it.
    Vec<(usize, usize, f64)>,
    /// (column, rows of each sample, the units that remain, those of them with weight) where rows were
    /// lost. The last two have a byte for each unit.
    Vec<(usize, Vec<usize>, Vec<u8>, Vec<u8>)>,
);

fn fault(element: usize, refusal: &Refusal) -> Fault {
    (element, refusal.status, refusal.message.clone(), refusal.unit)
}

impl Request<'_> {
    /// Runs `work` on each column and its rows of `out`, and reports what it refuses.
    fn run<T: Send>(
        &self,
        out: &mut [f64],
        elements: usize,
        cost_per_row: usize,
        work: impl Fn(&dyn Statistic, Column, &mut [f64]) -> Result<T> + Sync + Send,
    ) -> PyResult<(Vec<Option<T>>, Report)> {
        let Self(statistic, arrays, design, components, omit, workers) = self;
        let py = statistic.py();
        let kernel = registry::kernel(statistic)?;
        let names: Vec<String> = statistic.getattr(pyo3::intern!(py, "_arguments"))?.extract()?;
        let batch = Batch {
            statistic: kernel.as_ref(),
            sources: arrays.iter().zip(names).map(source).collect(),
            design: &design.get().0,
            columns: elements / components,
            components: *components,
            omit: *omit,
            accepts_infinity: statistic.getattr(pyo3::intern!(py, "_ranks_only"))?.extract()?,
        };
        let units = batch.design.unit_count();
        let cost = cost_per_row
            .saturating_mul(batch.design.row_count() * batch.components)
            .saturating_add(300);
        let outcomes: Vec<Outcome<_>> = run(py, *workers, || {
            batch.map(out, cost, |column, out| {
                let census = Census::of(&column, units);
                Ok((work(batch.statistic, column, out)?, census))
            })
        })?;
        let mut report = Report::default();
        let sort = |(column, outcome): (usize, Outcome<(T, Option<Box<Census>>)>)| match outcome {
            Ok((value, census)) => {
                let bytes = |flags: Vec<bool>| flags.into_iter().map(u8::from).collect();
                report.3.extend(census.map(|c| (column, c.sizes, bytes(c.present), bytes(c.live))));
                Some(value)
            }
            Err(refusal) => {
                report.0.extend(
                    (0..*components).map(|index| fault(column * components + index, &refusal)),
                );
                None
            }
        };
        Ok((outcomes.into_iter().enumerate().map(sort).collect(), report))
    }
}

fn source<'a>((array, name): (&'a PyReadonlyArrayDyn<f64>, String)) -> Source<'a> {
    let view = array.as_array();
    Source {
        name,
        shape: view.shape().to_vec(),
        strides: view.strides().iter().map(|&stride| stride.max(0) as usize).collect(),
        memory: view.to_slice_memory_order().expect("the gate makes arrays contiguous"),
    }
}

/// Fills the one column of `out` with each element's estimate.
#[pyfunction]
fn estimate(request: Request, mut out: PyReadwriteArray2<f64>) -> PyResult<Report> {
    let elements = out.shape()[0];
    let (_, report) =
        request.run(entries(&mut out)?.0, elements, 2, |statistic, column, out| {
            let fitted = statistic.prepare(column.data, &column.design)?;
            out.copy_from_slice(&pseudo_values::estimate(
                fitted.as_ref(),
                &column.design,
                out.len(),
            )?);
            Ok(())
        })?;
    Ok(report)
}

/// Fills `out` with a row of pseudo-values for each element.
/// Returns the elements' estimates, origins and noise as three rows.
#[pyfunction]
fn tabulate<'py>(
    request: Request<'py>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, Report)> {
    let (elements, components) = (out.shape()[0], request.3);
    let (columns, mut report) =
        request.run(entries(&mut out)?.0, elements, 3, |statistic, column, out| {
            pseudo_values::tabulate(statistic, column, components, out)
        })?;
    let mut numbers = Array2::from_elem((3, elements), f64::NAN);
    for (column, found) in columns.into_iter().enumerate() {
        for (index, element) in (column * components..).zip(found.into_iter().flatten()) {
            for (row, number) in
                [element.estimate, element.origin, element.noise].into_iter().enumerate()
            {
                numbers[(row, index)] = number;
            }
            report.1.extend(element.flat.map(|refusal| fault(index, &refusal)));
            report.2.extend(element.exact.into_iter().map(|(unit, value)| (index, unit, value)));
        }
    }
    Ok((numbers.into_pyarray(request.0.py()), report))
}

/// Fills `out` with a row of bootstrap replicates for each element, and returns the estimates.
#[pyfunction]
fn replicate<'py>(
    request: Request<'py>,
    seed: u64,
    residual_order: Option<usize>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<(Bound<'py, numpy::PyArray1<f64>>, Report)> {
    let elements = out.shape()[0];
    let (out, count) = entries(&mut out)?;
    let plan = Plan { seed, count, residual_order };
    let (columns, report) = request.run(out, elements, count, |statistic, column, out| {
        replicates::estimates(statistic, column, plan, out)
    })?;
    let estimates =
        columns.into_iter().flat_map(|found| found.unwrap_or_else(|| vec![f64::NAN; request.3]));
    Ok((numpy::PyArray1::from_iter(request.0.py(), estimates), report))
}

/// Fills `out` with the jackknife standard error within each of those replicates.
#[pyfunction]
fn replicate_errors(request: Request, seed: u64, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
    let elements = out.shape()[0];
    let (out, count) = entries(&mut out)?;
    let plan = Plan { seed, count, residual_order: None };
    let work = |statistic: &dyn Statistic, column: Column, out: &mut [f64]| {
        replicates::standard_errors(statistic, column, plan, out)
    };
    request.run(out, elements, count, work).map(drop)
}
