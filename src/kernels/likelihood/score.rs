//! The score interval and test for a function of counts (Lang 2008).
//!
//! The multinomial likelihood is maximised with the function held at a value, and cells that were
//! not observed may take mass. The *root* is that of Pearson's X^2 between the counts and that fit.

use crate::kernels::error::Result;
use crate::kernels::numeric::root::{Probe, search};
use crate::kernels::numeric::{Vec, parallel};

/// The count of an empty cell, which keeps the function and its gradient defined.
const EMPTY: f64 = 1e-12;
/// A round of steps ends when no fitted count moves by this share of itself.
const STILL: f64 = 1e-11;
/// It has then converged, unless some cell's equation is further out than this.
const BALANCED: f64 = 1e-8;
const STEPS_PER_ROUND: usize = 400;
/// The first round nearly always converges. The last three creep along a kink.
const ROUNDS: [Gains; 5] = [
    Gains { first: 1.0, least: 0.0, most: 1e6, steers: false },
    Gains { first: 0.25, least: 0.0, most: 1e6, steers: false },
    Gains { first: 0.1, least: 0.1, most: 0.1, steers: true },
    Gains { first: 0.02, least: 0.02, most: 0.02, steers: true },
    Gains { first: 0.004, least: 0.0, most: 0.004, steers: true },
];
/// A value that this root does not reach is out of reach.
const LARGEST_ROOT: f64 = 1e8;

/// Plain steps cycle where the function is strongly curved, and crawl where an empty cell is about to
/// take mass. So each cell has a gain, which grows while it moves one way and halves when it turns.
#[derive(Clone, Copy)]
struct Gains {
    first: f64,
    least: f64,
    most: f64,
    /// Whether X^2 itself sets the multiplier. At a kink the gradient alternates, and so cannot.
    steers: bool,
}

/// A function of the fitted counts that ignores the scale of each sample's.
pub trait CountFunction {
    /// Returns the value, and writes the gradient.
    fn at(&mut self, fitted: &[f64], gradient: &mut [f64]) -> Result<f64>;

    fn range(&self) -> [f64; 2];

    /// Whether it may pass through infinity, as the user's own function may.
    fn may_have_pole(&self) -> bool;
}

pub struct Score<'a, F> {
    pub counts: &'a [f64],
    /// The value at the counts themselves. NaN is 0 / 0, which rules nothing out.
    pub estimate: f64,
    pub function: F,
    pub allowance: Allowance,
}

/// What the fit cannot see of an estimate's error, as when each of many classes has few rows.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub variance: f64,
    pub bias: f64,
}

impl Allowance {
    /// An end's distance from the estimate, given the fit's.
    fn widen(self, distance: f64, root: f64) -> f64 {
        distance.hypot(root * self.variance.sqrt()) + (-root.signum() * self.bias).max(0.0)
    }
}

