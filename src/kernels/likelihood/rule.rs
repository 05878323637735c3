//! How the likelihood of pseudo-values becomes an interval or a test of their statistic.
//!
//! The published rules take the parameter for the mean of the pseudo-values. The others measure it
//! from the estimate, and bend that distance by the statistic's curvature.

use super::scalar::{ScalarEl, Solution};
use crate::kernels::numeric::{Summary, simd};

/// A side's critical root grows by at most this share.
const MOST_WIDENING: f64 = 1.0 / 3.0;
/// A corrected end is at least this share as far out as Student's.
const FLOOR: f64 = 2.0 / 3.0;
/// The limit on the curvature times the standard error.
const MOST_CURVATURE: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    /// The ratio for the mean of the rows.
    Plain,
    /// The same with the adjusting row.
    Adjusted,
    /// Centred on the estimate, and bent by the curvature.
    Centred,
    /// That, with a critical value for each side and a floor.
    Corrected,
}

/// What the critical root of the ratio is multiplied by, for the lower end and for the upper. A
/// small sample understates its own skewness and kurtosis, and these make up for it.
pub fn side_factors(summary: &Summary) -> [f64; 2] {
    let Summary { count, m2, m3, m4, .. } = *summary;
    if m2 == 0.0 {
        return [1.0; 2];
    }
    let skewness = m3 / (m2 * (count * m2).sqrt());
    let kurtosis = ((m4 / (m2 * m2) - 2.0) / count).max(0.0);
    [-skewness, skewness].map(|skewness| 1.0 + (kurtosis + skewness / 3.0).min(MOST_WIDENING))
}

/// A signed ratio over the square of its side's factor. A positive one is on the lower side.
pub fn over_side_factor(signed_ratio: f64, factors: [f64; 2]) -> f64 {
    signed_ratio / factors[usize::from(signed_ratio < 0.0)].powi(2)
}

/// The weights of one sample's units, which are numbered from `first`.
#[derive(Clone, Copy)]
pub struct UnitWeights<'a> {
    pub first: usize,
    pub weights: &'a [f64],
}

/// The curvature of a weighted statistic: a large unit pulls the estimate towards itself.
/// `row` has NaN for omitted units, and `el` is the likelihood of the others.
pub fn size_curvature<'a>(
    el: &ScalarEl,
    row: &[f64],
    samples: impl Iterator<Item = UnitWeights<'a>>,
) -> f64 {
    let summary = *el.summary();
    let (mut pull, mut counted) = (0.0, 0.0);
    for UnitWeights { first, weights } in samples {
        let [total, weighted, squares] = simd::sums(
            [&row[first..first + weights.len()], weights],
            inline!(move |[value, weight]| {
                let z = summary.standardize(value);
                let is_counted = weight > 0.0 && !z.is_nan();
                let [weight, z] = if is_counted { [weight, z] } else { [0.0; 2] };
                [weight, weight * z, z * z]
            }),
        );
        if total > 0.0 {
            pull += squares * weighted / total;
            counted += squares;
        }
    }
    // Each sample counts by its share of the variance. Samples that have units in common share it.
    -pull / f64::max(counted, summary.count * summary.m2) / summary.m2 * summary.scale
}

/// One element under one rule. Values are measured from the estimate if the rule centres them, and
/// otherwise as the pseudo-values are.
pub struct Inference<'a> {
    el: &'a ScalarEl<'a>,
    rule: Rule,
    standard_error: f64,
    /// Twice the curvature, times the standard error.
    bend: f64,
}

impl<'a> Inference<'a> {
    pub fn new(el: &'a ScalarEl<'a>, rule: Rule, curvature: f64) -> Self {
        let Summary { count, m2, scale, .. } = *el.summary();
        let standard_error = (m2 / (count - 1.0)).sqrt() / scale;
        let bend = 2.0 * (curvature * standard_error).clamp(-MOST_CURVATURE, MOST_CURVATURE);
        Self { el, rule, standard_error, bend: if bend.is_nan() { 0.0 } else { bend } }
    }

    /// The values whose `signed_ratio` is at most `critical` in size.
    pub fn interval(&self, critical: f64) -> [f64; 2] {
        let reaches = match self.rule {
            Rule::Plain | Rule::Adjusted => {
                return self.el.interval(critical, self.rule == Rule::Adjusted);
            }
            Rule::Centred => [-1.0, 1.0].map(|side| self.el.reach(side, critical)),
            Rule::Corrected => {
                let floor = FLOOR * critical.sqrt() * self.standard_error;
                let [lower, upper] = side_factors(self.el.summary());
                [(-1.0, lower), (1.0, upper)].map(|(side, factor)| {
                    let reach = self.el.reach(side, critical * factor * factor);
                    if reach.abs() < floor { side * floor } else { reach }
                })
            }
        };
        reaches.map(|distance| self.bent(distance, f64::exp_m1))
    }

    /// What is referred to the null distribution, negative where the data lie below `value`.
    pub fn signed_ratio(&self, value: f64) -> f64 {
        let ratio = self.solve(value).signed_ratio();
        if self.rule != Rule::Corrected || ratio.is_nan() {
            return ratio;
        }
        let ceiling = (self.distance(value) / (FLOOR * self.standard_error)).powi(2);
        over_side_factor(ratio, side_factors(self.el.summary())).abs().min(ceiling).copysign(ratio)
    }

    pub fn solve(&self, value: f64) -> Solution {
        match self.rule {
            Rule::Plain | Rule::Adjusted => self.el.solve(value, self.rule == Rule::Adjusted),
            Rule::Centred | Rule::Corrected => self.el.solve_from_mean(self.distance(value)),
        }
    }

    /// The distance from the pseudo-values' mean that bends to `value`. Infinite if none does.
    fn distance(&self, value: f64) -> f64 {
        self.bent(value, |x| if x < -1.0 { f64::NEG_INFINITY } else { x.ln_1p() })
    }

    /// `curve(2 c distance) / (2 c)`, for a curve through the origin with slope 1.
    fn bent(&self, distance: f64, curve: impl Fn(f64) -> f64) -> f64 {
        if self.bend.abs() < f64::EPSILON {
            return distance;
        }
        curve(self.bend * (distance / self.standard_error)) / self.bend * self.standard_error
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_at_an_end_is_the_critical_value() {
        let values = [1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 4.0, 6.0, 2.0, 9.0];
        let el = ScalarEl::new(values.as_slice().into()).unwrap();
        for rule in [Rule::Plain, Rule::Adjusted, Rule::Centred, Rule::Corrected] {
            for (critical, curvature) in [(0.1, 0.0), (3.0, 0.2), (5.0, -9.0)] {
                let inference = Inference::new(&el, rule, curvature);
                let [low, high] =
                    inference.interval(critical).map(|end| inference.signed_ratio(end));
                assert!(
                    (low / critical - 1.0).abs() < 1e-7 && (high / critical + 1.0).abs() < 1e-7
                );
            }
        }
    }
}
