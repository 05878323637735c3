//! Products and sums of tall matrices, which are stored column after column.

use std::ops::Range;

use super::{Column, Matrix, Vector, combine, dot, from_fn, from_vec, zeros};
use crate::kernels::error::Result;
use crate::kernels::numeric::{Extent, Vec, parallel, simd, unit_scale};

/// Rows in one task of a pass over all columns.
const BAND: usize = 2048;

pub fn column(matrix: &Matrix, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

pub fn columns(matrix: &Matrix) -> std::slice::Chunks<'_, f64> {
    matrix.as_slice().chunks(matrix.nrows().max(1))
}

pub fn columns_mut(matrix: &mut Matrix) -> std::slice::ChunksMut<'_, f64> {
    let rows = matrix.nrows().max(1);
    matrix.as_mut_slice().chunks_mut(rows)
}

/// The power of two that brings the largest magnitude near 1.
pub(super) fn scale_of(values: &[f64]) -> f64 {
    unit_scale(Extent::of(values).magnitude())
}

/// The sum of each column.
pub fn totals(matrix: &Matrix) -> Vector {
    Vector::from_iterator(matrix.ncols(), columns(matrix).map(|values| Extent::of(values).sum))
}

/// The sum of the rows times their weights.
pub fn weighted_totals(matrix: &Matrix, weights: &[f64]) -> Vector {
    Vector::from_iterator(matrix.ncols(), columns(matrix).map(|values| dot(values, weights)))
}

/// The length of each column.
pub fn norms(matrix: &Matrix) -> Vector {
    let norm = |values: &[f64]| {
        let scale = scale_of(values);
        let [squares] =
            simd::sums([values], inline!(move |[value]| [(value * scale) * (value * scale)]));
        squares.sqrt() / scale
    };
    Vector::from_iterator(matrix.ncols(), columns(matrix).map(norm))
}

/// `tall * small`, with equal rows giving equal rows.
pub fn product(tall: &Matrix, small: &Matrix) -> Matrix {
    let given: Vec<_> = columns(tall).map(Column::plain).collect();
    let mut out = zeros(tall.nrows(), small.ncols());
    for (out, coefficients) in columns_mut(&mut out).zip(columns(small)) {
        parallel::check_or_unwind();
        combine(&given, coefficients, out);
    }
    out
}

/// `tall * vector`, as a matrix of one column.
pub fn apply(tall: &Matrix, vector: &[f64]) -> Matrix {
    product(tall, &Matrix::from_column_slice(vector.len(), 1, vector))
}

/// `first' * second`, for two tall matrices.
pub fn cross(first: &Matrix, second: &Matrix) -> Matrix {
    from_fn(first.ncols(), second.ncols(), |i, j| dot(column(first, i), column(second, j)))
}

/// `cross` of two matrices of this many rows, given as slices.
pub fn cross_of(first: &[f64], second: &[f64], rows: usize) -> Matrix {
    from_fn(first.len() / rows, second.len() / rows, |i, j| {
        dot(&first[i * rows..][..rows], &second[j * rows..][..rows])
    })
}

/// These rows, in this order.
pub fn take(matrix: &Matrix, rows: &[usize]) -> Matrix {
    from_vec(rows.len(), matrix.ncols(), take_rows(columns(matrix), rows.iter().copied()))
}

/// These rows of each column, column after column.
pub fn take_rows<'a>(
    columns: impl ExactSizeIterator<Item = &'a [f64]>,
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Vec<f64> {
    let mut values = Vec::with_capacity(rows.len() * columns.len());
    columns.for_each(|column| values.extend(rows.clone().map(|row| column[row])));
    values
}

pub fn from_columns<'a>(columns: impl Iterator<Item = &'a [f64]>) -> Matrix {
    let columns = Vec::from_iter(columns);
    from_vec(columns[0].len(), columns.len(), Vec::joined(&columns))
}

/// Multiplies each column by its factor.
pub fn scale_columns(mut matrix: Matrix, factors: impl IntoIterator<Item = f64>) -> Matrix {
    for (values, factor) in columns_mut(&mut matrix).zip(factors) {
        values.iter_mut().for_each(|value| *value *= factor);
    }
    matrix
}

/// `out[i]` is the sum over j of `coefficients[j] * matrix[j * stride + i]`.
pub fn mat_vec(matrix: &[f64], stride: usize, coefficients: &[f64], out: &mut [f64]) {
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
