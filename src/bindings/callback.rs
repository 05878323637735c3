//! Python functions that a kernel calls, on the calling thread: the user's, and the watcher.

pub mod exit;

use ndarray::ArrayView2;
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::kernels::error::{Error, Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Matrix};
use crate::kernels::numeric::{memory, parallel};
use crate::kernels::statistic::UserFunction;

/// It takes fresh matrices, and returns a vector or a matrix in Fortran order. The statistic's
/// Python class wraps the user's own function in one that does, and checks what that returns.
///
/// The garbage collector cannot see this reference. So where a result keeps the kernel, the wrapper
/// holds the user's function only weakly, or a cycle through the result would never be freed.
pub struct Callback(pub Py<PyAny>);

impl UserFunction for Callback {
    fn call(&self, arguments: &[ArrayView2<f64>]) -> Result<Matrix> {
        parallel::check()?;
        // `to_pyarray` panics if NumPy cannot allocate.
        memory::require_address_space(arguments.iter().map(|view| 8 * view.len()).sum());
        let outcome = Python::try_attach(|py| {
            let call = || -> PyResult<Matrix> {
                let arrays = PyTuple::new(py, arguments.iter().map(|view| view.to_pyarray(py)))?;
                let value: PyReadonlyArrayDyn<f64> =
                    exit::call(self.0.bind(py), &arrays)?.extract()?;
                let (value, rows) = (value.as_array().reversed_axes(), value.shape()[0]);
                let entries = value.to_slice().expect("the value is in Fortran order");
                Ok(linalg::from_vec(rows, entries.len() / rows, entries.into()))
            };
            call().map_err(|error| {
                // It waits in this thread's error indicator until the kernel has unwound.
                error.restore(py);
                Error::Interrupted
            })
        });
        outcome.unwrap_or_else(|| refuse(Status::Undefined, "Python is shutting down"))
    }
}

/// Runs the signal handlers and moves the progress bar. An exception from either stops the job, and
/// waits in this thread's error indicator until the workers have stopped.
pub fn watch(done: f64) -> bool {
    let is_stopped = Python::try_attach(|py| {
        let report = || {
            let report = py.import("jelrs._utils.progress")?.getattr("report")?;
            exit::call(&report, &PyTuple::new(py, [done])?)
        };
        py.check_signals().and_then(|()| report()).map_err(|error| error.restore(py)).is_err()
    });
    is_stopped.unwrap_or(false)
}
