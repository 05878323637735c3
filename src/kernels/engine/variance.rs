//! The jackknife's variance, bias and acceleration, from one element's row of pseudo-values.

use crate::kernels::design::{Members, Strata};
use crate::kernels::numeric::summary::{Summary, unit_scale};

pub struct Spread {
    pub standard_error: f64,
    pub bias: f64,
    /// Welch and Satterthwaite's, over the strata.
    pub degrees_of_freedom: f64,
    /// Of the BCa interval. 0 where it is 0 / 0.
    pub acceleration: f64,
}

/// One stratum's units, which add the sum of (coefficient * (value - centre))^2 to the variance.
struct Part {
    stratum: usize,
    summary: Summary,
    coefficient: f64,
    /// Whether the centre is the estimate, as for a stratum, or the values' mean.
    about_estimate: bool,
    gain: f64,
}

pub struct Parts<'a> {
    values: &'a [f64],
    strata: &'a Strata,
    /// The estimate minus the row's origin.
    estimate: f64,
    parts: Vec<Part>,
}

impl<'a> Parts<'a> {
    /// `members` is that of `strata`.
    pub fn new(
        values: &'a [f64],
        estimate: f64,
        strata: &'a Strata,
        members: Option<&Members>,
    ) -> Self {
        let summary = |values: &[f64]| Summary::of_present(values).map(|(_, summary)| summary);
        let mut parts = Vec::new();
        if let Some(share) = strata.block_share {
            parts.extend(summary(values).map(|summary| {
                let coefficient = (share / summary.count).sqrt();
                Part {
                    stratum: 0,
                    summary,
                    coefficient,
                    about_estimate: false,
                    gain: summary.count - 1.0,
                }
            }));
            return Self { values, strata, estimate, parts };
        }
        let (mut rest, mut gathered) = (values, Vec::new());
        for (stratum, &size) in strata.sizes.iter().enumerate() {
            let of_stratum = match members {
                None => rest.split_off(..size).expect("the strata hold every unit"),
                Some(members) => {
                    gathered.clear();
                    gathered.extend(members.of(stratum).iter().map(|&unit| values[unit as usize]));
                    &gathered
                }
            };
            let about_estimate = strata.is_reweighted(stratum);
            parts.extend(summary(of_stratum).map(|summary| Part {
                stratum,
                summary,
                coefficient: 0.0,
                about_estimate,
                gain: 0.0,
            }));
        }
        let units = parts.iter().map(|part| part.summary.count as usize).sum();
        for part in &mut parts {
            part.gain =
                strata.pseudo_value_scale(units) * strata.stratum_factor(part.stratum, units);
            part.coefficient = (1.0 - 1.0 / part.summary.count).sqrt() / part.gain;
        }
        Self { values, strata, estimate, parts }
    }

    pub fn spread(&self) -> Spread {
        let deviation = |part: &Part| {
            let Summary { count, m2, scale, .. } = part.summary;
            let offset =
                if part.about_estimate { part.summary.mean_minus(self.estimate) } else { 0.0 };
            part.coefficient * count.sqrt() * (m2.sqrt() / scale).hypot(offset)
        };
        let unit = unit_scale(self.parts.iter().map(deviation).fold(0.0, f64::max));
        let (mut variance, mut instability, mut bias, mut squares, mut cubes) =
            (0.0, 0.0, 0.0, 0.0, 0.0);
        for part in &self.parts {
            let Summary { count, scale, m2, m3, .. } = part.summary;
            let share = (deviation(part) * unit).powi(2);
            variance += share;
            instability += share * share / (count - 1.0);
            bias -= (count - 1.0) / part.gain * part.summary.mean_minus(self.estimate);
            if m2 > 0.0 {
                let influence = (1.0 - 1.0 / count) / part.gain * (unit / scale);
                squares += count * m2 * influence.powi(2);
                cubes += count * m3 * influence.powi(3);
            }
        }
        let known = if self.parts.is_empty() { f64::NAN } else { 1.0 };
        Spread {
            standard_error: known * variance.sqrt() / unit,
            bias: known * bias + 0.0,
            degrees_of_freedom: variance * variance / instability,
            acceleration: known
                * if squares > 0.0 { cubes / (6.0 * squares.powf(1.5)) } else { 0.0 },
        }
    }

    /// Writes the terms whose products, summed over the units, are covariances. 0 for an omitted unit.
    pub fn residuals(&self, out: &mut [f64]) {
        let mut of_stratum = vec![None; self.strata.sizes.len()];
        self.parts.iter().for_each(|part| of_stratum[part.stratum] = Some(part));
        for (unit, (out, &value)) in out.iter_mut().zip(self.values).enumerate() {
            let stratum = if self.strata.block_share.is_some() { 0 } else { self.strata.of(unit) };
            *out = match of_stratum[stratum] {
                None if self.parts.is_empty() => f64::NAN,
                Some(part) if !value.is_nan() => {
                    part.coefficient
                        * if part.about_estimate {
                            value - self.estimate
                        } else {
                            -part.summary.mean_minus(value)
                        }
                }
                _ => 0.0,
            };
        }
    }
}
