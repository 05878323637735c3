//! One argument of a statistic, in any memory order, as the contiguous columns that kernels read.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayViewD, Axis, Ix2};

use crate::kernels::statistic::prelude::*;

/// What a statistic's tags say of one of its arguments.
pub struct Role {
    pub name: String,
    /// Whether all its columns go to the statistic together. Otherwise they form a batch.
    pub is_matrix: bool,
    pub keeps_nan: bool,
    pub accepts_infinity: bool,
}

pub struct Argument<'a> {
    pub role: &'a Role,
    rows: usize,
    layout: Layout<'a>,
}

enum Layout<'a> {
    /// A vector or matrix that every column of the batch gets whole.
    Shared(&'a [f64]),
    Columns(Vec<ArrayView1<'a, f64>>),
}

impl<'a> Argument<'a> {
    /// The rows run along the first axis of `values`.
    pub fn new(role: &'a Role, values: &'a ArrayViewD<'a, f64>) -> Self {
        let is_shared = role.is_matrix || values.ndim() == 1;
        let layout = match (values.t().to_slice(), values.view().into_dimensionality::<Ix2>()) {
            (Some(whole), _) if is_shared => Layout::Shared(whole),
            // A fixed number of axes is several times faster to walk.
            (_, Ok(matrix)) => Layout::Columns(matrix.into_axis_iter(Axis(1)).collect()),
            _ => Layout::Columns(values.lanes(Axis(0)).into_iter().collect()),
        };
        Self { role, rows: values.len_of(Axis(0)), layout }
    }

    /// Whether its columns must be copied to be contiguous.
    pub fn is_strided(&self) -> bool {
        matches!(&self.layout, Layout::Columns(columns) if !columns[0].is_standard_layout())
    }

    /// A copy of what these columns of the batch need, or nothing if it can be read in place.
    pub fn gather(&self, batch: Range<usize>) -> Vec<f64> {
        match &self.layout {
            Layout::Columns(columns) if self.role.is_matrix => concatenate(columns, self.rows),
            Layout::Columns(columns) if self.is_strided() => {
                concatenate(&columns[batch], self.rows)
            }
            _ => Vec::new(),
        }
    }

    /// The argument for one `column` of the batch, which is at `place` among those `gathered`.
    pub fn column<'t>(&'t self, column: usize, gathered: &'t [f64], place: usize) -> Array<'t> {
        let rows = self.rows;
        let values = match &self.layout {
            Layout::Shared(whole) => whole,
            Layout::Columns(_) if self.role.is_matrix => gathered,
            Layout::Columns(columns) => {
                columns[column].to_slice().unwrap_or_else(|| &gathered[place * rows..][..rows])
            }
        };
        Array { values: Cow::Borrowed(values), rows }
    }
}

fn concatenate(columns: &[ArrayView1<f64>], rows: usize) -> Vec<f64> {
    let mut out = vec![0.0; columns.len() * rows];
    // Eight rows at a time, so that each cache line is read once and written whole.
    let whole = rows - rows % 8;
    for first in (0..whole).step_by(8) {
        for (out, &column) in out.chunks_exact_mut(rows).zip(columns) {
            assert!(first + 8 <= column.len());
            for (row, slot) in out[first..first + 8].iter_mut().enumerate() {
                *slot = column[first + row];
            }
        }
    }
    for (out, column) in out.chunks_exact_mut(rows).zip(columns) {
        (whole..rows).for_each(|row| out[row] = column[row]);
    }
    out
}
