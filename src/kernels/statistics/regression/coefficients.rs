//! The least-squares coefficients, and what deleting a row says about that row.

use super::least_squares::LeastSquares;
use super::model::{Sample, Target};
use super::update::Update;
use crate::kernels::design::Remainder;
use crate::kernels::numeric::linalg::{for_each_band, mat_vec};
use crate::kernels::statistic::prelude::*;

pub struct Coefficients(LeastSquares);

impl Target for Coefficients {
    fn new(sample: &Sample, rows: Rows) -> Result<Self> {
        sample.fit(rows).map(Self)
    }

    fn fit(&self) -> &LeastSquares {
        &self.0
    }

    fn write(&self, out: &mut [f64]) {
        out.copy_from_slice(&self.0.coefficients);
    }

    fn write_change(&self, update: &Update, _: &[f64], factor: f64, out: &mut [f64]) -> bool {
        for ((out, to_coefficients), unit) in
            out.iter_mut().zip(self.0.to_coefficients.column_iter()).zip(&self.0.units)
        {
            *out = factor * to_coefficients.dot(&update.shift) * unit;
        }
        true
    }

    fn delete_rows(&self, design: &Design, press_residuals: &[f64], out: &mut [f64]) -> Result<()> {
        let LeastSquares { rows, width, ref columns, ref to_coefficients, ref units, .. } = self.0;
        let pv_scale = design.pseudo_value_scale();
        for_each_band(out, rows, width + width * width / 8, |band, parts| {
            for ((part, to_coefficients), &unit) in
                parts.iter_mut().zip(to_coefficients.as_slice().chunks(width)).zip(units)
            {
                mat_vec(&columns[band.start..], rows, to_coefficients, part);
                simd::update(
                    part,
                    [&press_residuals[band.clone()]],
                    inline!(move |reach, [press]| pv_scale * reach * press * unit),
                );
            }
        })
    }

    fn tolerance(&self, design: &Design, deletions: &mut [f64]) -> Tolerance {
        let (fit, units) = (&self.0, design.unit_count());
        // What residuals of rounding size would do, in each coefficient's own units.
        let reach = 4.0 * design.pseudo_value_scale() * fit.rounding
            / (fit.rows as f64 * units as f64).sqrt();
        clear_rounding(deletions, units, |j| {
            reach * fit.to_coefficients.column(j).norm() * fit.units[j]
        });
        Tolerance::COPIED
    }

    fn extras(&self, sample: &Sample, design: &Design, leverages: &[f64]) -> Result<FitInfo> {
        let fit = &self.0;
        let root_df = ((fit.rows - fit.width - 1) as f64).sqrt();
        // The residual from the fit without the row, and its ratio to its own standard error.
        let (mut errors, mut ratios) = (vec![0.0; fit.rows], vec![0.0; fit.rows]);
        let (rss, unit) = (fit.rss, 1.0 / fit.scale);
        simd::fill(
            &mut errors,
            [fit.residuals(), leverages],
            inline!(move |[residual, leverage]| residual / (1.0 - leverage) * unit),
        );
        let is_tested = fit.masses.is_none();
        if is_tested {
            simd::fill(
                &mut ratios,
                [fit.residuals(), leverages],
                inline!(move |[e, leverage]| root_df * e / (rss * (1.0 - leverage) - e * e).sqrt()),
            );
        }
        // Beyond this ratio the row holds nearly all of the residual sum of squares.
        let cancelled = root_df / KEPT.sqrt();
        for row in (0..fit.rows).filter(|_| rss > 0.0) {
            if 1.0 - leverages[row] < KEPT || ratios[row].is_nan() || ratios[row].abs() > cancelled
            {
                let rest = sample.fit(design.delete(row, &mut Remainder::default()))?;
                let (error, basis) = (rest.residuals()[row], rest.columns.chunks(rest.rows));
                let distance: f64 = basis.take(rest.width).map(|column| column[row].powi(2)).sum();
                errors[row] = error / rest.scale;
                ratios[row] = root_df * error / (rest.rss * (1.0 + distance)).sqrt();
            }
        }
        let mut extras = vec![("leverage", Vec::from(leverages)), ("loo_residuals", errors)];
        extras.extend(is_tested.then_some(("studentized_residuals", ratios)));
        Ok(FitInfo { extras, ..FitInfo::default() })
    }
}
