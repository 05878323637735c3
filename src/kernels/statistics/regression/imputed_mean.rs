//! The mean of a response whose missing values are predicted by a regression on the others.

use super::least_squares::LeastSquares;
use super::model::{Sample, Target};
use super::update::Update;
use crate::kernels::numeric::linalg::{dot, mat_vec};
use crate::kernels::statistic::prelude::*;

pub struct ImputedMean {
    /// The regression on the respondents.
    fit: LeastSquares,
    mean: f64,
    masses: Vec<f64>,
    mass: f64,
    /// Each response or prediction minus the mean, times the fit's scale.
    deviations: Vec<f64>,
    /// The non-respondents' total of each basis column.
    imputed_totals: Vec<f64>,
}

impl Target for ImputedMean {
    const ROWS: &str = "respondents";

    fn new(sample: &Sample, rows: Rows) -> Result<Self> {
        let y = sample.y.values.as_ref();
        let masses: Vec<f64> = (0..y.len()).map(|row| rows.mass(row)).collect();
        let masses_where = |missing: bool| -> Vec<f64> {
            y.iter().zip(&masses).map(|(y, mass)| mass * f64::from(y.is_nan() == missing)).collect()
        };
        let (present, absent) = (masses_where(false), masses_where(true));
        // A missing response is set to this origin, and predicted as that minus its residual.
        let heaviest = (0..y.len()).fold(0, |a, b| if present[b] > present[a] { b } else { a });
        let origin = y[heaviest];
        let mut deviations: Vec<f64> =
            y.iter().map(|&y| if y.is_nan() { origin } else { y }).collect();
        let fit = LeastSquares::new(&deviations, &sample.x, sample.intercept, Some(present))?;
        let scale = fit.scale;
        let deviation = inline!(move |[y, residual]: [f64; 2]| {
            if y.is_nan() { -residual } else { y * scale - origin * scale }
        });
        simd::fill(&mut deviations, [y, fit.residuals()], deviation);
        let mass: f64 = masses.iter().sum();
        let excess = dot(&deviations, &masses) / mass;
        deviations.iter_mut().for_each(|deviation| *deviation -= excess);
        let basis = fit.columns.chunks(fit.rows).take(fit.width);
        let imputed_totals = basis.map(|column| dot(column, &absent)).collect();
        Ok(Self { fit, mean: origin + excess / scale, masses, mass, deviations, imputed_totals })
    }

    fn fit(&self) -> &LeastSquares {
        &self.fit
    }

    fn write(&self, out: &mut [f64]) {
        out[0] = self.mean;
    }

    /// The mass, the deviation, and a non-respondent's coordinates.
    fn terms(&self) -> Vec<f64> {
        let fit = &self.fit;
        let mut terms = vec![1.0; fit.rows];
        terms.extend(&self.deviations);
        for column in fit.columns.chunks(fit.rows).take(fit.width) {
            let imputed = |(row, value): (usize, &f64)| value * f64::from(fit.mass(row) == 0.0);
            terms.extend(column.iter().enumerate().map(imputed));
        }
        terms
    }

    fn write_change(&self, update: &Update, sums: &[f64], factor: f64, out: &mut [f64]) -> bool {
        let mass = self.mass + sums[0];
        let imputed_totals =
            self.imputed_totals.iter().zip(&sums[2..]).map(|(before, change)| before + change);
        let reimputed: f64 =
            imputed_totals.zip(&update.shift).map(|(total, shift)| total * shift).sum();
        out[0] = factor * (sums[1] + reimputed) / mass / self.fit.scale;
        mass >= KEPT * self.mass
    }

    fn delete_rows(&self, design: &Design, press_residuals: &[f64], out: &mut [f64]) -> Result<()> {
        let (pv_scale, total, unit) =
            (design.pseudo_value_scale(), self.mass, 1.0 / self.fit.scale);
        mat_vec(&self.fit.columns, self.fit.rows, &self.imputed_totals, out);
        simd::update(
            out,
            [press_residuals, &self.deviations, &self.masses],
            inline!(move |reach, [press, deviation, mass]| {
                let rest = if total - mass < KEPT * total { f64::NAN } else { total - mass };
                pv_scale * (mass * deviation + reach * press) / rest * unit
            }),
        );
        Ok(())
    }

    fn tolerance(&self, _design: &Design, _deletions: &mut [f64]) -> Tolerance {
        Tolerance {
            absolute: self.fit.rounding / self.mass.sqrt() / self.fit.scale,
            ..Tolerance::COPIED
        }
    }
}
