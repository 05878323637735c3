//! A weighted least-squares fit, as an orthonormal basis of the predictors and the residuals.
//!
//! The basis comes from Cholesky QR, repeated until the cross-products are well conditioned. That
//! is as accurate as Householder's QR, and its passes run on bands of rows in parallel.

use crate::kernels::numeric::linalg::{
    self, Matrix, Vector, cross_products, for_each_band, mat_vec,
};
use crate::kernels::numeric::parallel::stoppable;
use crate::kernels::numeric::total_mass;
use crate::kernels::statistic::prelude::*;

/// Each pass gains five digits of conditioning or more.
const MOST_PASSES: usize = 8;
/// A mean variance inflation up to this costs one pass about a digit.
const WELL_CONDITIONED: f64 = 16.0;
/// A combination of predictors that is this small beside its terms is zero.
const COLLINEAR: f64 = 1e-11;
/// The same for the residuals.
const EXACT: f64 = 128.0 * f64::EPSILON;
/// Rows that are transformed at once, within the first-level cache.
const STRIP: usize = 128;

pub struct LeastSquares {
    pub rows: usize,
    /// The number of coefficients.
    pub width: usize,
    /// The basis, orthonormal under the masses, and then the residuals times `scale`.
    pub columns: Buffer<f64>,
    /// Rows of mass zero have coordinates and residuals too.
    pub masses: Option<Vec<f64>>,
    pub coefficients: Vec<f64>,
    /// Column j turns a move along the basis into one of coefficient j, in its own `units`.
    pub to_coefficients: Matrix,
    pub units: Vec<f64>,
    pub scale: f64,
    /// The sum of squares of the scaled residuals. Exactly zero if they are rounding errors.
    pub rss: f64,
    /// The length up to which scaled residuals are rounding errors.
    pub rounding: f64,
}

/// A column enters as `value * scale - shift * anchor`, where the anchor is the scaled column that
/// is most nearly constant. With an intercept that is centring, and without one it is as accurate.
struct Entry<'a> {
    values: &'a [f64],
    scale: f64,
    shift: f64,
}

impl LeastSquares {
    pub fn new(y: &[f64], x: &Array, intercept: bool, masses: Option<Vec<f64>>) -> Result<Self> {
        let rows = y.len();
        let mass = total_mass(rows, masses.as_deref());
        if mass == 0.0 {
            return refuse(Status::TooFewRows, "no row remains to fit the regression on");
        }
        let ones = vec![1.0; rows];
        let given = intercept.then_some(ones.as_slice()).into_iter().chain(x.columns()).chain([y]);
        let (entries, anchor) = anchored(given, masses.as_deref(), mass);
        let width = entries.len() - 1;
        let mut columns = enter(&entries, &entries[anchor])?;
        let roots = masses.as_ref().map(|all| all.iter().map(|m| m.sqrt()).collect::<Vec<_>>());
        let roots = roots.as_ref().unwrap_or(&ones);

        let mut products = cross_products(&columns, roots)?;
        let lengths = products.diagonal().map(f64::sqrt);
        // Centring does not shrink a value's rounding error, so the shift counts towards it.
        let uncertainty = |share: f64| {
            let of_column = |j: usize, _| {
                share * lengths[j] + 2.0 * f64::EPSILON * entries[j].shift.abs() * mass.sqrt()
            };
            Vector::from_fn(width + 1, of_column)
        };
        let collinear = uncertainty(COLLINEAR);
        let mut total = linalg::identity(width + 1, width + 1);
        for pass in 1.. {
            if let Some(column) = (0..width).find(|&j| products[(j, j)] == 0.0) {
                return refuse_collinear(column, intercept);
            }
            let found = stoppable(width.pow(3), move || orthonormalizer(&products));
            let Some((step, is_last)) = found.filter(|_| pass <= MOST_PASSES) else {
                return refuse(
                    Status::NotConverged,
                    "the columns of `X` could not be orthogonalized",
                );
            };
            total = if pass == 1 { step.clone() } else { total * &step };
            if let Some(column) = (0..width).find(|&j| total.column(j).abs().dot(&collinear) > 1.0)
            {
                return refuse_collinear(column, intercept);
            }
            transform(&mut columns, rows, &step)?;
            if is_last {
                break;
            }
            products = cross_products(&columns, roots)?;
        }

        let rounding = total.column(width).abs().dot(&uncertainty(EXACT));
        let residuals = &mut columns[width * rows..];
        let [mut rss] = simd::sums(
            [residuals, roots],
            inline!(|[residual, root]| [(residual * root) * (residual * root)]),
        );
        if rss <= rounding * rounding {
            rss = 0.0;
            let fitted = residuals.iter_mut().zip(roots).filter(|(_, root)| **root > 0.0);
            fitted.for_each(|(residual, _)| *residual = 0.0);
        }

        let shifts = Vector::from_iterator(width + 1, entries.iter().map(|entry| entry.shift));
        let unshifted = total.row(anchor) - shifts.tr_mul(&total);
        total.set_row(anchor, &unshifted);
        let scale = entries[width].scale;
        let units: Vec<f64> = entries[..width].iter().map(|entry| entry.scale / scale).collect();
        let coefficients = (0..width).map(|j| 0.0 - total[(j, width)] * units[j]).collect();
        let to_coefficients = total.view((0, 0), (width, width)).transpose();
        Ok(Self {
            rows,
            width,
            columns,
            masses,
            coefficients,
            to_coefficients,
            units,
            scale,
            rss,
            rounding,
        })
    }

