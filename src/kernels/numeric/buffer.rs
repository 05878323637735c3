//! Vectors whose memory is kept from one call to the next.
//!
//! The allocator hands a large block back to the system once it is freed, so the next call pays a
//! page fault for every 4 kB of it. For a sort of a million values that is a third of the time.

use std::any::Any;
use std::collections::VecDeque;
use std::mem::take;
use std::ops::{Deref, DerefMut, RangeInclusive};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Zeroable;

use super::Vec;
use super::linalg::{self, Matrix};
use super::memory;

/// In bytes. The allocator reuses smaller blocks itself, and larger ones are too much to hold on to.
const KEPT_SIZES: RangeInclusive<usize> = 128 << 10..=32 << 20;
const MOST_BYTES: usize = 96 << 20;

/// Each spare vector and its size in bytes, oldest first. No thread ever waits for this lock,
/// because in a forked child the thread that held it no longer exists.
static SPARE: Mutex<VecDeque<(usize, Box<dyn Any + Send>)>> = Mutex::new(VecDeque::new());
static HAS_GROWN: AtomicBool = AtomicBool::new(false);

pub trait Item: Copy + Send + 'static {}
impl<T: Copy + Send + 'static> Item for T {}

/// A `Vec` that takes its memory from the spare ones, and returns it to them when dropped.
#[derive(Clone, Default)]
pub struct Buffer<T: Item>(Vec<T>);

impl<T: Item + Zeroable> Buffer<T> {
    /// Holds arbitrary values, all of which the caller must overwrite.
    pub fn stale(length: usize) -> Self {
        let Some(mut spare) = take_spare(length) else { return Self(Vec::zeros(length)) };
        spare.resize(length, T::zeroed());
        Self(spare)
    }

    pub fn zeros(length: usize) -> Self {
        let Some(mut spare) = take_spare(length) else { return Self(Vec::zeros(length)) };
        spare.clear();
        spare.resize(length, T::zeroed());
        Self(spare)
    }
}

impl<T: Item> Buffer<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        let mut values = take_spare(capacity).unwrap_or_else(|| Vec::with_capacity(capacity));
        values.clear();
        Self(values)
    }
}

/// The latest spare vector that holds this many items without wasting much room.
fn take_spare<T: Item>(length: usize) -> Option<Vec<T>> {
    let needed = Some(length * size_of::<T>()).filter(|bytes| KEPT_SIZES.contains(bytes))?;
    let mut spare = SPARE.try_lock().ok()?;
    let fits = |bytes: &usize| (needed..needed + needed / 4).contains(bytes);
    let index = spare.iter().rposition(|(bytes, values)| fits(bytes) && values.is::<Vec<T>>())?;
    spare.remove(index)?.1.downcast().ok().map(|values| *values)
}

/// Gives all spare memory back, as the allocator asks before it fails.
pub fn release_spares() {
    if let Ok(mut spare) = SPARE.try_lock() {
        spare.clear();
    }
}

/// After a call. NumPy cannot ask for the spare memory, so none is kept if little else is left.
pub fn release_spares_if_short() {
    if HAS_GROWN.load(Ordering::Relaxed) {
        HAS_GROWN.store(false, Ordering::Relaxed);
        if !memory::has_address_space(4 * MOST_BYTES) {
            release_spares();
        }
    }
}

impl<T: Item> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = self.0.capacity() * size_of::<T>();
        if KEPT_SIZES.contains(&bytes)
            && let Ok(mut spare) = SPARE.try_lock()
        {
            spare.push_back((bytes, Box::new(take(&mut self.0))));
            HAS_GROWN.store(true, Ordering::Relaxed);
            let mut total: usize = spare.iter().map(|(bytes, _)| bytes).sum();
            while total > MOST_BYTES {
                total -= spare.pop_front().map_or(total, |(bytes, _)| bytes);
            }
        }
    }
}

impl<T: Item> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let mut buffer = Self::with_capacity(items.size_hint().0);
        buffer.0.extend(items);
        buffer
    }
}

impl<'a, T: Item> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<T: Item> Deref for Buffer<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T: Item> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

/// A `Buffer` in the shape of a matrix.
pub struct MatrixBuffer(pub Matrix);

impl MatrixBuffer {
    pub fn stale((rows, columns): (usize, usize)) -> Self {
        Self(linalg::from_vec(rows, columns, take(&mut *Buffer::stale(rows * columns))))
    }
}

impl Drop for MatrixBuffer {
    fn drop(&mut self) {
        drop(Buffer(linalg::into_entries(take(&mut self.0))));
    }
}

impl Deref for MatrixBuffer {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spare_memory_is_bounded_and_never_shows_through() {
        let dirty = |_| std::iter::repeat_n(7u64, 1 << 20).collect::<Buffer<_>>();
        drop((0..20).map(dirty).collect::<Vec<_>>());
        assert!(SPARE.lock().unwrap().iter().map(|(bytes, _)| bytes).sum::<usize>() <= MOST_BYTES);
        assert!(Buffer::<u64>::zeros(1 << 20).iter().all(|&value| value == 0));
    }
}
