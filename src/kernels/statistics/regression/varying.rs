//! The error variance of y = x'beta + w'a(t) + error, where x is measured with known noise.

use super::model::ALONE;
use super::spline::{Residuals, Spline};
use crate::kernels::numeric::linalg::{self, Column, Matrix, Vector, dot};
use crate::kernels::statistic::prelude::*;

const TOO_NOISY: &str = "`measurement_cov` exceeds the variation in the data";

pub struct VaryingCoefficientErrorVariance {
    /// Square, with a row for each column of X.
    pub measurement_cov: Vec<f64>,
    pub pieces: Option<usize>,
    pub intercept: bool,
}

impl VaryingCoefficientErrorVariance {
    /// Constants are in the span of an intercept, so with one, centring changes no residual.
    fn columns(&self, array: &Array) -> Vec<Column<'static>> {
        let column = |values: &[f64]| {
            let extent = Extent::of(values);
            let centre = if self.intercept { extent.centre(values.len() as f64) } else { 0.0 };
            let scale = unit_scale((extent.max - centre).max(centre - extent.min));
            Column { values: Vec::from(values).into(), centre, scale }
        };
        array.columns().map(column).collect()
    }
}

impl Statistic for VaryingCoefficientErrorVariance {
    fn tags(&self) -> Tags {
        Tags { fixed_cost: 20_000, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [y, x, w, t] = arrays(data);
        let rows = y.rows;
        let width = w.columns().len();
        if width >= rows {
            let message = format!("too few rows: `W` has {width} columns and {rows} rows");
            return refuse(Status::TooFewRows, message);
        }
        let mut varying = self.columns(&w);
        varying.extend(self.intercept.then(|| Column::plain(vec![1.0; rows])));
        let mut responses = self.columns(&x);
        let p = responses.len();
        responses.extend(self.columns(&y));
        let scaled = |i: usize, j: usize| {
            self.measurement_cov[i * p + j] * responses[i].scale * responses[j].scale
        };
        let (error_cov, unit) = (linalg::from_fn(p, p, scaled), 1.0 / responses[p].scale);
        let offsets: Vec<f64> = responses.iter().map(|c| (c.centre * c.scale).abs()).collect();

        let default = ((rows - 1).isqrt() + 1).min(rows / (5 * varying.len())).max(1);
        let spline = Spline::new(&t.values, self.pieces.unwrap_or(default), varying, responses)?;
        let rounding = |(length, offset): (&f64, f64)| {
            1e-12 * length + 4.0 * f64::EPSILON * offset * (rows as f64).sqrt()
        };
        let rounding = spline.response_lengths().iter().zip(offsets).map(rounding).collect();
        let full = spline.residuals(None)?;
        let model = Model { spline, full, error_cov, rounding, unit, rows };

        let df = model.df(rows, &model.full, 2)?;
        if model.full.triangle[(p, p)].abs() <= model.rounding[p] {
            return refuse(
                Status::NoVariation,
                "the fit is exact, so there is no residual variation",
            );
        }
        if model.correct(&model.full, df)?.rss <= 0.0 {
            return refuse(Status::Undefined, format!("the variance is not positive: {TOO_NOISY}"));
        }
        Ok(Box::new(model))
    }
}

/// All in the columns' scaled units.
struct Model {
    spline: Spline,
    /// The residuals of X and then y, once the varying part is projected out.
    full: Residuals,
    error_cov: Matrix,
    /// For each of those columns, the length up to which residuals are rounding errors.
    rounding: Vec<f64>,
    /// The unit of y.
    unit: f64,
    rows: usize,
}

/// The regression of the residuals of y on those of X, corrected for the measurement error.
struct Corrected {
    rss: f64,
    slopes: Vector,
    /// Times its transpose, it is the inverse of the corrected cross-products.
    whitening: Matrix,
}

impl Model {
    /// The rows that the varying part leaves, which must exceed the columns of X by `spare`.
    fn df(&self, rows: usize, residuals: &Residuals, spare: usize) -> Result<f64> {
        let needed = residuals.rank + self.error_cov.nrows() + spare;
        if rows < needed {
            let message = format!(
                "too few rows for that many `pieces`: they need at least {needed}, and there are {rows}"
            );
            return refuse(Status::TooFewRows, message);
        }
        Ok((rows - residuals.rank) as f64)
    }