    pub fn residuals(&self) -> &[f64] {
        &self.columns[self.width * self.rows..]
    }

    pub fn mass(&self, row: usize) -> f64 {
        self.masses.as_ref().map_or(1.0, |masses| masses[row])
    }

    pub fn leverages(&self) -> Result<Vec<f64>> {
        let mut leverages = vec![0.0; self.rows];
        for_each_band(&mut leverages, self.rows, 1 + self.width / 2, |band, out| {
            for column in self.columns.chunks(self.rows).take(self.width) {
                linalg::add_products(out[0], &column[band.clone()], &column[band.clone()]);
            }
            if let Some(masses) = &self.masses {
                linalg::multiply(out[0], &masses[band]);
            }
        })?;
        Ok(leverages)
    }
}

/// The entries, and which of them is the anchor. The last is the response.
fn anchored<'a>(
    columns: impl Iterator<Item = &'a [f64]>,
    masses: Option<&[f64]>,
    mass: f64,
) -> (Vec<Entry<'a>>, usize) {
    let (mut entries, mut constancy) = (Vec::new(), Vec::new());
    for values in columns {
        let extent = Extent::weighted(values, masses);
        let (centre, scale) = (extent.centre(mass), unit_scale(extent.magnitude()));
        entries.push(Entry { values, scale, shift: centre * scale });
        constancy.push(if centre == 0.0 { 0.0 } else { centre.abs() / extent.width() });
    }
    let steadier = |best: usize, j: usize| if constancy[j] > constancy[best] { j } else { best };
    let anchor = (0..entries.len() - 1).fold(0, steadier);
    let level = if constancy[anchor] > 1.0 { entries[anchor].shift } else { f64::INFINITY };
    entries.iter_mut().for_each(|entry| entry.shift /= level);
    entries[anchor].shift = 0.0;
    (entries, anchor)
}

fn enter(entries: &[Entry], anchor: &Entry) -> Result<Buffer<f64>> {
    let (rows, anchor_scale) = (anchor.values.len(), anchor.scale);
    let mut columns = Buffer::stale(rows * entries.len());
    for_each_band(&mut columns, rows, 2 * entries.len(), |band, parts| {
        for (&Entry { values, scale, shift }, part) in entries.iter().zip(parts) {
            simd::fill(
                part,
                [&values[band.clone()], &anchor.values[band.clone()]],
                // Fused, so that only the small difference is rounded.
                inline!(
                    move |[value, anchor]| (anchor * anchor_scale).mul_add(-shift, value * scale)
                ),
            );
        }
    })?;
    Ok(columns)
}

/// The triangular map towards an orthonormal basis and residuals, and whether it gets there.
fn orthonormalizer(products: &Matrix) -> Option<(Matrix, bool)> {
    let width = products.nrows() - 1;
    let lengths = products.diagonal().map(f64::sqrt);
    let inverse_root = |ridge: f64| {
        let entry = |i: usize, j: usize| match i == j {
            true => 1.0 + ridge,
            false => products[(i, j)] / (lengths[i] * lengths[j]),
        };
        let root = linalg::from_fn(width, width, entry).cholesky()?.unpack();
        root.solve_lower_triangular(&linalg::identity(width, width))
    };
    let ridge = 1e-13 * width as f64;
    let plain = inverse_root(0.0).filter(|inverse| inverse.norm_squared() < 1.0 / ridge);
    let is_last =
        plain.as_ref().is_some_and(|p| p.norm_squared() <= WELL_CONDITIONED * width as f64);
    let inverse = plain.or_else(|| inverse_root(ridge))?;
    let basis = linalg::from_fn(width, width, |i, j| inverse[(j, i)] / lengths[i]);
    let fitted = &basis * basis.tr_mul(&products.view((0, width), (width, 1)));
    let mut step = linalg::identity(width + 1, width + 1);
    step.view_mut((0, 0), (width, width)).copy_from(&basis);
    step.view_mut((0, width), (width, 1)).copy_from(&-fitted);
    Some((step, is_last))
}

/// Multiplies the matrix by an upper triangular one, in place.
fn transform(matrix: &mut [f64], rows: usize, step: &Matrix) -> Result<()> {
    let count = step.nrows();
    for_each_band(matrix, rows, count + count * count / 16, |band, parts| {
        let stride = STRIP.min(band.len());
        let mut strip = vec![0.0; stride * count];
        for start in (0..band.len()).step_by(stride) {
            parallel::check_or_unwind();
            let rows = start..band.len().min(start + stride);
            for (part, copy) in parts.iter().zip(strip.chunks_mut(stride)) {
                copy[..rows.len()].copy_from_slice(&part[rows.clone()]);
            }
            for (j, (part, weights)) in
                parts.iter_mut().zip(step.as_slice().chunks(count)).enumerate()
            {
                mat_vec(&strip, stride, &weights[..=j], &mut part[rows.clone()]);
            }
        }
    })
}

fn refuse_collinear<T>(column: usize, intercept: bool) -> Result<T> {
    let (column, others) = match intercept {
        true => (column.saturating_sub(1), "constant or a combination of the intercept and"),
        false => (column, "zero or a combination of"),
    };
    let message = format!(
        "the columns are collinear: column {column} of `X` is {others} other columns, so its coefficient is not determined"
    );
    refuse(Status::Collinear, message)
}
