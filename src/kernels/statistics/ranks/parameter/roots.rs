//! Roots of mean scores: of one, and of all n that the deletions leave.

use super::Model;
use crate::kernels::design::{Design, Remainder};
use crate::kernels::error::Result;
use crate::kernels::numeric::chebyshev::{self, Chebyshev};
use crate::kernels::numeric::parallel::{self, collect};
use crate::kernels::numeric::root::{self, Probe};
use crate::kernels::numeric::{Buffer, Extent, Vec};
use crate::kernels::statistics::ranks::families::Family;

/// The tolerance on the secant step, relative to the distance travelled. The error is far smaller.
const TOLERANCE: f64 = 1e-11;
/// Solving this many deletions directly is cheaper than a wider bracket or a higher degree.
const FEW: usize = 4;
const MOST_WIDENINGS: usize = 6;
const DEGREES: [usize; 4] = [8, 16, 32, 64];

/// The first root of `function` on the way from `start`, where it has the value `at_start`, to
/// `edge`. `stride` is the first step, and a step below `negligible` ends the search.
pub fn next(
    start: f64,
    at_start: f64,
    stride: f64,
    edge: f64,
    negligible: f64,
    mut function: impl FnMut(f64) -> Result<f64>,
) -> Result<Option<f64>> {
    let (side, limit) = ((edge - start).signum(), (edge - start).abs());
    if at_start == 0.0 || limit == 0.0 {
        return Ok((at_start == 0.0).then_some(start));
    }
    let (mut last, mut is_bracketed) = ((0.0, at_start), false);
    let first = if stride < limit { stride } else { limit / 2.0 };
    let distance = root::search(first, limit, |distance| {
        let outcome = function(start + side * distance);
        let value = outcome.clone().unwrap_or(0.0);
        let root_is_above = value * at_start.signum() > 0.0;
        is_bracketed |= !root_is_above;
        let secant = distance - value * (distance - last.0) / (value - last.1);
        let tolerance = (TOLERANCE * distance).max(negligible).min(1e-3 * (limit - distance));
        let is_close = (secant - distance).abs() <= tolerance;
        is_bracketed |= is_close;
        last = (distance, value);
        // Going out in bounded strides finds the first root rather than a later one.
        let proposal = match is_bracketed {
            false if !(distance < secant && secant < 4.0 * distance) => 4.0 * distance,
            _ => secant,
        };
        let answer = outcome.map(|_| if is_close { secant } else { distance });
        Probe { answer, converged: is_close || value == 0.0, root_is_above, proposal }
    })?;
    Ok(is_bracketed.then_some(start + side * distance))
}

/// The estimate without each point. A few sweeps give every point's mean score as a polynomial on
/// one bracket. A point whose root is not found that way is solved directly.
pub fn of_deletions(model: &Model, design: &Design) -> Result<Vec<f64>> {
    let mut scores = NodeScores::bracketing(model)?;
    let mut roots = Vec::new();
    for degree in DEGREES {
        let basis = Chebyshev::new(degree);
        scores.refine(model, &basis)?;
        let (found, unresolved) = scores.roots(model, &basis)?;
        roots = found;
        if unresolved <= FEW {
            break;
        }
    }
    let missed: Vec<usize> = (0..roots.len()).filter(|&point| roots[point].is_nan()).collect();
    let solved = parallel::try_map(&missed, 8 * model.family.cost() * roots.len(), |&point| {
        let row = model.pairs.rows[point] as usize;
        let ranks = model.pairs.ranks(design.delete(row, &mut Remainder::default()).unweighted()?);
        ranks.and_then(|ranks| model.solve(&ranks)).map_err(|error| error.without(row))
    })?;
    missed.into_iter().zip(solved).for_each(|(point, root)| roots[point] = root);
    Ok(roots)
}

/// (n - 1) L(-point) for each point, at the Chebyshev nodes of a bracket from `high` to `low`.
struct NodeScores {
    low: f64,
    high: f64,
    columns: Vec<Buffer<f64>>,
    /// The rounding error of an entry.
    rounding: f64,
}

