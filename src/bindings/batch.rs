//! A built-in statistic on its data: the estimate, the pseudo-values and the replicates.

use std::sync::{Arc, Mutex, PoisonError};

use ndarray::{Array2, ArrayViewMut2};
use numpy::{IxDyn, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Input, Input1};
use super::design::NativeDesign;
use super::guard::guarded;
use super::prepared::NativePrepared;
use super::report::Report;
use super::{registry, run_on, threads};
use crate::kernels::design::Design;
use crate::kernels::engine::argument::{Argument, Role};
use crate::kernels::engine::batch::{Batch, Column};
use crate::kernels::engine::fit::Fit;
use crate::kernels::engine::prepared::Prepared;
use crate::kernels::engine::replicates::{self, Resamples};
use crate::kernels::engine::variation::ConstantSample;
use crate::kernels::engine::{pseudo_values, shuffle};
use crate::kernels::error::Result;
use crate::kernels::numeric::parallel::Threads;
use crate::kernels::numeric::{Vec, memory};
use crate::kernels::statistic::{Array, Statistic};

/// Every output has a row for each element.
#[pyclass(frozen, name = "Batch", module = "jelrs._core")]
pub struct NativeBatch {
    statistic: Box<dyn Statistic>,
    arrays: Vec<Py<PyAny>>,
    roles: Vec<Role>,
    design: Arc<Design>,
    columns: usize,
    components: usize,
    omit: bool,
    threads: Threads,
}

impl NativeBatch {
    /// Runs `work` on each column and its rows of `out`. `work` hands the column's fit to its last
    /// argument once it is done with it, for the report. A refused column's answer is `None`.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        out: ArrayViewMut2<f64>,
        cost_per_row: usize,
        work: impl Fn(Column, ArrayViewMut2<f64>, &mut dyn FnMut(&Fit)) -> Result<T> + Sync + Send,
    ) -> PyResult<(Vec<Option<T>>, Report)> {
        let arrays: Vec<Input<f64, IxDyn>> =
            self.arrays.iter().map(|array| array.extract(py)).collect::<PyResult<_>>()?;
        let views: Vec<_> = arrays.iter().map(|array| array.as_array()).collect();
        let batch = Batch {
            statistic: self.statistic.as_ref(),
            arguments: self.roles.iter().zip(&views).map(|(r, v)| Argument::new(r, v)).collect(),
            design: &self.design,
            components: self.components,
            omit: self.omit,
        };
        // A wide matrix may be slow however few its rows, and only work on the pool can be stopped.
        let matrices = self.roles.iter().zip(&views).filter(|(role, _)| role.is_matrix);
        let cost =
            cost_per_row.saturating_mul(self.design.row_count() * self.components).saturating_add(
                matrices.map(|(_, view)| view.len()).sum::<usize>() / self.columns.max(1),
            );
        // A kernel may refuse such a column for another cause, so these are kept apart from its outcome.
        let constants = Mutex::new(Vec::new());
        let outcomes = run_on(py, self.threads, || {
            batch.map(out, cost.saturating_add(self.statistic.tags().fixed_cost), |column, out| {
                if let Some(found) = ConstantSample::find(&column.data, &column.design) {
                    let mut constants = constants.lock().unwrap_or_else(PoisonError::into_inner);
                    constants.push((column.index, found));
                }
                let mut noted = None;
                let mut note = |fit: &Fit| {
                    let mut info = fit.fitted.info(&fit.design);
                    let weights = fit.remaining_cluster_weights(&self.design);
                    info.extras.extend(weights.map(|weights| ("cluster_weights", weights)));
                    let sizes = fit.sample_sizes(&self.design);
                    noted = (sizes.is_some() || !info.is_empty()).then(|| Box::new((info, sizes)));
                };
                Ok((work(column, out, &mut note)?, noted))
            })
        })?;
        let mut report = Report::new(self.columns, self.components);
        for (column, found) in constants.into_inner().unwrap_or_else(PoisonError::into_inner) {
            report.add_constant_sample(column, found);
        }
        let record = |(column, outcome)| match outcome {
            Ok((found, noted)) => {
                if let Some((info, sizes)) = Option::map(noted, |noted: Box<_>| *noted) {
                    report.add_fit(column, info, sizes);
                }
                Some(found)
            }
            Err(refusal) => {
                report.refuse_column(column, &refusal);
                None
            }
        };
        Ok((outcomes.into_iter().enumerate().map(record).collect(), report))
    }

    fn fit<'a>(&self, column: Column<'a>) -> Result<Fit<'a>> {
        Fit::new(self.statistic.as_ref(), column, self.components)
    }

    fn no_output(&self) -> Array2<f64> {
        memory::table(0.0, (self.columns * self.components, 0))
    }
}