impl<F: CountFunction> Score<'_, F> {
    pub fn interval(&mut self, root: f64) -> Result<[f64; 2]> {
        if self.estimate.is_nan() {
            return Ok(self.function.range());
        }
        let ends = [self.end(-root)?, self.end(root)?];
        Ok(match ends {
            [Some(low), Some(high)] => [low, high],
            _ => self.function.range(),
        })
    }

    /// The root at which an end of the interval is `value`.
    pub fn root(&mut self, value: f64) -> Result<f64> {
        let [low, high] = self.function.range();
        if value < low || high < value {
            return Ok(f64::INFINITY);
        }
        if self.estimate.is_nan() || value == self.estimate {
            return Ok(0.0);
        }
        let (side, gap) = ((value - self.estimate).signum(), (value - self.estimate).abs());
        let wald = gap / self.deviation()?;
        let start = if wald.is_normal() { wald.clamp(1e-3, 1e3) } else { 2.0 };
        let (mut last, mut bracket) = ([0.0, -gap], [0.0, f64::INFINITY]);
        search(start, f64::INFINITY, |root| {
            let end = self.reach(side * root);
            let miss = end.as_ref().map_or(0.0, |&end| side * (end - value));
            // Where the end is a limit of the range, many roots have no miss. The least is wanted.
            let is_short = miss < 0.0;
            let step =
                if miss == 0.0 { f64::NAN } else { miss * (root - last[0]) / (miss - last[1]) };
            bracket[usize::from(!is_short)] = root;
            let is_near = (root - last[0]).abs() < 1e-3 * root && step.abs() < 1e-10 * root;
            let is_narrow = bracket[1] - bracket[0] < 1e-10 * (root + 1e-3);
            let is_beyond = is_short && root > LARGEST_ROOT;
            last = [root, miss];
            Probe {
                converged: is_near || is_narrow || is_beyond || end.is_err(),
                answer: end.map(|_| if is_beyond { f64::INFINITY } else { root }),
                root_is_above: is_short,
                proposal: (root - step).clamp(0.0, 4.0 * root),
            }
        })
    }

    /// The end of `interval` on the side of this signed root.
    fn reach(&mut self, root: f64) -> Result<f64> {
        let side = usize::from(root > 0.0);
        if self.function.may_have_pole() {
            return Ok(self.interval(root.abs())?[side]);
        }
        Ok(self.end(root)?.unwrap_or(self.function.range()[side]))
    }

    /// `None` if the fit has passed a pole, so that values of either sign are within reach.
    fn end(&mut self, root: f64) -> Result<Option<f64>> {
        let (side, limit) = (root.signum(), self.function.range()[usize::from(root > 0.0)]);
        if self.estimate == limit {
            return Ok(Some(limit));
        }
        let value = self.fit(root)?;
        if value.is_nan() {
            return Ok(Some(limit));
        }
        if self.function.may_have_pole() {
            let counts: Vec<f64> = self.counts.iter().map(|count| count.max(EMPTY)).collect();
            let start = self.function.at(&counts, &mut vec![0.0; counts.len()])?;
            if side * (start - value) > 1e-8 * (1.0 + start.abs()) {
                return Ok(None);
            }
        }
        let distance = (side * (value - self.estimate)).max(0.0);
        let end = match self.allowance.widen(distance, root) {
            _ if distance.is_infinite() => value,
            widened if widened > distance || distance == 0.0 => self.estimate + side * widened,
            _ => value,
        };
        Ok(Some(if side * (end - limit) > 0.0 { limit } else { end }))
    }

    /// Empty cells share one count. The ripple keeps a symmetric table off a saddle point.
    fn start(&self) -> Vec<f64> {
        let share = 1.0 / self.counts.len() as f64;
        let start = |(cell, &count): (usize, &f64)| {
            let ripple = 1.0 + 1e-4 * (cell as f64 * 0.618_034).fract();
            ripple * if count > 0.0 { count } else { share }
        };
        self.counts.iter().enumerate().map(start).collect()
    }

    /// The delta method's standard error, near the counts.
    pub fn deviation(&mut self) -> Result<f64> {
        let (fitted, mut gradient) = (self.start(), vec![0.0; self.counts.len()]);
        self.function.at(&fitted, &mut gradient)?;
        Ok(deviation(&fitted, &gradient))
    }

    /// The value at the fit m = n / (1 - t), where t is `root` times the gradient over the deviation.
    /// NaN if the fit is pushed out of the function's domain.
    ///
    /// There is no such fit if the function has an extreme or a kink within reach, as kappa has at
    /// -1. The steps then circle that place, and the outermost value that they find is taken.
    fn fit(&mut self, root: f64) -> Result<f64> {
        let (fitted, side) = (self.start(), root.signum());
        let mut walk = Walk {
            gradient: vec![0.0; fitted.len()],
            before: fitted.clone(),
            fitted,
            root,
            multiplier: 0.0,
            value: f64::NAN,
            outermost: self.estimate,
        };
        for (number, gains) in ROUNDS.into_iter().enumerate() {
            let earlier = walk.value;
            let outcome = self.round(&mut walk, gains)?;
            let is_at_reach = (self.pearson(&walk.fitted) / (root * root) - 1.0).abs() < 1e-4;
            // Rounding in a gradient can keep the equations from balancing at the right value.
            let is_steady = (walk.value - earlier).abs() <= 1e-9 * walk.value.abs();
            // The estimate may be the function's own limit, which no range names.
            let is_stuck = (walk.value - self.estimate).abs() <= 1e-10 * (1.0 + walk.value.abs());
            match outcome {
                Outcome::Blocked if number > 0 => return Ok(f64::NAN),
                Outcome::Balanced if is_at_reach || root.abs() < 1e-3 => return Ok(walk.value),
                _ if is_at_reach && is_steady => return Ok(walk.value),
                _ if number == 1 && is_stuck => break,
                _ if !is_at_reach && number == 0 => self.revive(&mut walk)?,
                _ => (),
            }
        }
        // A little further, so that the extreme itself is inside.
        let distance = Some(walk.outermost - self.estimate).filter(|gap| gap.is_finite());
        Ok(walk.outermost + side * 1e-5 * distance.unwrap_or(0.0).abs())
    }

    /// Empty cells that help only together can die together. They start again, without the others.
    fn revive(&mut self, walk: &mut Walk) -> Result<()> {
        let start = self.start();
        self.function.at(&start, &mut walk.gradient)?;
        for (cell, slope) in walk.gradient.iter().enumerate() {
            if self.counts[cell] > 0.0 || slope * walk.root > 0.0 {
                walk.fitted[cell] = start[cell];
            }
        }
        Ok(())
    }

    fn round(&mut self, walk: &mut Walk, gains: Gains) -> Result<Outcome> {
        let Walk { fitted, before, gradient, root, .. } = walk;
        let mut motions = vec![Motion { gain: gains.first, imbalance: 0.0 }; fitted.len()];
        let (mut worst, mut outcome) = (f64::INFINITY, Outcome::Unsettled);
        for _ in 0..STEPS_PER_ROUND {
            parallel::check()?;
            let value = self.function.at(fitted, gradient)?;
            let (deviation, mut longest) = (deviation(fitted, gradient), 0.0f64);
            if value.is_finite() && deviation.is_finite() {
                let (reach, used) = (*root * *root, || self.pearson(fitted));
                if gains.first < 1.0
                    && *root * (value - walk.outermost) > 0.0
                    && used() <= 1.0001 * reach
                {
                    walk.outermost = value;
                }
                if gains.steers {
                    walk.multiplier *= 1.0 + gains.first * (2.0 * reach / (reach + used()) - 1.0);
                } else if deviation > 0.0 {
                    walk.multiplier = *root / deviation;
                }
                before.copy_from_slice(fitted);
                (walk.value, worst) = (value, 0.0);
                for (cell, motion) in motions.iter_mut().enumerate() {
                    let (count, pull) =
                        (self.counts[cell].max(EMPTY), walk.multiplier * gradient[cell]);
                    longest = longest.max(motion.step(&mut fitted[cell], count, pull, gains));
                    worst = worst.max(motion.imbalance.abs());
                }
            } else {
                outcome = Outcome::Blocked;
                for (cell, motion) in motions.iter_mut().enumerate() {
                    longest = longest.max((fitted[cell] / before[cell] - 1.0).abs());
                    fitted[cell] = (fitted[cell] + before[cell]) / 2.0;
                    motion.gain /= 2.0;
                }
            }
            if longest < STILL {
                break;
            }
        }
        Ok(if worst < BALANCED { Outcome::Balanced } else { outcome })
    }

    fn pearson(&self, fitted: &[f64]) -> f64 {
        self.counts.iter().zip(fitted).map(|(count, own)| (count - own).powi(2) / own).sum()
    }
}

