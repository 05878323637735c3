//! Arithmetic that carries a value and its exact change.
//!
//! A formula written once for any `Number` gives the estimate on floats, and on `Change`s it gives
//! T(-i) - T without subtracting two nearly equal estimates.

use std::ops::{Add, Div, Mul, Sub};

use crate::kernels::numeric::simd::greater;

pub trait Number:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// The square root of a sum of squares, which rounding may have taken just below zero.
    fn root(self) -> Self;

    /// Whether it is zero before any change.
    fn is_zero(self) -> bool;

    /// Its share of its sum with the `rest`.
    fn share(self, rest: Self) -> Self {
        self / (self + rest)
    }
}

impl Number for f64 {
    #[inline(always)]
    fn root(self) -> Self {
        greater(0.0, self).sqrt()
    }

    fn is_zero(self) -> bool {
        self == 0.0
    }
}

/// A quantity that goes from `from` to `from + by`.
#[derive(Clone, Copy, Default)]
pub struct Change {
    pub from: f64,
    pub by: f64,
}

impl From<f64> for Change {
    #[inline(always)]
    fn from(from: f64) -> Self {
        Self { from, by: 0.0 }
    }
}

impl Add for Change {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { from: self.from + other.from, by: self.by + other.by }
    }
}

impl Sub for Change {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { from: self.from - other.from, by: self.by - other.by }
    }
}

impl Mul for Change {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let by = self.from * other.by + self.by * (other.from + other.by);
        Self { from: self.from * other.from, by }
    }
}

impl Div for Change {
    type Output = Self;
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let from = self.from / other.from;
        Self { from, by: (self.by - from * other.by) / (other.from + other.by) }
    }
}

impl Number for Change {
    #[inline(always)]
    fn root(self) -> Self {
        let from = self.from.root();
        let both = from + (self.from + self.by).root();
        Self { from, by: self.by / greater(f64::MIN_POSITIVE, both) }
    }

    fn is_zero(self) -> bool {
        self.from == 0.0
    }
}
