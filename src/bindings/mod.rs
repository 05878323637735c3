//! The extension's functions. Each borrows its arrays, releases the GIL, calls a kernel and maps
//! its error. `python/jelrs/_core.pyi` gives their types.

mod callback;
mod design;
mod held;
mod high_dimensional;
mod input;
mod likelihood;
mod problem;
mod registry;
mod report;
mod resampling;
mod table;

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

use super::kernels::error::{Error, Result};
use super::kernels::numeric::parallel::{self, Threads};

create_exception!(jelrs._core, MissingValue, PyException, "The data hold NaN, and may not.");

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MissingValue", module.py().get_type::<MissingValue>())?;
    design::register(module)?;
    module.add_class::<held::NativeHeld>()?;
    high_dimensional::register(module)?;
    likelihood::register(module)?;
    problem::register(module)?;
    resampling::register(module)?;
    table::register(module)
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

/// Runs a kernel without the GIL, until it ends or a signal handler raises.
fn run_on<T: Send>(
    py: Python<'_>,
    threads: Threads,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    Ok(py.detach(|| parallel::run(threads, watch, work))?)
}

/// Runs the signal handlers and moves the progress bar. An exception from either stops the job, and
/// waits in this thread's error indicator until the workers have stopped.
fn watch(done: f64) -> bool {
    Python::attach(|py| {
        let report = || py.import("jelrs._progress")?.call_method1("report", (done,));
        py.check_signals().and_then(|()| report()).map_err(|error| error.restore(py)).is_err()
    })
}

fn require_row_major(is_row_major: bool) -> PyResult<()> {
    is_row_major.then_some(()).ok_or_else(|| PyValueError::new_err("the table must be in C order"))
}

/// The rows of a table.
fn rows<'a>(table: &'a PyReadonlyArray2<f64>) -> PyResult<Vec<&'a [f64]>> {
    require_row_major(table.is_c_contiguous())?;
    Ok(table.as_slice()?.chunks(table.shape()[1].max(1)).collect())
}

/// The entries of a table that is to be filled, and the length of a row.
fn entries<'a>(table: &'a mut PyReadwriteArray2<f64>) -> PyResult<(&'a mut [f64], usize)> {
    require_row_major(table.is_c_contiguous())?;
    let length = table.shape()[1].max(1);
    Ok((table.as_slice_mut()?, length))
}

/// One row for each of the `K` numbers that every item has.
fn stack<'py, const K: usize>(py: Python<'py>, items: &[[f64; K]]) -> Bound<'py, PyArray2<f64>> {
    Array2::from_shape_fn((K, items.len()), |(k, item)| items[item][k]).into_pyarray(py)
}
