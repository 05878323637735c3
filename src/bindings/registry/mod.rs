//! The kernel of each class in `jelrs.stats`, with one file for each group of families.

mod basic;
mod equations;
mod models;
mod smoothed;
mod univariate;

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::callback::Callback;
use crate::kernels::statistic::{Statistic, UserFunction};

/// The kernel for a class name, or `None` if that belongs to another group.
type Found = PyResult<Option<Box<dyn Statistic>>>;

const GROUPS: &[fn(&str, &Fields) -> Found] =
    &[basic::kernel, equations::kernel, models::kernel, smoothed::kernel, univariate::kernel];

/// A statistic's attributes. Its Python class has checked them.
struct Fields<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'py> Fields<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.getattr(name)?.extract().map_err(Into::into)
    }

    /// An attribute that holds one value or a tuple of them.
    fn list<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Vec<T>> {
        self.get(name).or_else(|_| Ok(vec![self.get(name)?]))
    }

    /// An attribute that is a function from flat float arrays to one.
    fn function(&self, name: &str) -> PyResult<Arc<dyn UserFunction>> {
        Ok(Arc::new(Callback(self.0.getattr(name)?.unbind())))
    }
}

pub fn kernel(statistic: &Bound<'_, PyAny>) -> PyResult<Box<dyn Statistic>> {
    let name: PyBackedStr = statistic.getattr(intern!(statistic.py(), "_kernel"))?.extract()?;
    let found = GROUPS.iter().find_map(|group| group(&name, &Fields(statistic)).transpose());
    found
        .unwrap_or_else(|| Err(PyTypeError::new_err(format!("{name} is not a built-in statistic"))))
}
