//! The exact likelihood ratio of survival probabilities, after Thomas and Grunkemeier.
//!
//! Under a constraint every hazard D / r becomes D / (r + lambda). The searches run over the *room*:
//! lambda plus the fewest survivors of any run, which is positive.

use std::ops::Range;

use super::kaplan_meier::Runs;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::likelihood::equation::{Joint, Likelihood};
use crate::kernels::likelihood::vector::{Maximum, OUTSIDE};
use crate::kernels::numeric::root::{self, Probe};
use crate::kernels::numeric::{Vec, simd};

/// The tolerance on the distance to a root, in standard errors. A last Newton step squares it.
const TOLERANCE: f64 = 1e-8;

pub struct Censored<'a>(pub &'a Runs);

/// The runs of failures between two chosen times.
struct Stretch<'a> {
    runs: &'a Runs,
    span: Range<usize>,
    /// The rows that reach its end.
    reaching: f64,
}

/// A stretch under one multiplier.
struct Tilted {
    multiplier: f64,
    ratio: f64,
    /// The log of the chance of surviving the stretch, and its derivative by the multiplier.
    log_chance: f64,
    slope: f64,
}

/// log(1 + x) for |x| <= 1/15, in a form that vectorises.
#[inline(always)]
fn small_log(x: f64) -> f64 {
    let z = x / (2.0 + x);
    let s = z * z;
    z * (2.0 + s * (2.0 / 3.0 + s * (0.4 + s * (2.0 / 7.0 + s * (2.0 / 9.0 + s * (2.0 / 11.0))))))
}

impl Stretch<'_> {
    fn fewest(&self) -> f64 {
        self.runs.survivors[self.span.end - 1]
    }

    fn chance(&self) -> f64 {
        self.runs.survival[self.span.end] / self.runs.survival[self.span.start]
    }

    fn tilt(&self, room: f64) -> Tilted {
        let (Runs { failures, survivors, survival, .. }, fewest) = (self.runs, self.fewest());
        let (multiplier, Range { start, end }) = (room - fewest, self.span.clone());
        let split =
            start + survivors[start..end].partition_point(|&left| left > 16.0 * multiplier.abs());
        let [mut half_ratio, shift, mut slope] = simd::sums(
            [&failures[start..split], &survivors[start..split]],
            inline!(move |[failures, left]| {
                let (at_risk, room) = (failures + left, left + multiplier);
                let log = small_log(-multiplier * failures / (at_risk * room));
                [
                    failures * small_log(multiplier / at_risk) + left * log,
                    log,
                    failures / (room * (room + failures)),
                ]
            }),
        );
        let mut log_chance = (survival[split] / survival[start]).ln() - shift;
        for (&failures, &left) in failures[split..end].iter().zip(&survivors[split..end]) {
            let (at_risk, room) = (failures + left, (left - fewest) + room);
            let log = (failures / room).ln_1p();
            half_ratio += failures * (multiplier / at_risk).ln_1p();
            if left > 0.0 {
                half_ratio += left * (log - (failures / left).ln_1p());
            }
            log_chance -= log;
            slope += failures / room / (room + failures);
        }
        Tilted { multiplier, ratio: 2.0 * half_ratio, log_chance, slope }
    }

    /// Newton's method in the logarithm of the room. `judge` gives the step in the multiplier, and
    /// whether it is the last.
    fn search(&self, start: f64, judge: impl Fn(&Tilted) -> (f64, bool)) -> (f64, Tilted, f64) {
        root::search(start, f64::INFINITY, |room| {
            let tilted = self.tilt(room);
            let (step, converged) = judge(&tilted);
            let proposal = room * (step / room).clamp(-30.0, 30.0).exp();
            let last_step = if converged { step } else { 0.0 };
            Probe {
                answer: (room + last_step, tilted, last_step),
                converged,
                root_is_above: step > 0.0,
                proposal,
            }
        })
    }

    /// The ratio for this chance of surviving the stretch, and its room.
    fn solve(&self, chance: f64) -> (f64, f64) {
        if self.span.is_empty() {
            let is_possible = 0.0 < chance && chance <= 1.0;
            return (
                if is_possible { 2.0 * self.reaching * chance.ln().abs() } else { f64::INFINITY },
                0.0,
            );
        }
        if chance == self.chance() {
            return (0.0, self.fewest());
        }
        if !(0.0 < chance && chance < 1.0) {
            return (f64::INFINITY, 0.0);
        }
        let (room, tilted, step) = self.search(self.fewest().max(1.0), |tilted| {
            let miss = chance.ln() - tilted.log_chance;
            (miss / tilted.slope, miss.abs() <= TOLERANCE * tilted.slope.sqrt().min(1.0))
        });
        ((tilted.ratio + tilted.slope * step * (2.0 * tilted.multiplier + step)).max(0.0), room)
    }

    /// The lower end of the interval for `side` -1, the upper for 1.
    fn end(&self, side: f64, critical: f64) -> f64 {
        if self.span.is_empty() {
            return if side < 0.0 { (-critical / (2.0 * self.reaching)).exp() } else { 1.0 };
        }
        let (fewest, target) = (self.fewest(), side * critical.sqrt());
        if critical <= 0.0 || (side < 0.0 && fewest == 0.0) {
            return self.chance();
        }
        if critical.is_infinite() {
            return side.max(0.0);
        }
        let guess = if fewest > 0.0 {
            fewest + target / self.tilt(fewest).slope.sqrt()
        } else {
            critical / 2.0
        };
        let (_, tilted, step) = self.search(guess.max(fewest / 4.0), |tilted| {
            let root = tilted.ratio.max(0.0).sqrt().copysign(tilted.multiplier);
            let growth = if root == 0.0 {
                tilted.slope.sqrt()
            } else {
                tilted.multiplier * tilted.slope / root
            };
            ((target - root) / growth, (target - root).abs() <= TOLERANCE * target.abs().min(1.0))
        });
        (tilted.log_chance + tilted.slope * step).exp().min(1.0)
    }
}

