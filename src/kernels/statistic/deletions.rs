//! What the fast forms of `Fitted::deletions` share: their tolerance, and refits where they cancel.

use super::Fitted;
use crate::kernels::design::{Design, Remainder};
use crate::kernels::error::Result;
use crate::kernels::numeric::{Extent, Vec, parallel};

/// The rounding of a refitted estimate, relative to its size.
pub const REFIT_ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Taking more than this share out of a total may cancel digits, so that deletion is refitted.
pub const DOMINANT: f64 = 0.25;
/// A sum of squares that keeps less than this share of itself has lost digits, and is refitted.
pub const KEPT: f64 = 1e-4;

/// Pseudo-values within `relative * |T| + absolute` of each other are equal up to rounding.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    /// For pseudo-values that are copied rather than computed.
    pub const COPIED: Self = Self { relative: 2.0 * f64::EPSILON, absolute: 0.0 };

    /// For differences computed directly from terms of this size.
    pub fn direct(size: f64) -> Self {
        Self { absolute: 64.0 * f64::EPSILON * size, ..Self::COPIED }
    }

    pub fn at(self, estimate: f64) -> f64 {
        self.relative * estimate.abs() + self.absolute
    }

    /// For differences between two nearly equal estimates.
    pub fn refitted(design: &Design) -> Self {
        Self { relative: REFIT_ROUNDING * design.pseudo_value_scale(), absolute: 0.0 }
    }
}

/// `Fitted::deletions` by one refit for each unit.
pub fn refit_deletions(
    fitted: &(impl Fitted + ?Sized),
    design: &Design,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<Tolerance> {
    refit(fitted, design, estimate, |unit| unit, out)?;
    Ok(Tolerance::refitted(design))
}

/// Refits the units whose first component in `out` is NaN. That is how a fast form marks a deletion
/// that it cannot compute accurately.
pub fn refit_gaps(
    fitted: &impl Fitted,
    design: &Design,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<()> {
    let units = design.unit_count();
    if !Extent::of(&out[..units]).sum.is_nan() || !estimate[0].is_finite() {
        return Ok(());
    }
    let gaps: Vec<usize> = (0..units).filter(|&unit| out[unit].is_nan()).collect();
    if gaps.is_empty() {
        return Ok(());
    }
    let mut refits = vec![0.0; gaps.len() * estimate.len()];
    refit(fitted, design, estimate, |gap| gaps[gap], &mut refits)?;
    for (out, refits) in out.chunks_mut(units).zip(refits.chunks(gaps.len())) {
        gaps.iter().zip(refits).for_each(|(&unit, &value)| out[unit] = value);
    }
    Ok(())
}

/// Fills `out`, a row for each component, with the deletions of `unit_at(0)`, `unit_at(1)` and so on.
fn refit(
    fitted: &(impl Fitted + ?Sized),
    design: &Design,
    estimate: &[f64],
    unit_at: impl Fn(usize) -> usize + Sync,
    out: &mut [f64],
) -> Result<()> {
    let (count, cost_each) = (out.len() / estimate.len(), 2 * design.row_count() * estimate.len());
    parallel::fill(out, count, cost_each, 1, |remainder: &mut Remainder, index, values| {
        let unit = unit_at(index);
        fitted
            .estimate(design.delete(unit, remainder), values)
            .map_err(|error| error.without(unit))?;
        as_deletions(values, estimate, design.pseudo_value_scale());
        Ok(())
    })
}

/// Turns each component's T(-unit) into what `Fitted::deletions` writes.
#[inline]
pub fn as_deletions(values: &mut [f64], estimate: &[f64], pv_scale: f64) {
    values.iter_mut().zip(estimate).for_each(|(value, full)| *value = pv_scale * (full - *value));
}

/// Sets to zero each row of `deletions` that is nothing but rounding error.
pub fn clear_rounding(deletions: &mut [f64], units: usize, rounding: impl Fn(usize) -> f64) {
    for (component, values) in deletions.chunks_mut(units).enumerate() {
        let rounding = rounding(component);
        if values.iter().all(|value| value.abs() <= rounding) {
            values.fill(0.0);
        }
    }
}
