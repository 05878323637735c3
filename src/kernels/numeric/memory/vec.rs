//! A `Vec` that ends the call, not the process, when it cannot grow.
//!
//! It has the standard one's name and methods, so that `collect`, `clone` and `push` are safe as
//! they are usually written. `clippy.toml` keeps the standard one out of the other files.

use std::borrow::Cow;
use std::mem::needs_drop;
use std::ops::{Deref, DerefMut, RangeFull};
use std::vec::Vec as StdVec;

use bytemuck::Zeroable;

use super::{check, obtain};

/// In bytes. The thread's reserve covers a block this small, so it takes the quicker way.
const SMALL: usize = 16 << 10;

/// Replaces the standard macro throughout the crate.
macro_rules! vec {
    (0.0; $length:expr) => { $crate::kernels::numeric::Vec::zeros_like(0.0, $length) };
    (0; $length:expr) => { $crate::kernels::numeric::Vec::zeros_like(0, $length) };
    ($item:expr; $length:expr) => { $crate::kernels::numeric::Vec::filled($item, $length) };
    ($($item:expr),* $(,)?) => { $crate::kernels::numeric::Vec::from([$($item),*]) };
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Vec<T>(StdVec<T>);

#[inline(always)]
fn is_small<T>(count: usize) -> bool {
    check();
    count <= SMALL / size_of::<T>().max(1)
}

impl<T> Vec<T> {
    pub const fn new() -> Self {
        Self(StdVec::new())
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        if is_small::<T>(capacity) {
            return Self(StdVec::with_capacity(capacity));
        }
        let mut items = StdVec::new();
        obtain(capacity, size_of::<T>(), &mut || items.try_reserve_exact(capacity).is_ok());
        Self(items)
    }

    /// Fresh pages are zero already, so a long one is not written to.
    pub fn zeros(length: usize) -> Self
    where
        T: Zeroable,
    {
        if is_small::<T>(length) {
            return Self(bytemuck::zeroed_vec(length));
        }
        let mut items = StdVec::new();
        let mut allocate = || bytemuck::try_zeroed_vec(length).map(|zeros| items = zeros).is_ok();
        obtain(length, size_of::<T>(), &mut allocate);
        Self(items)
    }

    /// For the macro, whose literal says what kind of number is meant.
    #[inline]
    pub fn zeros_like(_zero: T, length: usize) -> Self
    where
        T: Zeroable,
    {
        Self::zeros(length)
    }

    #[inline]
    pub fn filled(item: T, length: usize) -> Self
    where
        T: Clone,
    {
        let mut items = Self::with_capacity(length);
        items.resize(length, item);
        items
    }

    /// The slices, one after another.
    pub fn joined(parts: &[impl AsRef<[T]>]) -> Self
    where
        T: Clone,
    {
        let mut items = Self::with_capacity(parts.iter().map(|part| part.as_ref().len()).sum());
        parts.iter().for_each(|part| items.extend_from_slice(part.as_ref()));
        items
    }

    /// For a library that takes the standard one, and does not grow it.
    pub fn into_std(self) -> StdVec<T> {
        self.0
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if more > self.0.capacity() - self.0.len() {
            self.grow(more);
        }
    }

    #[inline(never)]
    fn grow(&mut self, more: usize) {
        let count = self.len().saturating_add(more);
        if is_small::<T>(count) {
            return self.0.reserve(more);
        }
        obtain(count, size_of::<T>(), &mut || self.0.try_reserve(more).is_ok());
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        // Such items may own small blocks, which add up.
        if needs_drop::<T>() {
            check();
        }
        self.reserve(1);
        self.0.push(item);
    }

    pub fn insert(&mut self, index: usize, item: T) {
        self.reserve(1);
        self.0.insert(index, item);
    }

    #[inline]
    pub fn resize(&mut self, length: usize, item: T)
    where
        T: Clone,
    {
        self.0.truncate(length);
        self.extend(std::iter::repeat_n(item, length - self.len()));
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T])
    where
        T: Clone,
    {
        if needs_drop::<T>() {
            return self.extend(items.iter().cloned());
        }
        self.reserve(items.len());
        self.0.extend_from_slice(items);
    }

    pub fn extend_from_within(&mut self, _all: RangeFull)
    where
        T: Copy,
    {
        self.reserve(self.len());
        self.0.extend_from_within(..);
    }

    // The rest cannot allocate.

    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        &self.0
    }

    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.0
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    pub fn remove(&mut self, index: usize) -> T {
        self.0.remove(index)
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn swap_remove(&mut self, index: usize) -> T {
        self.0.swap_remove(index)
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.0.dedup();
    }
}

impl<T, const N: usize> Vec<[T; N]> {
    pub fn into_flattened(self) -> Vec<T> {
        Vec(self.0.into_flattened())
    }
}

impl<T> Extend<T> for Vec<T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        self.reserve(least);
        if most == Some(least) && !needs_drop::<T>() {
            self.0.extend(items);
        } else {
            items.for_each(|item| self.push(item));
        }
    }
}

impl<'a, T: Copy> Extend<&'a T> for Vec<T> {
    #[inline]
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
        self.extend(items.into_iter().copied());
    }
}

impl<T> FromIterator<T> for Vec<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let mut all = Self::with_capacity(items.size_hint().0);
        all.extend(items);
        all
    }
}

impl<T> Default for Vec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> Clone for Vec<T> {
    fn clone(&self) -> Self {
        self.as_slice().into()
    }
}

impl<T: Clone> From<&[T]> for Vec<T> {
    fn from(items: &[T]) -> Self {
        Self::joined(&[items])
    }
}

impl<T, const N: usize> From<[T; N]> for Vec<T> {
    fn from(items: [T; N]) -> Self {
        check();
        Self(items.into())
    }
}

impl<T> From<StdVec<T>> for Vec<T> {
    fn from(items: StdVec<T>) -> Self {
        Self(items)
    }
}

impl<T: Clone> From<Cow<'_, [T]>> for Vec<T> {
    fn from(items: Cow<[T]>) -> Self {
        match items {
            Cow::Borrowed(items) => items.into(),
            Cow::Owned(items) => items.into(),
        }
    }
}

impl<T: Clone> From<Vec<T>> for Cow<'_, [T]> {
    fn from(items: Vec<T>) -> Self {
        Self::Owned(items.0)
    }
}

impl<T> Deref for Vec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Vec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> AsRef<[T]> for Vec<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> IntoIterator for Vec<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Vec<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Vec<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