impl Censored<'_> {
    /// From one component's time, or from the beginning, to a later one's.
    fn stretch(&self, from: Option<usize>, to: usize) -> Stretch<'_> {
        let Runs { ends, reaching, .. } = self.0;
        Stretch {
            runs: self.0,
            span: from.map_or(1, |from| ends[from])..ends[to],
            reaching: reaching[to],
        }
    }

    /// Each failure's share of the fall of the curve with these hazards. What is left at the last
    /// chosen time is shared by the rows that outlive it.
    fn weights(&self, hazards: &[f64]) -> Vec<f64> {
        let Runs { cells, failures, outliving, .. } = self.0;
        let (mut left, mut shares) = (1.0, vec![0.0; 2 * hazards.len()]);
        for run in 1..hazards.len() {
            shares[2 * run] = left * hazards[run] / failures[run];
            left *= 1.0 - hazards[run];
        }
        let mut weights: Vec<f64> = cells.iter().map(|&cell| shares[cell as usize]).collect();
        outliving.iter().for_each(|&row| weights[row as usize] = left / outliving.len() as f64);
        weights
    }
}

fn refuse_adjusted(adjusted: bool) -> Result<()> {
    match adjusted {
        false => Ok(()),
        true => refuse(
            Status::Undefined,
            "the exact censored-data likelihood has no form for `adjusted=True`, and is finite for every probability in (0, 1)",
        ),
    }
}

impl Likelihood for Censored<'_> {
    fn joint(&self, components: &[usize], values: &[f64], adjusted: bool) -> Result<Joint> {
        refuse_adjusted(adjusted)?;
        let Runs { failures, survivors, .. } = self.0;
        let mut tested: Vec<_> = components.iter().copied().zip(values.iter().copied()).collect();
        tested.sort_unstable_by_key(|&(component, _)| component);
        let mut hazards: Vec<f64> =
            failures.iter().zip(survivors).map(|(d, left)| d / (d + left)).collect();
        let (mut ratio, mut from, mut before, mut has_weights) = (0.0, None, 1.0, true);
        for (component, value) in tested {
            let stretch = self.stretch(from, component);
            let (part, room) = stretch.solve(value / before);
            if part.is_infinite() || before <= 0.0 {
                return Ok((OUTSIDE, components.len()));
            }
            // No weights exist if the constraint puts probability where there is no row.
            has_weights &= !stretch.span.is_empty() || part == 0.0;
            for run in stretch.span.clone() {
                hazards[run] =
                    failures[run] / (failures[run] + (survivors[run] - stretch.fewest()) + room);
            }
            (ratio, from, before) = (ratio + part, Some(component), value);
        }
        has_weights &= !self.0.outliving.is_empty() || hazards.last() == Some(&1.0);
        let weights = if has_weights { self.weights(&hazards) } else { Vec::new() };
        Ok((Maximum { ratio, weights }, components.len()))
    }

    fn centre_and_error(&self, component: usize) -> Result<(f64, f64)> {
        let stretch = self.stretch(None, component);
        let [low, high] = [-1.0, 1.0].map(|side| stretch.end(side, 1.0));
        Ok((stretch.chance(), (high - low) / 2.0))
    }

    fn influence(&self, component: usize, out: &mut [f64]) -> Result<()> {
        self.0.row_deletions(component, out.len() as f64 - 1.0, out);
        Ok(())
    }

    fn signed_ratio(&self, component: usize, value: f64, adjusted: bool) -> Result<f64> {
        refuse_adjusted(adjusted)?;
        let stretch = self.stretch(None, component);
        let (ratio, _) = stretch.solve(value);
        Ok(if value > stretch.chance() { -ratio } else { ratio })
    }

    fn interval(&self, component: usize, critical: [f64; 2], adjusted: bool) -> Result<[f64; 2]> {
        refuse_adjusted(adjusted)?;
        let stretch = self.stretch(None, component);
        Ok([stretch.end(-1.0, critical[0]), stretch.end(1.0, critical[1])])
    }
}
