//! The extension's functions. Each borrows its arrays, releases the GIL, calls a kernel and maps
//! its error. `python/jelrs/_core.pyi` gives their types.

mod arrays;
mod batch;
mod callback;
mod counts;
mod design;
mod guard;
mod high_dimensional;
mod likelihood;
mod prepared;
mod pseudo_values;
mod registry;
mod report;
mod resampling;

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use strum::VariantNames;

use crate::kernels::error::{Error, Result, Status};
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::parallel::{self, Threads};

create_exception!(jelrs._core, MissingValue, PyException, "The data hold NaN, and may not.");

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        MissingValue,
        batch::NativeBatch,
        counts::{NativeCounts, tabulate},
        design::{NativeDesign, number_labels},
        high_dimensional::high_dimensional_pseudo_values,
        likelihood::{bartlett, boundary, intervals, joint_ratio, signed_ratios, weights},
        prepared::NativePrepared,
        pseudo_values::{
            first_autocorrelations, from_deletions, is_constant, optimal_block_lengths,
            resample_standard_errors, residuals, spread, to_changes,
        },
        resampling::{resampled_joint_ratios, resampled_ratios, simulate_autoregression},
    };

    #[pymodule_init]
    fn initialize(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::guard::install(module.py())?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        module.add("Status", super::status_enum(module.py())?)?;
        module.add("REFIT_ROUNDING", crate::kernels::statistic::REFIT_ROUNDING)
    }
}

/// A `StrEnum` of the kernels' statuses, and of those that only the Python layer gives.
fn status_enum(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let statuses = Status::VARIANTS.iter().chain(&[
        "ok",
        "biased",
        "identical",
        "many_failures",
        "no_joint_test",
    ]);
    let names: Vec<_> = statuses.map(|status| status.to_uppercase()).collect();
    let module = [("module", "jelrs._core")].into_py_dict(py)?;
    py.import("enum")?.call_method("StrEnum", ("Status", names), Some(&module))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => PyValueError::new_err(refusal.message),
            Error::Missing => MissingValue::new_err(()),
            Error::Interrupted => Python::attach(PyErr::fetch),
        }
    }
}

fn threads(workers: Option<usize>) -> Threads {
    workers.map_or(Threads::Default, Threads::Exactly)
}

fn run<T: Send>(
    py: Python<'_>,
    workers: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    run_on(py, threads(workers), work)
}

/// Runs `work` on every item, on all threads and without the GIL.
fn map<I: Send, T: Send>(
    py: Python<'_>,
    workers: Option<usize>,
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator> + Send,
    cost_each: usize,
    work: impl Fn(I) -> T + Sync + Send,
) -> PyResult<Vec<T>> {
    run(py, workers, || parallel::try_map(items, cost_each, |item| Ok(work(item))))
}

/// Runs a kernel without the GIL, until it ends or a signal handler raises.
fn run_on<T: Send>(
    py: Python<'_>,
    threads: Threads,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    Ok(py.detach(|| parallel::run(threads, callback::watch, work))?)
}
