//! Linear algebra for estimating equations, whose rows and parameters come in any units.

use nalgebra::{DMatrix, DVector};

use super::gram::{self, Column, Correlation};
use super::simd::{self, dot};
use super::summary::{Extent, unit_scale};
use crate::kernels::error::Result;

pub type Matrix = DMatrix<f64>;
pub type Vector = DVector<f64>;

/// Cross-products resolve no smaller variance than this among standardized columns.
const LEAST_VARIANCE: f64 = 1e-13;
/// A singular value below this share of the largest is the error of numerical derivatives.
const LEAST_SINGULAR_VALUE: f64 = 1e-11;

pub fn column(matrix: &Matrix, index: usize) -> &[f64] {
    &matrix.as_slice()[index * matrix.nrows()..][..matrix.nrows()]
}

pub fn slices(matrix: &Matrix) -> std::slice::Chunks<'_, f64> {
    matrix.as_slice().chunks(matrix.nrows().max(1))
}

pub fn slices_mut(matrix: &mut Matrix) -> std::slice::ChunksMut<'_, f64> {
    let rows = matrix.nrows().max(1);
    matrix.as_mut_slice().chunks_mut(rows)
}

fn scale_of(values: &[f64]) -> f64 {
    let extent = Extent::of(values);
    unit_scale(extent.max.max(-extent.min))
}

/// The columns, scaled so that their squares can neither overflow nor underflow.
pub fn columns(matrix: &Matrix) -> Vec<Column<'_>> {
    slices(matrix)
        .map(|values| Column { values: values.into(), centre: 0.0, scale: scale_of(values) })
        .collect()
}

/// The sum of each column.
pub fn totals(matrix: &Matrix) -> Vector {
    Vector::from_iterator(matrix.ncols(), slices(matrix).map(|values| Extent::of(values).sum))
}

/// The sum of the rows times their weights.
pub fn weighted_totals(matrix: &Matrix, weights: &[f64]) -> Vector {
    Vector::from_iterator(matrix.ncols(), slices(matrix).map(|values| dot(values, weights)))
}

/// The length of each column.
pub fn norms(matrix: &Matrix) -> Vector {
    let norm = |values: &[f64]| {
        let scale = scale_of(values);
        let [squares] =
            simd::sums([values], inline!(move |[value]| [(value * scale) * (value * scale)]));
        squares.sqrt() / scale
    };
    Vector::from_iterator(matrix.ncols(), slices(matrix).map(norm))
}

/// `tall * small`, with equal rows giving equal rows.
pub fn product(tall: &Matrix, small: &Matrix) -> Matrix {
    let unscaled =
        |values| Column { values: std::borrow::Cow::Borrowed(values), centre: 0.0, scale: 1.0 };
    let columns: Vec<_> = slices(tall).map(unscaled).collect();
    let mut out = Matrix::zeros(tall.nrows(), small.ncols());
    for (out, coefficients) in slices_mut(&mut out).zip(slices(small)) {
        gram::combine(&columns, coefficients, out);
    }
    out
}

/// `first' * second`, for two tall matrices.
pub fn cross(first: &Matrix, second: &Matrix) -> Matrix {
    Matrix::from_fn(first.ncols(), second.ncols(), |i, j| dot(column(first, i), column(second, j)))
}

/// These rows, in this order.
pub fn take(matrix: &Matrix, rows: &[usize]) -> Matrix {
    let mut values = Vec::with_capacity(rows.len() * matrix.ncols());
    slices(matrix).for_each(|column| values.extend(rows.iter().map(|&row| column[row])));
    Matrix::from_vec(rows.len(), matrix.ncols(), values)
}

/// Each row as often as it is counted, for `take`.
pub fn repeated(counts: &[u32]) -> Vec<usize> {
    let copies = |(row, &count): (usize, &u32)| std::iter::repeat_n(row, count as usize);
    counts.iter().enumerate().flat_map(copies).collect()
}

/// Multiplies each column by its factor.
pub fn stretch(mut matrix: Matrix, factors: impl IntoIterator<Item = f64>) -> Matrix {
    for (values, factor) in slices_mut(&mut matrix).zip(factors) {
        values.iter_mut().for_each(|value| *value *= factor);
    }
    matrix
}

/// Coefficients that make the columns orthonormal once each row is multiplied by its factor, and
/// whether the columns are independent. If not, the coefficients still stretch them a long way.
pub fn whitening(matrix: &Matrix, factors: Option<&[f64]>) -> Result<(Matrix, bool)> {
    let (columns, ones) = (columns(matrix), vec![1.0; matrix.nrows()]);
    let (mut products, _) = gram::products(&columns, factors.unwrap_or(&ones))?;
    let has_no_zeros = products.diagonal().min() > 0.0;
    products.set_diagonal(&products.diagonal().map(|size| if size > 0.0 { size } else { 1.0 }));
    let correlation = Correlation::new(&products);
    let scaled = correlation.whitening(LEAST_VARIANCE.sqrt()).transpose();
    let whitening = stretch(scaled, columns.iter().map(|column| column.scale)).transpose();
    Ok((whitening, has_no_zeros && correlation.least_variance() > LEAST_VARIANCE))
}

/// The least-squares inverse of a square or tall matrix, and whether that has full rank.
pub fn pseudo_inverse(matrix: &Matrix) -> (Matrix, bool) {
    let nothing = || Matrix::zeros(matrix.ncols(), matrix.nrows());
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return (nothing(), false);
    }
    let turned = matrix.transpose();
    // Only a square system keeps its solution when its equations are rescaled.
    let row_scale = |row| if matrix.is_square() { scale_of(row) } else { 1.0 };
    let row_scales: Vec<f64> = slices(&turned).map(row_scale).collect();
    let scaled = stretch(turned, row_scales.iter().copied()).transpose();
    let column_scales: Vec<f64> = slices(&scaled).map(scale_of).collect();
    let scaled = stretch(scaled, column_scales.iter().copied());
    let Some(svd) = scaled.clone().try_svd(true, true, f64::EPSILON, 100_000) else {
        return (nothing(), false);
    };
    let least = LEAST_SINGULAR_VALUE * svd.singular_values.max();
    let has_full_rank = svd.singular_values.min() > least;
    let inverse = if has_full_rank {
        let (q, r) = scaled.qr().unpack();
        r.solve_upper_triangular(&q.transpose())
    } else {
        svd.pseudo_inverse(least).ok()
    };
    let inverse = stretch(inverse.unwrap_or_else(nothing), row_scales).transpose();
    (stretch(inverse, column_scales).transpose(), has_full_rank)
}
