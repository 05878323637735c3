//! Long columns, centred and scaled on the fly, and their cross-products.

use std::borrow::Cow;

use nalgebra::{DMatrix, DVector};

use super::{parallel, simd};
use crate::kernels::error::Result;

/// Rows handled at once, so that all columns of a block stay in cache.
const BLOCK: usize = 256;

/// Entry i is (values[i] - centre) * scale.
#[derive(Clone)]
pub struct Column<'a> {
    pub values: Cow<'a, [f64]>,
    pub centre: f64,
    pub scale: f64,
}

impl From<Vec<f64>> for Column<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self { values: values.into(), centre: 0.0, scale: 1.0 }
    }
}

/// The cross-products and the sums of the columns, after multiplying each row by its factor.
pub fn products(columns: &[Column], factors: &[f64]) -> Result<(DMatrix<f64>, DVector<f64>)> {
    let width = columns.len();
    // At most 64 partial matrices, so that wide inputs need little memory.
    let length =
        factors.len().div_ceil(64).max(parallel::items_per_task(width * width / 8).max(16 * BLOCK));
    let cost = length.min(factors.len()) * (4 + width * width / 16);
    let parts = parallel::try_map(parallel::ranges(factors.len(), length), cost, |rows| {
        let mut products = DMatrix::zeros(width + 4, width);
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
    let total = parts.into_iter().fold(DMatrix::zeros(width + 4, width), |sum, part| sum + part);
    let matrix = DMatrix::from_fn(width, width, |i, j| total[(i.max(j), i.min(j))]);
    Ok((matrix, total.row(width).transpose()))
}

/// The sum of the columns times their coefficients.
pub fn combine(columns: &[Column], coefficients: &[f64], out: &mut [f64]) {
    let length = 16 * BLOCK;
    parallel::map(
        out.chunks_mut(length).enumerate(),
        length * columns.len() / 4,
        |(chunk, out)| {
            out.fill(0.0);
            for (&Column { ref values, centre, scale }, &coefficient) in
                columns.iter().zip(coefficients)
            {
                let values = &values[chunk * length..][..out.len()];
                simd::update(
                    out,
                    [values],
                    inline!(move |sum, [value]| sum + (value - centre) * scale * coefficient),
                );
            }
        },
    );
}

/// One new column for each column of `coefficients`.
pub fn transform(columns: &[Column], coefficients: &DMatrix<f64>) -> Result<Vec<Column<'static>>> {
    let rows = columns[0].values.len();
    parallel::try_map(
        coefficients.as_slice().chunks(columns.len()),
        rows * columns.len(),
        |weights| {
            let mut values = vec![0.0; rows];
            combine(columns, weights, &mut values);
            Ok(values.into())
        },
    )
}

/// Cross-products scaled to a unit diagonal.
pub struct Correlation {
    matrix: DMatrix<f64>,
    pub norms: DVector<f64>,
}

impl Correlation {
    pub fn new(products: &DMatrix<f64>) -> Self {
        let norms = products.diagonal().map(f64::sqrt);
        Self { matrix: products.component_div(&(&norms * norms.transpose())), norms }
    }

    /// Solves products * x = target, unless the columns are too near collinear to trust the answer.
    pub fn solve(&self, target: &DVector<f64>) -> Option<DVector<f64>> {
        let cholesky = self.matrix.clone().cholesky()?;
        let sound = cholesky.l_dirty().diagonal().min() > 1e-3;
        sound.then(|| cholesky.solve(&target.component_div(&self.norms)).component_div(&self.norms))
    }

    /// The least variance of a combination of the columns with coefficients of length one.
    pub fn least_variance(&self) -> f64 {
        self.matrix.symmetric_eigenvalues().min()
    }

    /// Coefficients that make the columns orthonormal, but stretch none by more than 1 / `floor`.
    pub fn whitening(&self, floor: f64) -> DMatrix<f64> {
        let eigen = self.matrix.clone().symmetric_eigen();
        DMatrix::from_fn(self.norms.len(), self.norms.len(), |i, j| {
            eigen.eigenvectors[(i, j)]
                / self.norms[i]
                / eigen.eigenvalues[j].max(floor * floor).sqrt()
        })
    }
}
