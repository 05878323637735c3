//! The kernel of each class in `jelrs.stats`.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::kernels::statistics::{Statistic, dependence, diagnostics, means, moments, time_series};

/// A statistic's fields. Its Python class has checked them.
struct Fields<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'py> Fields<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.getattr(name)?.extract().map_err(Into::into)
    }

    /// A field that holds one value or a tuple of them.
    fn list<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Vec<T>> {
        self.get(name).or_else(|_| Ok(vec![self.get(name)?]))
    }
}

pub fn kernel(statistic: &Bound<'_, PyAny>) -> PyResult<Box<dyn Statistic>> {
    let name: PyBackedStr = statistic.getattr(intern!(statistic.py(), "_kernel"))?.extract()?;
    let fields = Fields(statistic);
    Ok(match &*name {
        "Mean" | "MeanDifference" => Box::new(means::Means),
        "Variance" => Box::new(moments::Variance { ddof: fields.get("ddof")? }),
        "Std" => Box::new(moments::Std(moments::Variance { ddof: fields.get("ddof")? })),
        "Skewness" => Box::new(moments::Skewness),
        "Kurtosis" => Box::new(moments::Kurtosis),
        "Covariance" => Box::new(dependence::Covariance { ddof: fields.get("ddof")? }),
        "Pearson" => Box::new(dependence::Pearson),
        "AUC" => Box::new(diagnostics::Auc),
        "Autocorrelation" => {
            Box::new(time_series::Lagged::Autocorrelation { lags: fields.list("lag")? })
        }
        "Autoregression" => {
            Box::new(time_series::Lagged::Autoregression { order: fields.get("order")? })
        }
        other => return Err(PyTypeError::new_err(format!("{other} is not a built-in statistic"))),
    })
}
