//! An array that is borrowed for reading.

use std::ops::Deref;

use numpy::ndarray::Dimension;
use numpy::{Element, Ix1, Ix2, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// It is copied only if misaligned, as arrays unpickled from Dask's network buffers can be.
pub struct Input<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

pub type Input1<'py, T> = Input<'py, T, Ix1>;
pub type Input2<'py, T> = Input<'py, T, Ix2>;

impl<'py, T: Element + 'py, D: Dimension + 'py> FromPyObject<'_, 'py> for Input<'py, T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray<T, D> = object.extract()?;
        Ok(Self(if array.is_aligned() {
            array
        } else {
            object.call_method1("copy", ("K",))?.extract()?
        }))
    }
}

impl<'py, T: Element, D: Dimension> Deref for Input<'py, T, D> {
    type Target = PyReadonlyArray<'py, T, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
