//! A U-statistic's kernel that is a C function, which any thread may call without the GIL.

use std::ffi::{c_int, c_void};
use std::mem::transmute;

use pyo3::ffi;
use pyo3::prelude::*;

use super::unraisable::Trap;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::Vec;
use crate::kernels::statistic::Array;
use crate::kernels::statistics::u_statistic::{Batch, Kernel, Workspace};

/// The callback of `scipy.ndimage.generic_filter`: numbers, how many, the result, and user data.
type Filter = extern "C-unwind" fn(*mut f64, isize, *mut f64, *mut c_void) -> c_int;

#[derive(Clone, Copy)]
enum Function {
    One(extern "C-unwind" fn(f64) -> f64),
    Two(extern "C-unwind" fn(f64, f64) -> f64),
    Three(extern "C-unwind" fn(f64, f64, f64) -> f64),
    Four(extern "C-unwind" fn(f64, f64, f64, f64) -> f64),
    /// With the address of its user data.
    Filter(Filter, usize),
}

pub struct Compiled {
    function: Function,
    trap: Trap,
    /// Keeps the machine code and the user data alive.
    _owner: Py<PyAny>,
}

impl Compiled {
    /// From a `jelrs.stats._compiled.Native`.
    pub fn new(compiled: &Bound<PyAny>) -> PyResult<Self> {
        let (capsule, doubles) = (compiled.getattr("capsule")?, compiled.getattr("doubles")?);
        let pointer = capsule.as_ptr();
        // SAFETY: the GIL is held, and these functions set an error if this is no capsule.
        let (address, data) = unsafe {
            let address = ffi::PyCapsule_GetPointer(pointer, ffi::PyCapsule_GetName(pointer));
            (address, ffi::PyCapsule_GetContext(pointer))
        };
        if address.is_null() {
            return Err(PyErr::fetch(compiled.py()));
        }
        // SAFETY: `doubles` was read from the signature that the capsule declares. That the function
        // has this signature, and may run on several threads at once, is the user's promise.
        #[allow(clippy::missing_transmute_annotations)]
        let function = unsafe {
            match doubles.extract::<Option<usize>>()? {
                Some(1) => Function::One(transmute(address)),
                Some(2) => Function::Two(transmute(address)),
                Some(3) => Function::Three(transmute(address)),
                Some(_) => Function::Four(transmute(address)),
                None => Function::Filter(transmute(address), data.expose_provenance()),
            }
        };
        Ok(Self { function, trap: Trap::new(compiled.py())?, _owner: compiled.clone().unbind() })
    }
}

impl Kernel for Compiled {
    fn calls_python(&self) -> bool {
        false
    }

    fn batch_size(&self, _: usize) -> usize {
        1 << 10
    }

    fn evaluate(&self, arguments: &[&Array], batch: &Batch, work: &mut Workspace) -> Result<()> {
        self.trap.run(|| self.function.evaluate(arguments, batch, work))
    }
}

impl Function {
    fn evaluate(self, arguments: &[&Array], batch: &Batch, work: &mut Workspace) -> Result<()> {
        let Workspace { spare, values: out } = work;
        out.resize(batch.count, 0.0);
        for (start, places) in batch.runs() {
            let at = |slot: usize| arguments[slot].values[start[slot] as usize];
            let (firsts, out) = (&arguments[0].values[start[0] as usize..], &mut out[places]);
            match self {
                Function::One(f) => along(firsts, [], out, |a, []| f(a)),
                Function::Two(f) => along(firsts, [1].map(at), out, |a, [b]| f(a, b)),
                Function::Three(f) => along(firsts, [1, 2].map(at), out, |a, [b, c]| f(a, b, c)),
                Function::Four(f) => {
                    along(firsts, [1, 2, 3].map(at), out, |a, [b, c, d]| f(a, b, c, d));
                }
                Function::Filter(f, data) => filter(f, data, arguments, start, spare, out)?,
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn along<const K: usize>(
    firsts: &[f64],
    others: [f64; K],
    out: &mut [f64],
    call: impl Fn(f64, [f64; K]) -> f64,
) {
    out.iter_mut().zip(firsts).for_each(|(value, &first)| *value = call(first, others));
}

fn filter(
    function: Filter,
    data: usize,
    arguments: &[&Array],
    start: &[u32],
    numbers: &mut Vec<f64>,
    out: &mut [f64],
) -> Result<()> {
    numbers.clear();
    for (sample, &row) in arguments.iter().zip(start) {
        numbers.extend(sample.columns().map(|column| column[row as usize]));
    }
    // The function gets a copy, which it is free to change.
    let (count, width) = (numbers.len(), arguments[0].columns().len());
    numbers.extend_from_within(..);
    let (kept, given) = numbers.split_at_mut(count);
    let (first, data) = (arguments[0], std::ptr::with_exposed_provenance_mut(data));
    for (value, row) in out.iter_mut().zip(start[0] as usize..) {
        for (place, (given, kept)) in given.iter_mut().zip(&*kept).enumerate() {
            *given = if place < width { first.values[place * first.rows + row] } else { *kept };
        }
        *value = f64::NAN;
        if function(given.as_mut_ptr(), count as isize, value, data) != 1 {
            return refuse(
                Status::Undefined,
                "the compiled kernel failed: it must return 1 on success",
            );
        }
    }
    Ok(())
}