impl NodeScores {
    fn column(model: &Model, theta: f64) -> Result<Buffer<f64>> {
        let total = model.ranks.total * model.mean_score(&model.scores, &model.ranks, theta)?;
        let values = model.sweep(theta)?;
        Ok(collect(values.len(), |point| total - values[point]))
    }

    fn bracketing(model: &Model) -> Result<Self> {
        let (family, theta, count) = (model.family, model.theta, model.ranks.total);
        let extent = Extent::of(&Self::column(model, theta)?);
        let largest = extent.magnitude();
        let rounding = 16.0 * f64::EPSILON * count * largest.max(1.0);
        let mut reach = 1.5 * largest / ((count - 1.0) * model.information()?);
        let mut widenings = 0;
        loop {
            // The Gaussian score has poles at the edges, which a polynomial must keep away from.
            let share = if family == Family::Gaussian { 0.75 } else { 1.0 };
            let [high, low] = [1.0, -1.0].map(|side: f64| {
                let room = (family.edge(side) - theta).abs();
                let end = theta + side * reach.min(share * room);
                if share == 1.0 && reach >= room { family.edge(side) } else { end }
            });
            let columns = vec![Self::column(model, high)?, Self::column(model, low)?];
            let scores = Self { low, high, columns, rounding };
            let is_outside = |&point: &usize| {
                scores.columns[0][point] >= 0.0
                    || (scores.columns[1][point] <= 0.0 && !scores.starts_at_edge(model))
            };
            if widenings == MOST_WIDENINGS || (0..count as usize).filter(is_outside).count() <= FEW
            {
                return Ok(scores);
            }
            (reach, widenings) = (2.0 * reach, widenings + 1);
        }
    }

    fn starts_at_edge(&self, model: &Model) -> bool {
        model.family.is_one_sided() && self.low == model.family.origin()
    }

    fn theta(&self, node: f64) -> f64 {
        self.low + (self.high - self.low) * (1.0 + node) / 2.0
    }

    /// Adds the columns that this basis has beyond the present ones.
    fn refine(&mut self, model: &Model, basis: &Chebyshev) -> Result<()> {
        let spacing = (basis.nodes().len() - 1) / (self.columns.len() - 1);
        let mut known = std::mem::take(&mut self.columns).into_iter();
        for (index, &node) in basis.nodes().iter().enumerate() {
            let column = match (index % spacing == 0).then(|| known.next()).flatten() {
                Some(column) => column,
                None => Self::column(model, self.theta(node))?,
            };
            self.columns.push(column);
        }
        Ok(())
    }

    /// The roots, NaN where not found, and how many of those a higher degree might find.
    fn roots(&self, model: &Model, basis: &Chebyshev) -> Result<(Vec<f64>, usize)> {
        let (mut roots, last) = (vec![0.0; model.pairs.len()], self.columns.len() - 1);
        let chunks = roots.chunks_mut(super::RUN).enumerate();
        let unresolved = parallel::try_map(chunks, 20 * last * super::RUN, |(chunk, roots)| {
            let (mut values, mut coefficients) = (vec![0.0; last + 1], vec![0.0; last + 1]);
            let mut unresolved = 0;
            for (root, point) in roots.iter_mut().zip(chunk * super::RUN..) {
                values.iter_mut().zip(&self.columns).for_each(|(v, column)| *v = column[point]);
                let (at_high, at_low) = (values[0], values[last]);
                *root = f64::NAN;
                if at_low <= 0.0 && self.starts_at_edge(model) {
                    *root = self.low;
                } else if at_high < 0.0 && 0.0 < at_low {
                    basis.fit(&values, &mut coefficients);
                    let tail = coefficients[last].abs().max(coefficients[last - 1].abs());
                    if tail > 1e-12 * (at_low - at_high) + self.rounding {
                        unresolved += 1;
                        continue;
                    }
                    let polynomial = |node| Ok(chebyshev::evaluate(&coefficients, node));
                    let stride = 2.0 * at_low / (at_low - at_high);
                    let node = next(-1.0, at_low, stride, 1.0, 0.0, polynomial)?;
                    *root = node.map_or(f64::NAN, |node| self.theta(node));
                }
            }
            Ok(unresolved)
        })?;
        Ok((roots, unresolved.into_iter().sum()))
    }
}
