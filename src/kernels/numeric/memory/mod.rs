//! Running out of memory ends the call, and never the process.
//!
//! Rust aborts when an allocation fails, and an allocator may not unwind. So whatever grows with the
//! input is this module's `Vec`, which unwinds with a `Shortage` instead. All other allocations, the
//! small ones and those inside libraries, fall back on their thread's `reserve`.

#![allow(clippy::disallowed_types, clippy::disallowed_methods)]

#[macro_use]
mod vec;
mod reserve;

use std::collections::HashMap;
use std::hash::Hash;
use std::panic::resume_unwind;

use ndarray::Array2;

use reserve::attempt;
pub use reserve::{
    STANDING, Scope, check, has_address_space, make_room, require_address_space, room,
};
pub use vec::Vec;

/// What a call unwinds with when memory is short.
#[derive(Default)]
pub struct Shortage {
    /// The size of the failed request, if it is known.
    bytes: Option<f64>,
    /// What `require` refused, before any work on it.
    pub refused: Option<&'static str>,
}

impl Shortage {
    pub fn message(&self) -> String {
        let size = match self.bytes {
            None => return "out of memory".into(),
            Some(bytes) if bytes < 1e9 => format!("{:.1} MB", bytes / 1e6),
            Some(bytes) => format!("{:.1} GB", bytes / 1e9),
        };
        match self.refused {
            Some(what) => format!("{what} need {size} of memory, which is more than is left"),
            None => format!("out of memory: {size} more could not be allocated"),
        }
    }

    fn of(bytes: f64) -> Self {
        Self { bytes: Some(bytes), refused: None }
    }

    /// Unlike `panic!`, this prints nothing.
    #[cold]
    fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

/// Runs a fallible allocation of `count` items of this `size`, and ends the call if it fails.
fn obtain(count: usize, size: usize, allocate: &mut dyn FnMut() -> bool) {
    if !attempt(allocate) {
        Shortage::of(count as f64 * size as f64).raise();
    }
    // Another thread may have given up its reserve for itself, just before this took it.
    check();
}

/// `Array2::from_elem`, which would abort.
pub fn table(entry: f64, shape: (usize, usize)) -> Array2<f64> {
    let entries = Vec::filled(entry, shape.0 * shape.1).into_std();
    Array2::from_shape_vec(shape, entries).expect("the entries fill the shape")
}

/// Lets the map take one more entry without growing.
#[inline]
pub fn make_place<K: Eq + Hash, V>(map: &mut HashMap<K, V>) {
    if map.len() == map.capacity() {
        obtain(2 * map.len(), size_of::<(K, V)>(), &mut || map.try_reserve(1).is_ok());
    }
}

/// Ends the call, naming `what`, unless floats of this shape would fit. That saves the work that
/// would come before their allocation.
pub fn require(shape: [usize; 2], what: &'static str) {
    let mut probe = std::vec::Vec::<f64>::new();
    if !attempt(&mut || probe.try_reserve_exact(shape[0].saturating_mul(shape[1])).is_ok()) {
        let bytes = Some(8.0 * shape[0] as f64 * shape[1] as f64);
        Shortage { bytes, refused: Some(what) }.raise();
    }
    std::hint::black_box(&probe);
}
