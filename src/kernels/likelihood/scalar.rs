//! The empirical likelihood of a scalar mean.
//!
//! With z the centred values, the maximising weights for every mean are proportional to 1 / (1 + t
//! z) for some t. An interval's end is therefore one root in t. A test centres the values on the
//! tested mean instead, which is also one root, and stays accurate next to the edge of the hull.

use super::adjustment;
use super::tilt::Tilt;
use crate::kernels::numeric::root::{self, Probe};
use crate::kernels::numeric::{Points, Summary};

/// The last step is a Taylor expansion, so the error is the cube of this.
const END_TOLERANCE: f64 = 5e-5;
/// The tolerance on the squared Newton decrement. The error of the ratio is its square.
const RATIO_TOLERANCE: f64 = 1e-7;
/// Below this the quadratic approximation of the ratio is exact to rounding.
const NEGLIGIBLE_RATIO: f64 = 1e-16;

pub struct ScalarEl<'a> {
    points: Points<'a>,
    summary: Summary,
}

/// The maximum at one tested mean.
pub struct Solution {
    /// Infinite outside the open hull.
    pub ratio: f64,
    /// Whether the values average more than the tested mean.
    mean_is_above: bool,
    /// A value's weight is proportional to 1 / (1 + u).
    tilt: Tilt,
    /// The u of the adjusting row.
    extra: Option<f64>,
}

impl Solution {
    pub fn signed_ratio(&self) -> f64 {
        if self.mean_is_above { self.ratio } else { -self.ratio }
    }

    /// The Lagrange multiplier of the values minus the tested mean.
    pub fn multiplier(&self) -> f64 {
        self.tilt.slope
    }

    /// The maximising weights of `values`, then that of any adjusting row. NaN outside the hull.
    pub fn weights(&self, values: &[f64], out: &mut [f64]) {
        let us = values.iter().map(|&value| self.tilt.at(value)).chain(self.extra);
        out.iter_mut().zip(us).for_each(|(weight, u)| *weight = 1.0 / (1.0 + u));
        let total: f64 = out.iter().filter(|weight| !weight.is_nan()).sum();
        out.iter_mut().for_each(|weight| *weight /= total);
    }
}

impl<'a> ScalarEl<'a> {
    /// `None` if there are no points, or a NaN among them.
    pub fn new(points: Points<'a>) -> Option<Self> {
        Summary::of(points).map(|summary| Self { points, summary })
    }

