//! Long columns, centred and scaled on the fly, and their cross-products.

use std::borrow::Cow;

use super::matrix::scale_of;
use super::{
    Matrix, Vector, cholesky, columns, columns_mut, copy, eigen, from_fn, scale_columns, zeros,
};
use crate::kernels::error::Result;
use crate::kernels::numeric::{Vec, parallel, simd};

/// Rows handled at once, so that all columns of a block stay in cache.
const BLOCK: usize = 256;
/// Cross-products resolve no smaller variance than this among standardized columns.
const LEAST_VARIANCE: f64 = 1e-13;

/// Entry i is (values[i] - centre) * scale.
pub struct Column<'a> {
    pub values: Cow<'a, [f64]>,
    pub centre: f64,
    pub scale: f64,
}

impl<'a> Column<'a> {
    /// Neither centred nor scaled.
    pub fn plain(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { values: values.into(), centre: 0.0, scale: 1.0 }
    }
}

/// The columns, scaled so that their squares can neither overflow nor underflow.
pub fn scaled_columns(matrix: &Matrix) -> Vec<Column<'_>> {
    columns(matrix)
        .map(|values| Column { values: values.into(), centre: 0.0, scale: scale_of(values) })
        .collect()
}

/// The cross-products and the sums of the columns, after multiplying each row by its factor.
pub fn gram(columns: &[Column], factors: &[f64]) -> Result<(Matrix, Vector)> {
    let width = columns.len();
    // At most 64 partial matrices, so that wide inputs need little memory.
    let length =
        factors.len().div_ceil(64).max(parallel::items_per_task(width * width / 8).max(16 * BLOCK));
    let cost = length.min(factors.len()) * (4 + width * width / 16);
    let parts = parallel::try_map(parallel::ranges(factors.len(), length), cost, |rows| {
        let mut products = zeros(width + 4, width);
        let stride = BLOCK.min(rows.len());
        // A column of ones gives the sums, and three of zeros let products go four at a time.
        let mut block = vec![0.0; (width + 4) * stride];
        block[width * stride..][..stride].fill(1.0);
        for start in rows.clone().step_by(stride) {
            parallel::check()?;
            let rows = start..rows.end.min(start + stride);
            simd::dispatch(inline!(|| {
                for (column, out) in columns.iter().zip(block.chunks_mut(stride)) {
                    let entries = column.values[rows.clone()].iter().zip(&factors[rows.clone()]);
                    for (out, (value, factor)) in out.iter_mut().zip(entries) {
                        *out = (value - column.centre) * column.scale * factor;
                    }
                }
                let at = |column: usize| &block[column * stride..][..rows.len()];
                for j in 0..width {
                    if j % 64 == 63 {
                        parallel::check_or_unwind();
                    }
                    for k in (j..=width).step_by(4) {
                        let five = [at(j), at(k), at(k + 1), at(k + 2), at(k + 3)];
                        let sums = simd::lane_sums(
                            five,
                            inline!(|[x, a, b, c, d]| [x * a, x * b, x * c, x * d]),
                        );
                        for (offset, sum) in sums.into_iter().enumerate() {
                            products[(k + offset, j)] += sum;
                        }
                    }
                }
            }));
        }
        Ok(products)
    })?;
    let total = parts.into_iter().fold(zeros(width + 4, width), |sum, part| sum + part);
    let matrix = from_fn(width, width, |i, j| total[(i.max(j), i.min(j))]);
    Ok((matrix, total.row(width).transpose()))
}

/// The cross-products of `gram`, for plain columns that are stored one after another.
pub fn cross_products(matrix: &[f64], factors: &[f64]) -> Result<Matrix> {
    let columns: Vec<_> = matrix.chunks(factors.len()).map(Column::plain).collect();
    Ok(gram(&columns, factors)?.0)
}

/// The sum of the columns times their coefficients.
pub fn combine(columns: &[Column], coefficients: &[f64], out: &mut [f64]) {
    let length = 16 * BLOCK;
    let cost = length * columns.len() / 4;
    parallel::map(out.chunks_mut(length).enumerate(), cost, |(chunk, out)| {
        out.fill(0.0);
        for (column, &coefficient) in columns.iter().zip(coefficients) {
            let Column { ref values, centre, scale } = *column;
            let values = &values[chunk * length..][..out.len()];
            simd::update(
                out,
                [values],
                inline!(move |sum, [value]| sum + (value - centre) * scale * coefficient),
            );
        }
    });
}

/// One new column for each column of `coefficients`.
pub fn transform(columns: &[Column], coefficients: &Matrix) -> Result<Vec<Column<'static>>> {
    let rows = columns[0].values.len();
    let cost = rows * columns.len();
    parallel::try_map(coefficients.as_slice().chunks(columns.len()), cost, |weights| {
        let mut values = vec![0.0; rows];
        combine(columns, weights, &mut values);
        Ok(Column::plain(values))
    })
}

/// Cross-products scaled to a unit diagonal.
pub struct Correlation {
    matrix: Matrix,
    pub norms: Vector,
}

impl Correlation {
    pub fn new(mut matrix: Matrix) -> Self {
        let norms = matrix.map_diagonal(f64::sqrt);
        for (column, norm) in columns_mut(&mut matrix).zip(&norms) {
            column.iter_mut().zip(&norms).for_each(|(entry, other)| *entry /= other * norm);
        }
        Self { matrix, norms }
    }

    /// Solves products * x = target. `None` if a column keeps no more than the share `least` of its
    /// length once the earlier columns are projected out.
    pub fn solve(&self, mut target: Vector, least: f64) -> Option<Vector> {
        let factor = cholesky(copy(&self.matrix), |pivot| pivot > least)?;
        target.component_div_assign(&self.norms);
        factor.solve_mut(&mut target);
        target.component_div_assign(&self.norms);
        Some(target)
    }

    /// Coefficients that make the columns orthonormal, but stretch none by more than 1 / `floor`.
    pub fn whitening(&self, floor: f64) -> Matrix {
        let eigen = eigen(copy(&self.matrix));
        from_fn(self.norms.len(), self.norms.len(), |i, j| {
            eigen.eigenvectors[(i, j)]
                / self.norms[i]
                / eigen.eigenvalues[j].max(floor * floor).sqrt()
        })
    }
}

/// Coefficients that make the columns orthonormal once each row is multiplied by its factor, and
/// whether the columns are independent. If not, the coefficients still stretch them a long way.
pub fn whitening(matrix: &Matrix, factors: Option<&[f64]>) -> Result<(Matrix, bool)> {
    let (columns, ones) = (scaled_columns(matrix), vec![1.0; matrix.nrows()]);
    let (mut products, _) = gram(&columns, factors.unwrap_or(&ones))?;
    let has_no_zeros = products.diagonal().min() > 0.0;
    products.set_diagonal(&products.diagonal().map(|size| if size > 0.0 { size } else { 1.0 }));
    let correlation = Correlation::new(products);
    let scaled = correlation.whitening(LEAST_VARIANCE.sqrt()).transpose();
    let whitening = scale_columns(scaled, columns.iter().map(|column| column.scale)).transpose();
    let least_variance = move || correlation.matrix.symmetric_eigenvalues().min();
    Ok((
        whitening,
        has_no_zeros && parallel::stoppable(columns.len().pow(3), least_variance) > LEAST_VARIANCE,
    ))
}
