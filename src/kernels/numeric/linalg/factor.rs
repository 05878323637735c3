//! Factorizations that report a matrix too near singular to trust.

use nalgebra::{Cholesky, Dyn, SymmetricEigen};

use super::matrix::scale_of;
use super::{Matrix, columns, copy, scale_columns, zeros};
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::parallel::stoppable;

/// A singular value below this share of the largest is the error of numerical derivatives.
const LEAST_SINGULAR_VALUE: f64 = 1e-11;

/// The Cholesky factorization, if every entry on the factor's diagonal is sound.
pub fn cholesky(matrix: Matrix, is_sound: impl Fn(f64) -> bool) -> Option<Cholesky<f64, Dyn>> {
    let size = matrix.nrows();
    stoppable(size.pow(3) / 4, move || matrix.cholesky())
        .filter(|factor| (0..size).all(|j| is_sound(factor.l_dirty()[(j, j)])))
}

/// The inverse of the matrix that has this factorization.
pub fn inverse(factor: Cholesky<f64, Dyn>) -> Matrix {
    stoppable(factor.l_dirty().nrows().pow(3), move || factor.inverse())
}

/// The eigenvalues, in no order, and the eigenvectors of a symmetric matrix.
pub fn eigen(matrix: Matrix) -> SymmetricEigen<f64, Dyn> {
    stoppable(2 * matrix.nrows().pow(3), move || matrix.symmetric_eigen())
}

/// The least-squares inverse of a square or tall matrix, and whether that has full rank.
pub fn pseudo_inverse(matrix: &Matrix) -> (Matrix, bool) {
    let matrix = copy(matrix);
    stoppable(8 * matrix.len() * matrix.ncols(), move || scaled_pseudo_inverse(&matrix))
}

fn scaled_pseudo_inverse(matrix: &Matrix) -> (Matrix, bool) {
    let nothing = || zeros(matrix.ncols(), matrix.nrows());
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return (nothing(), false);
    }
    let turned = matrix.transpose();
    // Only a square system keeps its solution when its equations are rescaled.
    let row_scale = |row| if matrix.is_square() { scale_of(row) } else { 1.0 };
    let row_scales: Vec<f64> = columns(&turned).map(row_scale).collect();
    let scaled = scale_columns(turned, row_scales.iter().copied()).transpose();
    let column_scales: Vec<f64> = columns(&scaled).map(scale_of).collect();
    let scaled = scale_columns(scaled, column_scales.iter().copied());
    let Some(svd) = copy(&scaled).try_svd(true, true, f64::EPSILON, 100_000) else {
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
    let inverse = scale_columns(inverse.unwrap_or_else(nothing), row_scales).transpose();
    (scale_columns(inverse, column_scales).transpose(), has_full_rank)
}
