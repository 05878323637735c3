//! The root of a square system on resamples and without each unit.

use super::function::RowsAt;
use super::linearization::{self, FirstSteps, Linearization};
use crate::kernels::design::repeated;
use crate::kernels::numeric::linalg::{self, Vector};
use crate::kernels::statistic::prelude::*;

/// Up to this many rows every deletion is iterated, though that takes quadratic time.
const ALWAYS_EXACT: usize = 2000;
/// Beyond it, a second-order step serves where n times its cube is no more than this.
const THIRD_ORDER: f64 = 1e-6;

pub struct Refits<'a> {
    pub system: RowsAt<'a>,
    pub linear: &'a Linearization,
    /// Solves for the parameters on these rows from scratch, which is slow but reliable.
    pub solve_afresh: &'a dyn Fn(&[usize]) -> Result<Vector>,
    /// The parameters to report.
    pub components: &'a [usize],
    /// The message for a deletion that leaves the derivative singular.
    pub singular: &'a str,
}

impl Refits<'_> {
    pub fn estimate(&self, counts: &[u32], out: &mut [f64]) -> Result<()> {
        let removed =
            |(row, &count): (usize, &u32)| (count != 1).then(|| (row, 1.0 - f64::from(count)));
        let removal: Vec<_> = counts.iter().enumerate().filter_map(removed).collect();
        let theta = match self.linear.solve_without(self.system, &removal, None)? {
            Some(effect) => self.linear.moved(&effect.shift),
            None => (self.solve_afresh)(&repeated(counts))?,
        };
        report(&theta, self.components, out);
        Ok(())
    }

    /// As `Fitted::deletions`, for a design whose rows are those of the system.
    pub fn deletions(&self, design: &Design, out: &mut [f64]) -> Result<Tolerance> {
        let (linear, rows, units) = (self.linear, design.row_count(), design.unit_count());
        let iterate = &linear.iterate;
        let steps = FirstSteps::new(linear, design)?;
        let first = steps.shifts(self.singular)?;
        // The second derivatives take 8 p^2 calls, and save at least one for each unit.
        let is_worthwhile = units > (8 * first.ncols().pow(2)).min(ALWAYS_EXACT);
        let curvatures = if is_worthwhile { linear.curvatures(self.system)? } else { None };
        let shifts = match &curvatures {
            Some(curvatures) => steps.second_order(&first, curvatures, self.singular)? + &first,
            None => first.clone(),
        };
        let may_skip = rows > ALWAYS_EXACT && curvatures.is_some();
        let factor = |&k: &usize| -design.pseudo_value_scale() * iterate.scales[k];
        let factors: Vec<f64> = self.components.iter().map(factor).collect();
        let chosen =
            linalg::scale_columns(shifts.select_columns(self.components), factors.iter().copied());
        out.copy_from_slice(chosen.as_slice());
        for unit in 0..units {
            if may_skip && rows as f64 * first.row(unit).amax().powi(3) <= THIRD_ORDER {
                continue;
            }
            let (removal, kept) = linearization::deletion(design, unit);
            let start = Some(shifts.row(unit).transpose());
            let shift = match linear.solve_without(self.system, &removal, start)? {
                Some(effect) => effect.shift,
                None => {
                    let theta =
                        (self.solve_afresh)(&kept()).map_err(|error| error.without(unit))?;
                    Vector::from_fn(theta.len(), |k, _| {
                        (theta[k] - iterate.theta[k]) / iterate.scales[k]
                    })
                }
            };
            for ((out, &k), factor) in out.chunks_mut(units).zip(self.components).zip(&factors) {
                out[unit] = factor * shift[k];
            }
        }
        Ok(Tolerance::COPIED)
    }
}

pub fn report(theta: &Vector, components: &[usize], out: &mut [f64]) {
    out.iter_mut().zip(components).for_each(|(out, &k)| *out = theta[k]);
}
