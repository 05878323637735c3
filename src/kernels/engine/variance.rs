//! The jackknife's variance, bias and acceleration, from one element's row of pseudo-values.

use super::pseudo_values::Element;
use crate::kernels::design::{Members, Strata};
use crate::kernels::numeric::Vec;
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
struct Term {
    stratum: usize,
    summary: Summary,
    coefficient: f64,
    /// Whether the centre is the estimate, as for a survey stratum, or the values' mean.
    about_estimate: bool,
    pv_scale: f64,
}

/// The variance as a sum over the strata.
pub struct Variance<'a> {
    values: &'a [f64],
    strata: &'a Strata,
    /// The estimate minus the row's origin.
    estimate: f64,
    terms: Vec<Term>,
}

impl<'a> Variance<'a> {
    /// `members` is that of `strata`.
    pub fn new(
        values: &'a [f64],
        estimate: f64,
        strata: &'a Strata,
        members: Option<&Members>,
    ) -> Self {
        let summary = |values: &[f64]| Summary::of_present(values).map(|(_, summary)| summary);
        let mut terms = Vec::new();
        if let Some(share) = strata.block_share {
            terms.extend(summary(values).map(|summary| {
                let coefficient = (share / summary.count).sqrt();
                Term {
                    stratum: 0,
                    summary,
                    coefficient,
                    about_estimate: false,
                    pv_scale: summary.count - 1.0,
                }
            }));
            return Self { values, strata, estimate, terms };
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
            terms.extend(summary(of_stratum).map(|summary| Term {
                stratum,
                summary,
                coefficient: 0.0,
                about_estimate,
                pv_scale: 0.0,
            }));
        }
        let units = terms.iter().map(|term| term.summary.count as usize).sum();
        for term in &mut terms {
            term.pv_scale =
                strata.pseudo_value_scale(units) * strata.stratum_factor(term.stratum, units);
            term.coefficient = (1.0 - 1.0 / term.summary.count).sqrt() / term.pv_scale;
        }
        Self { values, strata, estimate, terms }
    }

    pub fn spread(&self) -> Spread {
        let deviation = |term: &Term| {
            let Summary { count, m2, scale, .. } = term.summary;
            let offset =
                if term.about_estimate { term.summary.mean_minus(self.estimate) } else { 0.0 };
            term.coefficient * count.sqrt() * (m2.sqrt() / scale).hypot(offset)
        };
        let unit = unit_scale(self.terms.iter().map(deviation).fold(0.0, f64::max));
        let (mut variance, mut instability, mut bias, mut squares, mut cubes) =
            (0.0, 0.0, 0.0, 0.0, 0.0);
        for term in &self.terms {
            let Summary { count, scale, m2, m3, .. } = term.summary;
            let share = (deviation(term) * unit).powi(2);
            variance += share;
            instability += share * share / (count - 1.0);
            bias -= (count - 1.0) / term.pv_scale * term.summary.mean_minus(self.estimate);
            if m2 > 0.0 {
                let influence = (1.0 - 1.0 / count) / term.pv_scale * (unit / scale);
                squares += count * m2 * influence.powi(2);
                cubes += count * m3 * influence.powi(3);
            }
        }
        let known = if self.terms.is_empty() { f64::NAN } else { 1.0 };
        Spread {
            standard_error: known * variance.sqrt() / unit,
            bias: known * bias + 0.0,
            degrees_of_freedom: variance * variance / instability,
            acceleration: known
                * if squares > 0.0 { cubes / (6.0 * squares.powf(1.5)) } else { 0.0 },
        }
    }

    /// Writes the residuals whose products, summed over the units, are covariances.
    /// An omitted unit gets 0.
    pub fn residuals(&self, out: &mut [f64]) {
        let mut of_stratum = vec![None; self.strata.sizes.len()];
        self.terms.iter().for_each(|term| of_stratum[term.stratum] = Some(term));
        for (unit, (out, &value)) in out.iter_mut().zip(self.values).enumerate() {
            let stratum = if self.strata.block_share.is_some() { 0 } else { self.strata.of(unit) };
            *out = match of_stratum[stratum] {
                None if self.terms.is_empty() => f64::NAN,
                Some(term) if !value.is_nan() => {
                    term.coefficient
                        * if term.about_estimate {
                            value - self.estimate
                        } else {
                            -term.summary.mean_minus(value)
                        }
                }
                _ => 0.0,
            };
        }
    }
}

/// A function that gives the standard error of an element from its row, and 0 if it is degenerate.
pub fn standard_error(strata: &Strata) -> impl Fn(&Element, &[f64]) -> f64 {
    let members = strata.members();
    move |element, row| {
        if element.degenerate.is_some() {
            return 0.0;
        }
        let estimate = element.estimate - element.origin;
        Variance::new(row, estimate, strata, members.as_ref()).spread().standard_error
    }
}
