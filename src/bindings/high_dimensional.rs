//! The test of two long mean vectors.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::run;
use crate::kernels::numeric::parallel;
use crate::kernels::statistics::high_dimensional::{self, Matrix};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(high_dimensional_pseudo_values, module)?)
}

fn matrix<'a>(name: &'static str, array: &'a PyReadonlyArray2<f64>) -> PyResult<Matrix<'a>> {
    let (values, rows) = (array.as_slice()?, array.shape()[0]);
    Ok(Matrix { name, values, rows, is_row_major: !array.is_fortran_contiguous() })
}

/// Fills the two rows of `out` with a pseudo-value for each pair of rows.
#[pyfunction]
fn high_dimensional_pseudo_values(
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray2<f64>,
    direction: PyReadonlyArray1<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (py, x, y) = (x.py(), matrix("x", &x)?, matrix("y", &y)?);
    let (direction, out) = (direction.as_slice()?, out.as_slice_mut()?);
    run(py, None, || {
        let cost = x.values.len() + y.values.len();
        parallel::enter(cost, || high_dimensional::pseudo_values(x, y, direction, out))
    })
}
