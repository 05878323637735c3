//! What keeps a shortage of memory, a panic or a fork from ending or hanging the process.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError};
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::arrays::{Input2, stack};
use super::report::Report;
use crate::kernels::numeric::memory::{self, Scope, Shortage};
use crate::kernels::numeric::threads::{self, NoThread};
use crate::kernels::numeric::{Vec, release_spares_if_short};

/// Wraps the body of every entry point that allocates, and turns a shortage into its exception.
pub fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    let scoped = || {
        let _scope = Scope::begin().enter();
        work()
    };
    // An unwinding leaves nothing half made: results are only kept once they are whole.
    let outcome = catch_unwind(AssertUnwindSafe(scoped));
    release_spares_if_short();
    outcome.unwrap_or_else(|payload| Err(Python::attach(|py| exception(py, payload))))
}

fn exception(py: Python<'_>, payload: Box<dyn Any + Send>) -> PyErr {
    if let Some(waiting) = PyErr::take(py) {
        // The user's function had raised already.
        waiting
    } else if let Some(shortage) = payload.downcast_ref() {
        out_of_memory(py, shortage)
    } else if let Some(NoThread(cause)) = payload.downcast_ref() {
        PyRuntimeError::new_err(format!(
            "a thread cannot be started ({cause}): lower `workers`, or raise the process's limit on threads or memory"
        ))
    } else if payload.downcast_ref() == Some(&"PyObject pointer is null") {
        // PyO3's constructors panic if Python cannot allocate.
        PyMemoryError::new_err(Shortage::default().message())
    } else {
        resume_unwind(payload)
    }
}

fn out_of_memory(py: Python<'_>, shortage: &Shortage) -> PyErr {
    if shortage.refused.is_none() {
        return PyMemoryError::new_err(shortage.message());
    }
    let module = py.import("jelrs._utils.memory");
    let error = module.and_then(|module| module.call_method1("TooLarge", (shortage.message(),)));
    error.map_or_else(|error| error, PyErr::from_value)
}

/// Runs once, at import.
pub fn install(py: Python<'_>) -> PyResult<()> {
    // PyO3 catches a panic at every entry point, but `except Exception` would miss its class. Each
    // extension has a class of its own, so this changes no other's.
    py.get_type::<PanicException>().setattr("__bases__", (py.get_type::<PyRuntimeError>(),))?;

    // The libraries fill their global cells at first use, and let other threads run meanwhile. If one
    // of those forked, the child would wait for the cell forever. So they are all used here.
    threads::prepare_for_forks();
    py.detach(|| Python::attach(|_| ()));
    guarded(|| {
        stack(py, &[[0.0]]).extract::<Input2<f64>>()?;
        Report::default().with_numbers(py, Vec::new()).map(drop)
    })
}

/// From any sequence. Arguments are extracted before the entry point's own guard is in place.
impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for Vec<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("a string is not a sequence of items"));
        }
        guarded(|| {
            // Not `collect`, which would ask Python for the length through one more global cell.
            let mut items = Vec::new();
            for item in object.try_iter()? {
                items.push(item?.extract().map_err(Into::into)?);
            }
            Ok(items)
        })
    }
}

/// A list, or `bytes` for bytes.
impl<'py, T: IntoPyObject<'py>> IntoPyObject<'py> for Vec<T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        // PyO3 panics if Python cannot allocate. An item takes no more than this there.
        let bytes = self.len() * if size_of::<T>() == 1 { 1 } else { 8 * size_of::<T>() };
        guarded(|| {
            memory::require_address_space(bytes);
            self.into_std().into_pyobject(py)
        })
    }
}
