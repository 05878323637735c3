//! NumPy arrays on their way into and out of the kernels.

use std::ops::Deref;

use ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, Ix1, Ix2, PyArray1, PyArray2, PyReadonlyArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::kernels::numeric::{Vec, memory};

/// An array borrowed for reading. It is copied only if it is misaligned, as arrays that are
/// unpickled from Dask's network buffers can be.
pub struct Input<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

pub type Output1<'py, T> = Bound<'py, PyArray1<T>>;
pub type Output2<'py> = Bound<'py, PyArray2<f64>>;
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

/// Each row as a slice, for the hot loops.
pub fn rows<'a>(array: &'a Input2<f64>) -> Vec<&'a [f64]> {
    let rows = array.as_array().into_outer_iter();
    rows.map(|row| row.to_slice().expect("the rows are contiguous")).collect()
}

/// One row for each of the `K` numbers that every item has.
pub fn stack<'py, const K: usize>(py: Python<'py>, items: &[[f64; K]]) -> Output2<'py> {
    let mut table = memory::table(0.0, (K, items.len()));
    table.indexed_iter_mut().for_each(|((k, item), entry)| *entry = items[item][k]);
    table.into_pyarray(py)
}

impl<T: Element> IntoPyArray for Vec<T> {
    type Item = T;
    type Dim = Ix1;

    fn into_pyarray(self, py: Python<'_>) -> Output1<'_, T> {
        self.into_std().into_pyarray(py)
    }
}