    /// Calls `work` on the likelihood of the values that are not NaN, unless there are none.
    pub fn of_present<T>(values: &[f64], work: impl FnOnce(&ScalarEl) -> T) -> Option<T> {
        let (values, summary) = Summary::of_present(values)?;
        Some(work(&ScalarEl { points: values.as_ref().into(), summary }))
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The a of the Bartlett factor 1 + a / N.
    pub fn bartlett(&self) -> f64 {
        let Summary { m2, m3, m4, .. } = self.summary;
        m4 / (2.0 * m2 * m2) - m3 * m3 / (3.0 * m2 * m2 * m2)
    }

    /// The means whose ratio is at most `critical`.
    pub fn interval(&self, critical: f64, adjusted: bool) -> [f64; 2] {
        [-1.0, 1.0].map(|side| self.end(side, critical, adjusted))
    }

    /// The lower end of the interval for `side` -1, the upper for 1.
    pub fn end(&self, side: f64, critical: f64, adjusted: bool) -> f64 {
        let Summary { min, max, .. } = self.summary;
        if critical.is_nan() || min == max {
            f64::NAN
        } else if critical <= 0.0 {
            self.summary.restore(0.0)
        } else if adjusted {
            self.summary.restore(side * self.adjusted_reach(side, critical))
        } else if critical.is_infinite() {
            if side < 0.0 { min } else { max }
        } else {
            self.summary.restore(self.plain_end(side, critical)).clamp(min, max)
        }
    }

    /// That end minus the mean of the values, with none of the mean's rounding.
    pub fn reach(&self, side: f64, critical: f64) -> f64 {
        if self.summary.min < self.summary.max && 0.0 < critical && critical < f64::INFINITY {
            return self.plain_end(side, critical) / self.summary.scale;
        }
        -self.summary.mean_minus(self.end(side, critical, false))
    }

    /// Tests the mean of the values plus `distance`.
    pub fn solve_from_mean(&self, distance: f64) -> Solution {
        let Summary { centre, scale, residual, .. } = self.summary;
        self.solve_at(centre, residual + distance * scale, false)
    }

    pub fn solve(&self, mean: f64, adjusted: bool) -> Solution {
        // The adjusted ratio levels off far from the data, so clamping only prevents overflow.
        let far = 1e30 / self.summary.scale;
        let centre = self.summary.centre;
        let mean = if adjusted { mean.clamp(centre - far, centre + far) } else { mean };
        self.solve_at(mean, 0.0, adjusted)
    }

    /// Searches x = t / (the t at which the outermost value's weight blows up), in (0, 1).
    fn plain_end(&self, side: f64, critical: f64) -> f64 {
        let Summary { count, centre, scale, residual, min, max, .. } = self.summary;
        let limit = -1.0 / self.summary.standardize(if side < 0.0 { min } else { max });
        let target = critical.sqrt();
        let start = self.first_guess(-side * target) / limit;
        root::search(if start < 0.8 { start } else { 0.7 }, 1.0, |x| {
            let t = x * limit;
            let tilt = Tilt { centre, slope: t * scale, offset: -t * residual };
            let sums = tilt.sums(self.points, &self.summary);
            let (q, p) = (sums.uy, sums.y2);
            let total = count + q;
            let root = (2.0 * (sums.log + count * (q / count).ln_1p())).max(0.0).sqrt();
            let miss = target - root;
            // Derivatives in the root of the ratio, of log t and of the mean.
            let growth = root * total / (count * p - q * q);
            let slope = -root;
            let bend = root * growth * (total + q + p) / total - 1.0;
            let converged = miss.abs() <= END_TOLERANCE * target.min(1.0);
            let last_step = if converged { miss * (slope + 0.5 * miss * bend) } else { 0.0 };
            let z = (last_step - q) / (t * total);
            Probe {
                answer: if z.is_finite() { z } else { -1.0 / limit },
                converged,
                root_is_above: miss > 0.0,
                proposal: x * (1.0 + miss * growth),
            }
        })
    }

    /// The t whose signed root of the ratio is `root`, from the series of that root in t.
    fn first_guess(&self, root: f64) -> f64 {
        let Summary { count, m2, m3, m4, .. } = self.summary;
        let spread = (count * m2).sqrt();
        let skew = m3 / (m2 * spread);
        let cubic = (0.75 * m4 / (m2 * m2) - 0.5) / count - 2.0 / 9.0 * skew * skew;
        let factor = 1.0 + root * (2.0 / 3.0 * skew + root * (8.0 / 9.0 * skew * skew - cubic));
        root * factor.clamp(0.5, 2.0) / spread
    }

    /// How far from the mean, in units of z, the adjusted ratio reaches `critical`.
    fn adjusted_reach(&self, side: f64, critical: f64) -> f64 {
        let Summary { count, centre, scale, residual, m2, .. } = self.summary;
        let target = critical.sqrt();
        root::search(target * (m2 / count).sqrt(), 1e30, |reach| {
            let solution = self.solve_at(centre, residual + side * reach, true);
            let root = solution.ratio.sqrt();
            let extra_weight = (1.0 + adjustment(count)) / (1.0 + solution.extra.unwrap_or(0.0));
            let slope = side * solution.tilt.slope / scale * (extra_weight - count - 1.0) / root;
            let proposal = reach + (target - root) / slope;
            let converged = (proposal - reach).abs() <= 1e-7 * reach;
            let answer = if converged { proposal } else { reach };
            Probe { answer, converged, root_is_above: root < target, proposal }
        })
    }

    /// Maximises the sum of log(1 + lambda g) for g = (value - centre) * scale - shift.
    fn solve_at(&self, centre: f64, shift: f64, adjusted: bool) -> Solution {
        let Summary { count, min, max, scale, m2, m3, .. } = self.summary;
        let mean = -self.summary.standardize(centre) - shift;
        let mean_is_above = mean > 0.0;
        let extra = adjusted.then(|| -adjustment(count) * mean);
        let solution = |ratio: f64, lambda: f64| Solution {
            ratio,
            mean_is_above,
            tilt: Tilt { centre, slope: lambda * scale, offset: -lambda * shift },
            extra: extra.map(|g| lambda * g),
        };

        let [low, high] = [min, max].map(|value| (value - centre) * scale - shift);
        let [low, high] = extra.map_or([low, high], |g| [low.min(g), high.max(g)]);
        if low == 0.0 && high == 0.0 {
            return solution(0.0, 0.0);
        }
        let limit = -1.0 / if mean_is_above { low } else { high };
        if !(low < 0.0 && 0.0 < high && (limit * scale * (max - min)).is_finite()) {
            return solution(f64::INFINITY, f64::NAN);
        }
        let second = m2 + mean * mean;
        let newton = mean / second;
        let quadratic = count * mean * newton;
        if quadratic < NEGLIGIBLE_RATIO {
            let share = extra.map_or(1.0, |_| 1.0 - adjustment(count) / count);
            return solution(quadratic * share * share, newton * share);
        }
        let third = m3 + mean * (3.0 * m2 + mean * mean);
        let start = newton / (1.0 - newton * third / second).clamp(0.5, 2.0) / limit;

        // No weight exceeds 1, so no 1 + u is below 1 / (number of rows).
        let most = 1.0 - 0.5 / (count + 1.0);
        root::search(start.min(0.7), most, |x| {
            let trial = solution(0.0, x * limit);
            let mut sums = trial.tilt.sums(self.points, &self.summary);
            if let Some(u) = trial.extra {
                sums.include(u, 1.0);
            }
            let newton = sums.y / sums.y2;
            let step = newton / (1.0 - newton * sums.y3 / sums.y2).clamp(0.25, 4.0);
            let converged = newton * sums.y <= RATIO_TOLERANCE * sums.log.min(1.0) + 1e-22;
            let last = if converged { step } else { 0.0 };
            let log = sums.log + last * (sums.y - last * (sums.y2 / 2.0 - last * sums.y3 / 3.0));
            Probe {
                answer: solution((2.0 * log).max(0.0), x * (1.0 + last) * limit),
                converged,
                root_is_above: sums.y > 0.0,
                proposal: x * (1.0 + step),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::numeric::Vec;

    fn skewed(count: usize) -> Vec<f64> {
        (1..=count).map(|i| (2.0 * ((i * i) as f64).sin()).exp()).collect()
    }

    #[test]
    fn the_ratio_at_an_end_is_the_critical_value() {
        for count in [6, 40, 5000, 100_000] {
            let values = skewed(count);
            let el = ScalarEl::new(values.as_slice().into()).unwrap();
            for (critical, adjusted) in [(1e-4, false), (3.84, false), (30.0, false), (2.0, true)] {
                for end in el.interval(critical, adjusted) {
                    let ratio = el.solve(end, adjusted).ratio;
                    assert!(
                        (ratio / critical - 1.0).abs() < 1e-9,
                        "{count} {critical} {adjusted}: {ratio}"
                    );
                }
            }
        }
    }

    #[test]
    fn multiplicities_equal_copies() {
        let values = skewed(30);
        let copies = Vec::joined(&[values.clone(), vec![0.5; 200], vec![9.0; 3]]);
        let runs = Points { values: &values, repeated: &[(0.5, 200.0), (9.0, 3.0)] };
        let [runs, copies] = [runs, copies.as_slice().into()].map(|points| {
            let el = ScalarEl::new(points).unwrap();
            let [low, high] = el.interval(3.84, false);
            [low, high, el.solve(1.0, false).ratio]
        });
        assert!(runs.iter().zip(copies).all(|(a, b)| (a / b - 1.0).abs() < 1e-12));
    }

    #[test]
    fn two_values_give_the_binomial_ratio_up_to_the_edge() {
        let el = ScalarEl::new(Points { values: &[1.0; 3], repeated: &[(0.0, 17.0)] }).unwrap();
        for p in [1e-250, 1e-12, 0.1, 0.9, 1.0 - 1e-12] {
            let exact = 2.0 * (3.0 * (0.15f64 / p).ln() + 17.0 * (0.85 / (1.0 - p)).ln());
            assert!((el.solve(p, false).ratio / exact - 1.0).abs() < 1e-12, "{p}");
        }
        assert!(el.solve(0.0, false).ratio.is_infinite());
    }
}
