//! Polynomial interpolation at the Chebyshev points of [-1, 1].

use std::f64::consts::PI;

use super::{Vec, parallel, simd};

/// `tabulate` gives a stretch one polynomial of this degree if it is `CLEARANCE` times its own
/// length away from both ends. The error is then about (4 CLEARANCE)^-(DEGREE + 1).
const DEGREE: usize = 8;
const CLEARANCE: usize = 16;
/// A shorter stretch is not worth a polynomial.
const SHORTEST: usize = 2 * DEGREE;

pub struct Chebyshev {
    degree: usize,
    /// cos(pi j k / degree), row by row.
    cosines: Vec<f64>,
}

impl Chebyshev {
    pub fn new(degree: usize) -> Self {
        let cosine = |step: usize| (PI * (step % (2 * degree)) as f64 / degree as f64).cos();
        let cosines = (0..=degree).flat_map(|j| (0..=degree).map(move |k| cosine(j * k)));
        Self { degree, cosines: cosines.collect() }
    }

    /// From 1 down to -1. Doubling the degree keeps them, and puts a new one between each two.
    pub fn nodes(&self) -> &[f64] {
        &self.cosines[self.degree + 1..][..self.degree + 1]
    }

    /// Writes the coefficients of the polynomial that has these values at the nodes.
    pub fn fit(&self, values: &[f64], coefficients: &mut [f64]) {
        // Fitting the differences from one value keeps a large common part out of the rounding.
        let (last, common) = (self.degree, values[0]);
        for (coefficient, row) in coefficients.iter_mut().zip(self.cosines.chunks(last + 1)) {
            let sum: f64 = values.iter().zip(row).map(|(value, cos)| (value - common) * cos).sum();
            *coefficient = (2.0 * sum - (values[last] - common) * row[last]) / last as f64;
        }
        coefficients[0] = coefficients[0] / 2.0 + common;
        coefficients[last] /= 2.0;
    }
}

/// The polynomial's value at `t`, by Clenshaw's recurrence.
#[inline(always)]
pub fn evaluate(coefficients: &[f64], t: f64) -> f64 {
    let (mut next, mut after) = (0.0, 0.0);
    for &coefficient in coefficients[1..].iter().rev() {
        (next, after) = (coefficient - after + 2.0 * t * next, next);
    }
    coefficients[0] + (t * next - after)
}

/// Writes `function(first + j)` to `out[j]`, to rounding, with few calls of it. The function must
/// be analytic between 0 and `end`, and may be singular at both.
pub fn tabulate(function: impl Fn(f64) -> f64 + Sync, end: usize, first: usize, out: &mut [f64]) {
    let basis = Chebyshev::new(DEGREE);
    parallel::map(out.chunks_mut(simd::CHUNK).enumerate(), simd::CHUNK, |(chunk, mut out)| {
        let mut start = first + chunk * simd::CHUNK;
        while !out.is_empty() {
            let length = (start.min(end - start) / (CLEARANCE + 1)).clamp(1, out.len());
            let stretch = out.split_off_mut(..length).expect("the length is clamped");
            if length < SHORTEST {
                stretch.iter_mut().zip(start..).for_each(|(value, j)| *value = function(j as f64));
            } else {
                interpolate(&basis, |offset| function(start as f64 + offset), stretch);
            }
            start += length;
        }
    });
}

fn interpolate(basis: &Chebyshev, function: impl Fn(f64) -> f64, out: &mut [f64]) {
    let half = (out.len() - 1) as f64 / 2.0;
    let values: [f64; DEGREE + 1] =
        std::array::from_fn(|k| function(half * (1.0 + basis.nodes()[k])));
    let mut coefficients = [0.0; DEGREE + 1];
    basis.fit(&values, &mut coefficients);
    simd::dispatch(inline!(move || {
        let step = half.recip();
        for (j, value) in out.iter_mut().enumerate() {
            *value = evaluate(&coefficients, f64::from(j as i32) * step - 1.0);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::numeric::normal;

    #[test]
    fn a_table_equals_its_function() {
        let functions: [fn(f64) -> f64; 3] = [
            |s| s.powf(0.01),
            |s| normal::cdf(normal::quantile(s) + 0.5),
            |s| normal::cdf(normal::quantile(s) + 4.0),
        ];
        for function in functions {
            for end in [5, 700, 100_000] {
                let mut table = vec![0.0; end + 1];
                tabulate(|j| function(j / end as f64), end, 0, &mut table);
                for (j, value) in table.into_iter().enumerate() {
                    assert!((value - function(j as f64 / end as f64)).abs() < 2e-15);
                }
            }
        }
    }
}
