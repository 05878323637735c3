//! The test of two long mean vectors.

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;

use super::guard::guarded;
use super::run;
use crate::kernels::numeric::parallel;
use crate::kernels::statistics::high_dimensional;

/// Fills the two rows of `out` with a pseudo-value for each pair of rows.
#[pyfunction]
pub fn high_dimensional_pseudo_values(
    x: PyReadonlyArray2<f64>,
    y: PyReadonlyArray2<f64>,
    direction: PyReadonlyArray1<f64>,
    mut out: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    guarded(|| {
        // Only an array that is contiguous and aligned has a slice, and the kernel needs both.
        let cost = x.as_slice()?.len() + y.as_slice()?.len();
        let (py, x, y) = (x.py(), x.as_array(), y.as_array());
        let (direction, out) = (direction.as_slice()?, out.as_array_mut());
        run(py, None, || {
            parallel::enter(cost, || high_dimensional::pseudo_values(x, y, direction, out))
        })
    })
}