#[pymethods]
impl NativeBatch {
    /// `arrays` have their rows along the first axis. Each of `roles` has the fields of a `Role`.
    /// `shape` counts the columns and the components.
    #[new]
    fn new(
        statistic: &Bound<'_, PyAny>,
        arrays: Vec<Py<PyAny>>,
        roles: Vec<(String, bool, bool, bool)>,
        design: &NativeDesign,
        shape: (usize, usize),
        omit: bool,
        workers: Option<usize>,
    ) -> PyResult<Self> {
        guarded(|| {
            let (statistic, (columns, components)) = (registry::kernel(statistic)?, shape);
            let role = |(name, is_matrix, keeps_nan, accepts_infinity)| Role {
                name,
                is_matrix,
                keeps_nan,
                accepts_infinity,
            };
            Ok(Self {
                threads: if statistic.tags().calls_python {
                    Threads::Caller
                } else {
                    threads(workers)
                },
                statistic,
                arrays,
                roles: roles.into_iter().map(role).collect(),
                design: design.0.clone(),
                columns,
                components,
                omit,
            })
        })
    }

    fn estimate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let (estimates, report) =
                self.run(py, self.no_output().view_mut(), 2, |column, _, note| {
                    self.fit(column).inspect(|fit| note(fit)).map(|fit| fit.estimate)
                })?;
            report.with_estimates(py, estimates.iter().map(Option::as_ref))
        })
    }

    fn pseudo_values<'py>(
        &self,
        mut out: PyReadwriteArray2<'py, f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let py = out.py();
            let (columns, report) = self.run(py, out.as_array_mut(), 3, |column, out, note| {
                let fit = self.fit(column)?;
                pseudo_values::of_fit(&fit, fit.fitted.as_ref(), &fit.estimate, out)
                    .inspect(|_| note(&fit))
            })?;
            let numbered = |(column, found): (usize, Option<Vec<_>>)| {
                (column * self.components..).zip(found.into_iter().flatten())
            };
            report.with_elements(py, columns.into_iter().enumerate().flat_map(numbered))
        })
    }

    /// Fits the statistic to its own copy of the data, for later calls: on its equation if
    /// `is_equation`, and otherwise on the pseudo-values of its grid.
    fn prepare<'py>(
        &self,
        py: Python<'py>,
        is_equation: bool,
    ) -> PyResult<(NativePrepared, Bound<'py, PyDict>)> {
        guarded(|| {
            let (columns, report) =
                self.run(py, self.no_output().view_mut(), 3, |column, _, note| {
                    let Column { index, data, design, former_units } = column;
                    let data = data.into_iter().map(Array::into_owned).collect();
                    self.fit(Column { index, data, design, former_units }).inspect(|fit| note(fit))
                })?;
            let estimates = columns.iter().map(|fit| fit.as_ref().map(|fit| &fit.estimate));
            let report = report.with_estimates(py, estimates)?;
            let prepared = NativePrepared {
                fits: Prepared { columns, components: self.components },
                is_equation,
                threads: self.threads,
                units: self.design.unit_count(),
            };
            Ok((prepared, report))
        })
    }

    /// Fills `out` with bootstrap replicates, from number `first` on.
    fn replicates<'py>(
        &self,
        seed: u64,
        first: usize,
        is_only_column: bool,
        residual_order: Option<usize>,
        mut out: PyReadwriteArray2<'py, f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let (py, out, resamples) = (out.py(), out.as_array_mut(), Resamples { seed, first });
            let count = out.ncols();
            let (estimates, report) = self.run(py, out, count, |column, out, note| {
                let series = residual_order.map(|order| (column.data[0].clone().values, order));
                let (statistic, fit) = (self.statistic.as_ref(), self.fit(column)?);
                match series {
                    Some((series, order)) => {
                        replicates::of_residuals(statistic, &fit, &series, order, resamples, out)?
                    }
                    None => replicates::of_rows(&fit, is_only_column, resamples, out)?,
                }
                note(&fit);
                Ok(fit.estimate)
            })?;
            report.with_estimates(py, estimates.iter().map(Option::as_ref))
        })
    }

    /// Fills `out` with the jackknife standard error within each of those replicates.
    fn replicate_errors(&self, seed: u64, mut out: PyReadwriteArray2<f64>) -> PyResult<()> {
        guarded(|| {
            let (py, out, resamples) = (out.py(), out.as_array_mut(), Resamples { seed, first: 0 });
            let count = out.ncols();
            self.run(py, out, count, |column, out, _| {
                let (data, fit) = (column.data.clone(), self.fit(column)?);
                replicates::standard_errors(self.statistic.as_ref(), &fit, &data, resamples, out)
            })
            .map(drop)
        })
    }

    /// Fills `out` with the signed ratios at `null`, on shuffles of the data.
    /// `firsts` numbers each column's first shuffle, so that no two columns share one.
    fn shuffled_ratios<'py>(
        &self,
        null: f64,
        seed: u64,
        firsts: Input1<isize>,
        mut out: PyReadwriteArray2<'py, f64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        guarded(|| {
            let (py, out, firsts) = (out.py(), out.as_array_mut(), firsts.as_array());
            let count = out.ncols();
            let (_, report) = self.run(py, out, 15 * count, |column, out, _| {
                let resamples = Resamples { seed, first: firsts[column.index] as usize };
                shuffle::signed_ratios(self.statistic.as_ref(), &column, null, resamples, out)
            })?;
            report.with_estimates(py, [].into_iter())
        })
    }
}
