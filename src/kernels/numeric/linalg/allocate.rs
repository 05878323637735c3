//! New matrices, in place of nalgebra's constructors, which abort when memory is short.
//!
//! So do its operators and decompositions. Their results are no larger than their operands, so each
//! function here also makes room for several more matrices of the same size.

use super::Matrix;
use crate::kernels::numeric::{Vec, memory, parallel};

/// The most matrices that nalgebra makes between two of our own allocations.
const TEMPORARIES: usize = 6;

/// `entries` lie column after column.
pub fn from_vec(rows: usize, columns: usize, entries: Vec<f64>) -> Matrix {
    memory::make_room(TEMPORARIES * size_of_val(entries.as_slice()));
    Matrix::from_vec(rows, columns, entries.into_std())
}

pub fn into_entries(matrix: Matrix) -> Vec<f64> {
    #[allow(clippy::disallowed_types)]
    std::vec::Vec::from(matrix.data).into()
}

pub fn zeros(rows: usize, columns: usize) -> Matrix {
    from_vec(rows, columns, vec![0.0; rows * columns])
}

pub fn identity(rows: usize, columns: usize) -> Matrix {
    let mut matrix = zeros(rows, columns);
    matrix.fill_diagonal(1.0);
    matrix
}

#[inline]
pub fn from_fn(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    let mut entries = Vec::with_capacity(rows * columns);
    for j in 0..columns {
        // An entry may be a long sum.
        if rows >= 16 {
            parallel::check_or_unwind();
        }
        entries.extend((0..rows).map(|i| entry(i, j)));
    }
    from_vec(rows, columns, entries)
}

pub fn copy(matrix: &Matrix) -> Matrix {
    from_vec(matrix.nrows(), matrix.ncols(), matrix.as_slice().into())
}
