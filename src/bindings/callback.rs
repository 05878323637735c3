//! A Python function that a kernel calls, on the calling thread.

use ndarray::ArrayView2;
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::kernels::error::{Error, Result};
use crate::kernels::numeric::linalg::Matrix;
use crate::kernels::numeric::parallel;
use crate::kernels::statistic::UserFunction;

/// It takes fresh matrices, and returns a vector or a matrix in Fortran order. The statistic's
/// Python class wraps the user's own function in one that does, and checks what that returns.
pub struct Callback(pub Py<PyAny>);

impl UserFunction for Callback {
    fn call(&self, arguments: &[ArrayView2<f64>]) -> Result<Matrix> {
        parallel::check()?;
        Python::attach(|py| {
            let call = || -> PyResult<Matrix> {
                let arrays = PyTuple::new(py, arguments.iter().map(|view| view.to_pyarray(py)))?;
                let value: PyReadonlyArrayDyn<f64> = self.0.bind(py).call1(arrays)?.extract()?;
                let (value, rows) = (value.as_array().reversed_axes(), value.shape()[0]);
                let entries = value.to_slice().expect("the value is in Fortran order");
                Ok(Matrix::from_vec(rows, entries.len() / rows, entries.to_vec()))
            };
            call().map_err(|error| {
                // It waits in this thread's error indicator until the kernel has unwound.
                error.restore(py);
                Error::Interrupted
            })
        })
    }
}
