//! The extension module `jelrs._core`.

mod bindings;
mod kernels;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    bindings::register(module)
}