struct Walk {
    fitted: Vec<f64>,
    /// The last fitted counts at which the function was defined, and its value there.
    before: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    root: f64,
    /// Of the gradient, which gives t.
    multiplier: f64,
    /// Among the values whose X^2 is within reach.
    outermost: f64,
}

enum Outcome {
    Balanced,
    Unsettled,
    /// By the edge of the function's domain.
    Blocked,
}

#[derive(Clone, Copy)]
struct Motion {
    gain: f64,
    /// How far the cell's equation is out, between -1 and 1.
    imbalance: f64,
}

impl Motion {
    /// Moves a fitted count, and returns by what share of itself.
    #[inline]
    fn step(&mut self, fitted: &mut f64, count: f64, pull: f64, gains: Gains) -> f64 {
        let imbalance = (count - *fitted + *fitted * pull) / (count + *fitted * (1.0 + pull.abs()));
        let agreement = imbalance * self.imbalance;
        if agreement != 0.0 {
            self.gain = (self.gain * if agreement > 0.0 { 1.2 } else { 0.5 })
                .clamp(gains.least, gains.most);
        }
        self.imbalance = imbalance;
        let step = (self.gain * imbalance.abs()).min(4.0);
        *fitted = if imbalance > 0.0 { *fitted * (1.0 + step) } else { *fitted / (1.0 + step) };
        step
    }
}

