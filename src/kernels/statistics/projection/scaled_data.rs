//! The data in the coordinates that a projection works in.

use crate::kernels::numeric::linalg::{self, Matrix, dot, mat_vec, multiply};
use crate::kernels::numeric::parallel::{self, stoppable};
use crate::kernels::statistic::prelude::*;

/// X and y, shifted to about their means and scaled by powers of two.
pub struct ScaledData {
    pub rows: usize,
    /// The columns of X.
    pub width: usize,
    /// The coordinates of X: its columns, or fewer if there are `axes`.
    pub dimension: usize,
    /// Those coordinates and then y, column after column.
    pub matrix: Vec<f64>,
    /// An orthonormal basis of the rows of a wide X.
    pub axes: Option<Matrix>,
    /// Whether each fit divides the columns of X by their standard deviations.
    pub standardizes: bool,
    /// One for each column of X. They are equal unless it `standardizes`.
    pub x_scales: Vec<f64>,
    pub y_scale: f64,
}

/// Sums over some rows of the scaled data.
#[derive(Clone)]
pub struct Totals {
    pub count: f64,
    pub sums: Vec<f64>,
    pub squares: Vec<f64>,
    /// X'y, response after response.
    pub cross: Vec<f64>,
}

impl ScaledData {
    /// The rows of positive count set the centres and scales.
    pub fn new(x: &Array, y: &Array, standardizes: bool, counts: Option<&[f64]>) -> Result<Self> {
        let (rows, width) = (x.rows, x.columns().len());
        memory::require([4 * width, y.columns().len()], "the cross-products of `X` and `y`");
        let columns: Vec<&[f64]> = x.columns().chain(y.columns()).collect();
        let extents = parallel::map(&columns, rows / 2, |column| Extent::weighted(column, counts));
        if let Some(j) = extents[..width].iter().position(|e| standardizes && e.min == e.max) {
            let message = format!("column {j} of `X` is constant, so `scale=True` cannot scale it");
            return refuse(Status::Constant, message);
        }
        let common = |of: &[Extent]| unit_scale(of.iter().map(Extent::width).fold(0.0, f64::max));
        let (x_scale, y_scale) = (common(&extents[..width]), common(&extents[width..]));
        let scale = |e: &Extent| if standardizes { unit_scale(e.width()) } else { x_scale };
        let x_scales: Vec<f64> = extents[..width].iter().map(scale).collect();

        let count = counts.map_or(rows as f64, |counts| counts.iter().sum());
        let mut matrix = vec![0.0; rows * columns.len()];
        parallel::map(matrix.chunks_mut(rows).enumerate(), rows, |(j, out)| {
            let (centre, scale) = (extents[j].centre(count), *x_scales.get(j).unwrap_or(&y_scale));
            simd::fill(out, [columns[j]], inline!(move |[value]| (value - centre) * scale));
        });
        let (dimension, axes) = (width, None);
        Ok(Self { rows, width, dimension, matrix, axes, standardizes, x_scales, y_scale })
    }

    /// Rotates a wide X to as many coordinates as it has rows, unless standardizing rules that out.
    pub fn compressed(self) -> Result<Self> {
        if self.standardizes || self.width <= self.rows {
            return Ok(self);
        }
        let (x, y) = self.matrix.split_at(self.rows * self.width);
        let turned = linalg::from_fn(self.width, self.rows, |j, row| x[j * self.rows + row]);
        let (axes, triangle) = stoppable(x.len() * self.rows, move || turned.qr().unpack());
        let matrix = Vec::joined(&[triangle.transpose().as_slice(), y]);
        Ok(Self { dimension: self.rows, matrix, axes: Some(axes), ..self })
    }

    pub fn responses(&self) -> usize {
        self.matrix.len() / self.rows - self.dimension
    }

    pub fn x(&self) -> &[f64] {
        &self.matrix[..self.rows * self.dimension]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.matrix[row..].iter().step_by(self.rows).copied()
    }

    /// Fills `out` with the first vectors of `coordinates`, as an entry for each column of X.
    pub fn expand(&self, coordinates: &[f64], out: &mut [f64]) {
        let Some(axes) = &self.axes else { return out.copy_from_slice(&coordinates[..out.len()]) };
        // A band of the axes stays in cache for all the vectors.
        for band in parallel::ranges(self.width, 512) {
            parallel::check_or_unwind();
            for (vector, out) in coordinates.chunks(self.dimension).zip(out.chunks_mut(self.width))
            {
                mat_vec(&axes.as_slice()[band.start..], self.width, vector, &mut out[band.clone()]);
            }
        }
    }

    pub fn totals(&self, counts: &[f64]) -> Totals {
        let (mut sums, mut squares) = (Vec::new(), Vec::new());
        for column in self.matrix.chunks(self.rows) {
            let [sum, square] = simd::sums(
                [column, counts],
                inline!(|[value, count]| [count * value, count * value * value]),
            );
            sums.push(sum);
            squares.push(square);
        }
        let mut cross = Vec::with_capacity(self.dimension * self.responses());
        for response in self.matrix.chunks(self.rows).skip(self.dimension) {
            parallel::check_or_unwind();
            let mut counted = Vec::from(response);
            multiply(&mut counted, counts);
            cross.extend(self.x().chunks(self.rows).map(|column| dot(column, &counted)));
        }
        Totals { count: counts.iter().sum(), sums, squares, cross }
    }
}