    /// Corrects for measurement error. It starts from the uncorrected fit, to stay accurate when
    /// that is close.
    fn correct(&self, residuals: &Residuals, df: f64) -> Result<Corrected> {
        let (triangle, p) = (&residuals.triangle, self.error_cov.nrows());
        if let Some(j) = (0..p).find(|&j| triangle[(j, j)].abs() <= self.rounding[j]) {
            let message = format!(
                "column {j} of `X` is collinear with the varying part and the other columns"
            );
            return refuse(Status::Collinear, message);
        }
        let mut inverse = linalg::identity(p, p);
        for mut column in inverse.column_iter_mut() {
            parallel::check()?;
            triangle.view((0, 0), (p, p)).solve_upper_triangular_mut(&mut column);
        }
        let error_cov = linalg::cross(&inverse, &self.error_cov) * &inverse * df;
        let factor = linalg::cholesky(linalg::identity(p, p) - &error_cov, |d| d * d > ALONE);
        let Some(root) = factor.map(|factor| factor.unpack()) else {
            let message = format!("{TOO_NOISY}, or `X` is nearly collinear with the varying part");
            return refuse(Status::Undefined, message);
        };
        let mut whitening = inverse.transpose();
        for mut column in whitening.column_iter_mut() {
            parallel::check()?;
            root.solve_lower_triangular_mut(&mut column);
        }
        let plain = Vector::from_fn(p, |j, _| triangle[(j, p)]);
        let mut correction = &error_cov * &plain;
        let inflation = plain.dot(&correction);
        root.solve_lower_triangular_mut(&mut correction);
        Ok(Corrected {
            rss: triangle[(p, p)].powi(2) - inflation - correction.norm_squared(),
            slopes: inverse * plain + whitening.tr_mul(&correction),
            whitening: whitening.transpose(),
        })
    }

    fn variance(&self, rows: usize, residuals: &Residuals) -> Result<f64> {
        let df = self.df(rows, residuals, 1)?;
        Ok(self.correct(residuals, df)?.rss / (df - self.error_cov.nrows() as f64))
    }
}

impl Fitted for Model {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let variance = match rows.unweighted()? {
            None => self.variance(self.rows, &self.full)?,
            Some(counts) => self.variance(
                counts.iter().sum::<u32>() as usize,
                &self.spline.residuals(Some(counts))?,
            )?,
        };
        out[0] = variance * self.unit * self.unit;
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.deletes_single_rows() {
            return refit_deletions(self, design, estimate, out);
        }
        let (p, pv_scale) = (self.error_cov.nrows(), design.pseudo_value_scale());
        let variance = self.variance(self.rows, &self.full)?;
        let df = self.df(self.rows, &self.full, 2)? - 1.0;
        let Corrected { rss, slopes, whitening } = self.correct(&self.full, df)?;
        self.spline.map_rows(out, |leverage, residuals| {
            if 1.0 - leverage <= ALONE {
                return 0.0;
            }
            let (x, y) = (&residuals[..p], residuals[p]);
            let directions = whitening.as_slice().chunks(p.max(1));
            let slack = 1.0 - leverage - directions.map(|d| dot(d, x).powi(2)).sum::<f64>();
            if slack <= ALONE * (1.0 - leverage) {
                return f64::NAN;
            }
            let rest = rss - (y - dot(slopes.as_slice(), x)).powi(2) / slack;
            pv_scale * (variance - rest / (df - p as f64)) * self.unit * self.unit
        })?;
        if let Some(row) = out.iter().position(|value| value.is_nan()) {
            let message = format!("{TOO_NOISY}, or `X` is collinear with the varying part");
            return refuse(Status::Undefined, message).map_err(|error| error.without(row));
        }
        Ok(Tolerance::refitted(design))
    }
}
