//! Calls into Python that a daemon thread may be in when the interpreter exits.
//!
//! Before Python 3.14 such a thread is ended by `pthread_exit`, whose unwinding would run our
//! destructors without the GIL and then abort the process. Here it waits for the process to end
//! instead, as it does from 3.14 on. PyO3 does the same, but only where it takes the GIL itself.

use std::hint::black_box;
use std::mem::{forget, transmute};
use std::thread;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

type Declared = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
type Unwinding = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;

/// Runs `work`, and parks the thread if Python ends it there. Its C functions must be "C-unwind".
pub fn parking_at_exit<T>(work: impl FnOnce() -> T) -> T {
    struct Park;
    impl Drop for Park {
        fn drop(&mut self) {
            while !thread::panicking() {
                thread::park();
            }
        }
    }
    let guard = Park;
    let outcome = work();
    forget(guard);
    outcome
}

pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: this takes any object and a tuple, and returns a new reference.
    unsafe { apply(ffi::PyObject_CallObject, function, arguments) }
}

/// For an attribute that may be a property.
pub fn getattr<'py>(
    object: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: this takes any object and a string, and returns a new reference.
    unsafe { apply(ffi::PyObject_GetAttr, object, name) }
}

/// `function` must accept these objects, and return a new reference or set an error.
unsafe fn apply<'py>(
    function: Declared,
    first: &Bound<'py, PyAny>,
    second: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the two ABIs differ only in whether unwinding is allowed. `black_box` keeps the
    // compiler from seeing PyO3's declaration, which forbids it.
    unsafe {
        let function = black_box(transmute::<Declared, Unwinding>(function));
        let value = parking_at_exit(|| function(first.as_ptr(), second.as_ptr()));
        Bound::from_owned_ptr_or_err(first.py(), value)
    }
}
