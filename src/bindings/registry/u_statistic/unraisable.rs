//! Catches the exceptions of a compiled kernel.
//!
//! A C function cannot raise. So numba, ctypes and Cython hand the exception to
//! `sys.unraisablehook`, on the thread that made the call, and return a number that means nothing.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::bindings::callback::exit;
use crate::kernels::error::{Result, Status, refuse};

const NAME: &str = "unraisablehook";

thread_local! {
    /// `Some` while this thread is in a kernel, with the text of its first exception.
    static RAISED: RefCell<Option<Option<String>>> = const { RefCell::new(None) };
}

#[pyclass(frozen, module = "jelrs._core")]
struct Hook {
    previous: Py<PyAny>,
    /// Calls on several Python threads share one hook, so that they may end in any order.
    traps: AtomicUsize,
}

#[pymethods]
impl Hook {
    fn __call__(&self, event: &Bound<PyAny>) -> PyResult<()> {
        match RAISED.with_borrow(|raised| raised.as_ref().map(Option::is_some)) {
            None => {
                let py = event.py();
                exit::call(self.previous.bind(py), &PyTuple::new(py, [event])?)?;
            }
            Some(false) => {
                let text = event.getattr("exc_value").and_then(|error| error.repr());
                RAISED.set(Some(Some(text.map_or("an exception".into(), |text| text.to_string()))));
            }
            Some(true) => {}
        }
        Ok(())
    }
}

/// Keeps the hook in place while it lives. Exceptions from elsewhere go on to the one before.
pub struct Trap {
    hook: Py<Hook>,
    sys: Py<PyDict>,
}

impl Trap {
    pub fn new(py: Python<'_>) -> PyResult<Self> {
        let sys = py.import("sys")?.dict();
        let current = sys.as_any().get_item(NAME)?;
        let hook = match current.cast::<Hook>() {
            Ok(hook) => hook.clone(),
            Err(_) => Bound::new(py, Hook { previous: current.unbind(), traps: 0.into() })?,
        };
        sys.set_item(NAME, &hook)?;
        hook.get().traps.fetch_add(1, Ordering::Relaxed);
        Ok(Self { hook: hook.unbind(), sys: sys.unbind() })
    }

    /// Runs calls of the kernel, and refuses their values if one of them raised.
    pub fn run(&self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        let outer = RAISED.replace(Some(None));
        let outcome = exit::parking_at_exit(calls);
        match RAISED.replace(outer).flatten() {
            Some(error) => refuse(Status::Undefined, format!("the compiled kernel raised {error}")),
            None => outcome,
        }
    }
}

impl Drop for Trap {
    fn drop(&mut self) {
        Python::try_attach(|py| {
            let (sys, hook) = (self.sys.bind(py), self.hook.get());
            let is_last = hook.traps.fetch_sub(1, Ordering::Relaxed) == 1;
            if is_last && matches!(sys.get_item(NAME), Ok(Some(top)) if top.is(&self.hook)) {
                // If this fails the hook stays, and only passes exceptions on.
                drop(sys.set_item(NAME, &hook.previous));
            }
        });
    }
}
