//! A Python function that a kernel calls, on the calling thread.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::kernels::error::{Error, Result};
use crate::kernels::numeric::parallel;
use crate::kernels::statistic::UserFunction;

/// It takes fresh 1-D float arrays and returns one. The statistic's Python class wraps the user's
/// own function in one that does, and checks what that returns.
pub struct Callback(pub Py<PyAny>);

impl UserFunction for Callback {
    fn call(&self, arguments: &[&[f64]]) -> Result<Vec<f64>> {
        parallel::check()?;
        Python::attach(|py| {
            let call = || -> PyResult<Vec<f64>> {
                let arrays = PyTuple::new(
                    py,
                    arguments.iter().map(|values| PyArray1::from_slice(py, values)),
                )?;
                Ok(self.0.bind(py).call1(arrays)?.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
            };
            call().map_err(|error| {
                // It waits in this thread's error indicator until the kernel has unwound.
                error.restore(py);
                Error::Interrupted
            })
        })
    }
}
