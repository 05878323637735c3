//! Arithmetic on slices.

use crate::kernels::numeric::simd;

#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < simd::LANES {
        return a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b);
    }
    simd::sums([a, &b[..a.len()]], inline!(|[a, b]| [a * b]))[0]
}

/// `out += factor * values`.
pub fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    let pairs = out.iter_mut().zip(values);
    simd::dispatch(inline!(move || pairs.for_each(|(out, value)| *out += factor * value)));
}

pub fn multiply(out: &mut [f64], factors: &[f64]) {
    let pairs = out.iter_mut().zip(factors);
    simd::dispatch(inline!(move || pairs.for_each(|(out, factor)| *out *= factor)));
}

/// Scales to length 1.
pub fn normalize(values: &mut [f64]) {
    let factor = 1.0 / dot(values, values).sqrt();
    values.iter_mut().for_each(|value| *value *= factor);
}

/// `out += first * second`, entry by entry.
pub fn add_products(out: &mut [f64], first: &[f64], second: &[f64]) {
    simd::update(out, [first, second], inline!(|sum, [a, b]| sum + a * b));
}

/// Subtracts from zero, so that no zero becomes negative.
pub fn negate(vector: &mut [f64]) {
    vector.iter_mut().for_each(|value| *value = 0.0 - *value);
}
