//! New series from a fitted autoregression and its resampled residuals.

use crate::kernels::sampling::{Stream, Uniform};
use crate::kernels::statistic::prelude::*;
use crate::kernels::statistics::time_series::Lagged;

pub struct Autoregressive {
    summary: Summary,
    /// Lag 1 first.
    coefficients: Vec<f64>,
    /// The standardized series' first values, and its centred residuals.
    start: Vec<f64>,
    residuals: Vec<f64>,
}

impl Autoregressive {
    pub fn fit(values: &[f64], order: usize) -> Result<Self> {
        let (statistic, design) =
            (Lagged::Autoregression { order }, Design::plain(vec![values.len()]));
        if values.len() < statistic.tags().minimum_rows {
            return refuse(
                Status::TooFewRows,
                format!("too few rows: `order` must be at most n / 4, and n is {}", values.len()),
            );
        }
        let Some(summary) = Summary::of(values.into()).filter(|summary| summary.m2.is_finite())
        else {
            return refuse(Status::Infinite, "an autoregression needs finite values");
        };
        let fitted = statistic.prepare(vec![Array::vector(values)], &design)?;
        let mut coefficients = vec![0.0; order];
        fitted.estimate(design.all_rows(), &mut coefficients)?;
        if !is_stationary(coefficients.clone()) {
            return refuse(
                Status::NotStationary,
                "the fitted autoregression is not stationary: difference the series, or use `blocks`",
            );
        }
        let z: Vec<f64> = values.iter().map(|&value| summary.standardize(value)).collect();
        let mut residuals: Vec<f64> =
            (order..z.len()).map(|t| z[t] - predict(&coefficients, &z[..t])).collect();
        let mean = residuals.iter().sum::<f64>() / residuals.len() as f64;
        residuals.iter_mut().for_each(|residual| *residual -= mean);
        Ok(Self { summary, coefficients, start: z[..order].into(), residuals })
    }

    /// `series` is as long as the fitted one.
    pub fn simulate(&self, mut stream: Stream, series: &mut [f64]) {
        let mut t = self.start.len();
        series[..t].copy_from_slice(&self.start);
        Uniform::below(self.residuals.len()).draw(&mut stream, self.residuals.len(), |places| {
            for &place in places {
                series[t] =
                    predict(&self.coefficients, &series[..t]) + self.residuals[place as usize];
                t += 1;
            }
        });
        series.iter_mut().for_each(|z| *z = self.summary.restore(*z));
    }
}

fn predict(coefficients: &[f64], past: &[f64]) -> f64 {
    coefficients.iter().zip(past.iter().rev()).map(|(coefficient, z)| coefficient * z).sum()
}

/// The companion matrix has all its eigenvalues inside the unit circle exactly when every partial
/// autocorrelation, found by running Levinson's recursion backwards, is inside (-1, 1).
fn is_stationary(mut coefficients: Vec<f64>) -> bool {
    while let Some(partial) = coefficients.pop() {
        if partial.abs() >= 1.0 - 1e-12 {
            return false;
        }
        let pairs = coefficients.iter().zip(coefficients.iter().rev());
        coefficients = pairs
            .map(|(own, mirror)| (own + partial * mirror) / (1.0 - partial * partial))
            .collect();
    }
    true
}

#[cfg(test)]
mod tests {
    use super::is_stationary;

    #[test]
    fn order_two_is_stationary_inside_its_triangle() {
        for (a, b) in (-25..25)
            .flat_map(|i| (-15..15).map(move |j| (i as f64 / 10.0 + 0.01, j as f64 / 10.0 + 0.03)))
        {
            assert_eq!(is_stationary(vec![a, b]), b.abs() < 1.0 && b + a.abs() < 1.0, "{a} {b}");
        }
    }
}
