//! The kernel of each class in `jelrs.stats`, with one file for each family.

mod classification;
mod diagnostics;
mod effect_sizes;
mod equations;
mod inequality;
mod losses;
mod moments;
mod projection;
mod proportions;
mod quantiles;
mod ranks;
mod regression;
mod risk;
mod survival;
mod time_series;
mod u_statistic;

use std::str::FromStr;
use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyString;
use strum::VariantNames;

use super::callback::{Callback, exit};
use crate::kernels::numeric::Vec;
use crate::kernels::shared::counts::{Counted, OfCounts};
use crate::kernels::statistic::{Statistic, UserFunction};

/// The kernel for a class name, or `None` if that belongs to another family.
type Found = PyResult<Option<Box<dyn Statistic>>>;

/// Likewise the formula of a statistic on count data.
type FoundFormula = PyResult<Option<Arc<dyn Counted>>>;

const FORMULAS: &[fn(&str, &Fields) -> FoundFormula] =
    &[proportions::formula, classification::formula];

const FAMILIES: &[fn(&str, &Fields) -> Found] = &[
    moments::kernel,
    diagnostics::kernel,
    effect_sizes::kernel,
    equations::kernel,
    inequality::kernel,
    losses::kernel,
    projection::kernel,
    quantiles::kernel,
    ranks::kernel,
    regression::kernel,
    risk::kernel,
    survival::kernel,
    time_series::kernel,
    u_statistic::kernel,
    of_counts,
];

/// A statistic's attributes. Its Python class has checked them.
struct Fields<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'py> Fields<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        exit::getattr(self.0, &PyString::new(self.0.py(), name))?.extract().map_err(Into::into)
    }

    /// An attribute that holds one value or a tuple of them.
    fn list<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Vec<T>> {
        self.get(name).or_else(|_| Ok(vec![self.get(name)?]))
    }

    /// An attribute that names one of an enum's variants.
    fn choice<T: FromStr + VariantNames>(&self, name: &str) -> PyResult<T> {
        let given: PyBackedStr = self.get(name)?;
        let message = || format!("`{name}` must be one of {:?}, not {:?}", T::VARIANTS, &*given);
        given.parse().map_err(|_| PyValueError::new_err(message()))
    }

    /// An attribute that is a function, as `Callback` needs it.
    fn function(&self, name: &str) -> PyResult<Arc<dyn UserFunction>> {
        Ok(Arc::new(Callback(self.get(name)?)))
    }
}

pub fn kernel(statistic: &Bound<'_, PyAny>) -> PyResult<Box<dyn Statistic>> {
    find(FAMILIES, statistic)
}

pub fn formula(statistic: &Bound<'_, PyAny>) -> PyResult<Arc<dyn Counted>> {
    find(FORMULAS, statistic)
}

fn of_counts(_: &str, fields: &Fields) -> Found {
    let formula = formula(fields.0)?;
    let (levels, components) = (fields.get("levels")?, fields.get("components")?);
    Ok(Some(Box::new(OfCounts { formula, levels, components })))
}

fn find<T>(
    families: &[impl Fn(&str, &Fields) -> PyResult<Option<T>>],
    statistic: &Bound<'_, PyAny>,
) -> PyResult<T> {
    let name: PyBackedStr =
        exit::getattr(statistic, &PyString::new(statistic.py(), "_kernel"))?.extract()?;
    let found = families.iter().find_map(|family| family(&name, &Fields(statistic)).transpose());
    found
        .unwrap_or_else(|| Err(PyTypeError::new_err(format!("{name} is not a built-in statistic"))))
}