/// The delta method's standard error, if the fitted counts were the expected ones.
pub fn deviation(fitted: &[f64], gradient: &[f64]) -> f64 {
    fitted.iter().zip(gradient).map(|(count, slope)| count * slope * slope).sum::<f64>().sqrt()
}

/// The second of two cells as a share of both. Its fit has a closed form, which is Wilson's.
pub struct Share(pub [f64; 2]);

impl Share {
    pub fn interval(&self, root: f64) -> [f64; 2] {
        let ([others, events], half_square) = (self.0, root * root / 2.0);
        let total = others + events;
        if total == 0.0 {
            return [0.0, 1.0];
        }
        let far =
            events + half_square + root * (events * others / total + half_square / 2.0).sqrt();
        let high = if others == 0.0 { 1.0 } else { (far / (total + root * root)).min(1.0) };
        [events * (events / total) / far, high]
    }

    pub fn root(&self, value: f64) -> f64 {
        let [others, events] = self.0;
        let miss = (events * (1.0 - value) - others * value).abs();
        match value {
            0.0..=1.0 if miss == 0.0 => 0.0,
            0.0..=1.0 => miss / ((others + events) * value * (1.0 - value)).abs().sqrt(),
            _ => f64::INFINITY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Second;

    impl CountFunction for Second {
        fn at(&mut self, fitted: &[f64], gradient: &mut [f64]) -> Result<f64> {
            let total = fitted[0] + fitted[1];
            gradient.copy_from_slice(&[-fitted[1], fitted[0]].map(|part| part / (total * total)));
            Ok(fitted[1] / total)
        }

        fn range(&self) -> [f64; 2] {
            [0.0, 1.0]
        }

        fn may_have_pole(&self) -> bool {
            false
        }
    }

    #[test]
    fn the_closed_form_is_the_solvers_answer() {
        for counts in [[50.0, 0.0], [0.0, 20.0], [7.0, 3.0], [1e6, 1.0], [0.3, 2.5]] {
            let estimate = counts[1] / (counts[0] + counts[1]);
            let mut score = Score {
                counts: &counts,
                estimate,
                function: Second,
                allowance: Allowance::default(),
            };
            for root in [0.1, 1.96, 30.0] {
                let ends = score.interval(root).unwrap();
                for (end, closed) in ends.into_iter().zip(Share(counts).interval(root)) {
                    assert!((end - closed).abs() <= 1e-8 * closed, "{counts:?} {end} {closed}");
                    let (found, closed) = (score.root(end).unwrap(), Share(counts).root(end));
                    assert!((found - closed).abs() <= 1e-7 * closed, "{counts:?} {found} {closed}");
                }
            }
        }
    }
}
