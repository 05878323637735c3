//! Products of vectors and of matrices that lie column after column.

use std::borrow::Cow;
use std::ops::Range;

use nalgebra::DMatrix;

use super::gram::{self, Column};
use super::parallel;
use super::simd::{self, dot};
use crate::kernels::error::Result;

/// A sum of squares that keeps less than this share of itself has lost digits, and is refitted.
pub const KEPT: f64 = 1e-4;
/// Rows in one task of a pass over all columns.
const BAND: usize = 2048;

/// `out += factor * values`.
pub fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    simd::dispatch(inline!(move || out
        .iter_mut()
        .zip(values)
        .for_each(|(out, value)| *out += factor * value)));
}

pub fn multiply(out: &mut [f64], factors: &[f64]) {
    simd::dispatch(inline!(move || out
        .iter_mut()
        .zip(factors)
        .for_each(|(out, factor)| *out *= factor)));
}

/// Scales to length 1.
pub fn normalize(values: &mut [f64]) {
    let factor = 1.0 / dot(values, values).sqrt();
    values.iter_mut().for_each(|value| *value *= factor);
}

/// `out[i]` is the sum over j of `coefficients[j] * matrix[j * stride + i]`.
pub fn combine(matrix: &[f64], stride: usize, coefficients: &[f64], out: &mut [f64]) {
    /// Keeps `N` sums at a time in registers. Returns how many rows are then done.
    #[inline(always)]
    fn strips<const N: usize>(
        (matrix, stride, coefficients): (&[f64], usize, &[f64]),
        mut done: usize,
        out: &mut [f64],
    ) -> usize {
        while done + N <= out.len() {
            let mut sums = [0.0; N];
            for (column, coefficient) in coefficients.iter().enumerate() {
                let values = &matrix[column * stride + done..][..N];
                for lane in 0..N {
                    sums[lane] += coefficient * values[lane];
                }
            }
            out[done..done + N].copy_from_slice(&sums);
            done += N;
        }
        done
    }
    let product = (matrix, stride, coefficients);
    simd::dispatch(inline!(move || {
        let done = strips::<32>(product, 0, out);
        let done = strips::<8>(product, done, out);
        let done = strips::<4>(product, done, out);
        strips::<1>(product, done, out);
    }));
}

/// Of the columns of a table, after multiplying each row by its factor.
pub fn cross_products(table: &[f64], factors: &[f64]) -> Result<DMatrix<f64>> {
    let column = |values| Column { values: Cow::Borrowed(values), centre: 0.0, scale: 1.0 };
    let columns: Vec<_> = table.chunks(factors.len()).map(column).collect();
    Ok(gram::products(&columns, factors)?.0)
}

/// Calls `work` on bands of consecutive rows, with each column's part of the band.
pub fn for_each_band(
    matrix: &mut [f64],
    rows: usize,
    cost_per_row: usize,
    work: impl Fn(Range<usize>, &mut [&mut [f64]]) + Sync,
) -> Result<()> {
    let mut bands: Vec<_> = parallel::ranges(rows, BAND).map(|band| (band, Vec::new())).collect();
    for column in matrix.chunks_mut(rows) {
        bands.iter_mut().zip(column.chunks_mut(BAND)).for_each(|(band, part)| band.1.push(part));
    }
    parallel::try_map(bands, rows.min(BAND) * cost_per_row, |(band, mut parts)| {
        work(band, &mut parts);
        Ok(())
    })
    .map(drop)
}

/// Sets to zero each row of `deletions` that is nothing but rounding error.
pub fn clear_rounding(deletions: &mut [f64], units: usize, rounding: impl Fn(usize) -> f64) {
    for (component, values) in deletions.chunks_mut(units).enumerate() {
        let rounding = rounding(component);
        if values.iter().all(|value| value.abs() <= rounding) {
            values.fill(0.0);
        }
    }
}
