//! A formula's whole gradient for about the cost of its value, by reverse differentiation.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use super::change::Number;
use crate::kernels::numeric::Vec;

/// For each operation, its two operands' places and its derivative in each.
#[derive(Default)]
pub struct Tape {
    operations: RefCell<Vec<[(u32, f64); 2]>>,
    slopes: RefCell<Vec<f64>>,
}

/// A number that records what is done with it. Constants have no tape, and share place 0.
#[derive(Clone, Copy)]
pub struct Traced<'t> {
    value: f64,
    place: u32,
    tape: Option<&'t Tape>,
}

impl Tape {
    /// Returns the formula's value at `point`, and writes its gradient.
    pub fn gradient<'t>(
        &'t self,
        point: &[f64],
        gradient: &mut [f64],
        formula: impl FnOnce(&[Traced<'t>]) -> Traced<'t>,
    ) -> f64 {
        self.operations.borrow_mut().clear();
        let input = |(&value, place)| Traced { value, place, tape: Some(self) };
        self.operations.borrow_mut().resize(1 + point.len(), [(0, 0.0); 2]);
        let result = formula(&point.iter().zip(1..).map(input).collect::<Vec<_>>());
        let (operations, mut slopes) = (self.operations.borrow(), self.slopes.borrow_mut());
        slopes.clear();
        slopes.resize(operations.len(), 0.0);
        slopes[result.place as usize] = 1.0;
        for place in (1 + point.len()..operations.len()).rev() {
            for (operand, derivative) in operations[place] {
                slopes[operand as usize] += slopes[place] * derivative;
            }
        }
        gradient.copy_from_slice(&slopes[1..=point.len()]);
        result.value
    }
}

impl Traced<'_> {
    #[inline]
    fn with(self, other: Self, value: f64, derivatives: [f64; 2]) -> Self {
        let Some(tape) = self.tape.or(other.tape) else { return value.into() };
        let mut operations = tape.operations.borrow_mut();
        operations.push([(self.place, derivatives[0]), (other.place, derivatives[1])]);
        Self { value, place: operations.len() as u32 - 1, tape: Some(tape) }
    }
}

impl From<f64> for Traced<'_> {
    fn from(value: f64) -> Self {
        Self { value, place: 0, tape: None }
    }
}

impl Add for Traced<'_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.with(other, self.value + other.value, [1.0, 1.0])
    }
}

impl Sub for Traced<'_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.with(other, self.value - other.value, [1.0, -1.0])
    }
}

impl Mul for Traced<'_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.with(other, self.value * other.value, [other.value, self.value])
    }
}

impl Div for Traced<'_> {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        self.with(other, value, [1.0 / other.value, -value / other.value])
    }
}

impl Number for Traced<'_> {
    fn root(self) -> Self {
        let value = self.value.root();
        self.with(0.0.into(), value, [0.5 / value, 0.0])
    }

    fn is_zero(self) -> bool {
        self.value == 0.0
    }

    /// The quotient rule would cancel where the rest is an empty cell.
    fn share(self, rest: Self) -> Self {
        let whole = self.value + rest.value;
        let shares = [self.value / whole, rest.value / whole];
        self.with(rest, shares[0], [shares[1] / whole, -shares[0] / whole])
    }
}
