//! What a statistic must provide, and what it may provide to be fast.

mod window;

use std::borrow::Cow;

pub use window::Window;

use super::design::{Design, Remainder, Rows};
use super::error::{Refusal, Result, Status, refuse};
use super::likelihood::equation::Likelihood;
use super::numeric::summary::Extent;
use super::sampling::{Scheme, Stream};

/// One argument of a statistic. It holds no NaN or infinity unless its Python class allows them.
#[derive(Clone)]
pub struct Array<'a> {
    /// Column after column.
    pub values: Cow<'a, [f64]>,
    pub rows: usize,
}

impl<'a> Array<'a> {
    pub fn vector(values: impl Into<Cow<'a, [f64]>>) -> Self {
        let values = values.into();
        Self { rows: values.len(), values }
    }

    pub fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.rows.max(1))
    }

    /// These rows, in this order.
    pub fn take(&self, rows: impl ExactSizeIterator<Item = usize> + Clone) -> Array<'static> {
        let mut values = Vec::with_capacity(rows.len() * self.columns().len());
        self.columns().for_each(|column| values.extend(rows.clone().map(|row| column[row])));
        Array { values: values.into(), rows: rows.len() }
    }

    pub fn into_owned(self) -> Array<'static> {
        Array { values: self.values.into_owned().into(), rows: self.rows }
    }
}

/// The user's part of a built-in statistic, such as a kernel or an estimating function.
pub trait UserFunction: Send + Sync {
    fn call(&self, arguments: &[&[f64]]) -> Result<Vec<f64>>;
}

/// What a fit has to say beside its numbers.
#[derive(Clone, Default)]
pub struct Remarks {
    /// Warnings for the user.
    pub notes: Vec<String>,
    /// Components that have no answer, though others do. Their numbers are NaN.
    pub refusals: Vec<(usize, Refusal)>,
    /// By-products that the statistic's Python class makes members of the result.
    pub extras: Vec<(&'static str, Vec<f64>)>,
}

impl Remarks {
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.refusals.is_empty() && self.extras.is_empty()
    }
}

/// The arguments, in order: independent samples, or columns of the same rows.
pub type Data<'a> = Vec<Array<'a>>;

pub trait Statistic: Send + Sync {
    /// The fewest rows that each sample must have.
    fn minimum_rows(&self) -> usize {
        3
    }

    /// About how many nanoseconds one column takes, beyond a few for each row.
    fn fixed_cost(&self) -> usize {
        300
    }

    /// Whether it has a weighted form. Weights, and strata that reweight a deletion, both need one.
    fn takes_weights(&self) -> bool {
        false
    }

    /// Such a statistic runs on the calling thread alone.
    fn calls_python(&self) -> bool {
        false
    }

    /// Does once what every deletion and resample can share, such as sorting.
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>>;
}

/// Writes one replicate, or returns false to have it computed from its counts after all.
pub type Shortcut<'a> = Box<dyn Fn(Stream, &mut [f64]) -> bool + Sync + 'a>;

pub trait Fitted: Send + Sync {
    /// Writes each component's value on these rows. A statistic without a weighted form reads them
    /// through `Rows::unweighted`, and one with it checks `Rows::is` before it returns a cached value.
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()>;

    /// Writes `design.pseudo_value_scale() * (T - T(-unit))`, a row of units for each component.
    /// The gain is included because the bare differences of tiny data can underflow.
    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        refit_deletions(self, design, estimate, out)
    }

    /// If the statistic is the mean of one term for each row, those terms. Being its pseudo-values
    /// exactly, they keep the edges of the hull exact.
    fn row_terms(&self) -> Option<&[f64]> {
        None
    }

    /// A way to a bootstrap replicate that is faster than `estimate` on its counts.
    fn shortcut<'a>(&'a self, _scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        None
    }

    /// The statistic with its bandwidths and alignment fixed at this sample's, if it has any.
    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        None
    }

    /// One point of a grid as a statistic of its own, so that a long grid needs no table.
    fn point(&self, _component: usize) -> Option<&dyn Fitted> {
        None
    }

    /// A scalar statistic's `deletions`, sample by sample, where the design lets them be windows.
    fn windows(&self, _design: &Design, _estimate: f64) -> Option<(Vec<Window<'_>>, Tolerance)> {
        None
    }

    /// What `jel` tests in place of the pseudo-values, where the Python class says so.
    fn likelihood<'a>(&'a self, _design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        refuse(Status::Undefined, "this statistic has no estimating equation")
    }

    /// Asked for after the verb's work, so that it may report what that found.
    fn remarks(&self, _design: &Design) -> Remarks {
        Remarks::default()
    }

    /// The status, and the likely cause, of pseudo-values that are all equal.
    fn degeneracy(&self, _design: &Design, _estimate: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as for constant data")
    }
}

/// Pseudo-values within `relative * |T| + absolute` of each other are equal up to rounding.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    /// Of values that are copied rather than computed.
    pub const COPIED: Self = Self { relative: 2.0 * f64::EPSILON, absolute: 0.0 };

    /// Of differences computed directly from terms of this size.
    pub fn direct(size: f64) -> Self {
        Self { absolute: 64.0 * f64::EPSILON * size, ..Self::COPIED }
    }

    pub fn at(self, estimate: f64) -> f64 {
        self.relative * estimate.abs() + self.absolute
    }

    /// Of differences between two nearly equal estimates.
    pub fn refitted(design: &Design) -> Self {
        Self { relative: 16.0 * f64::EPSILON * design.pseudo_value_scale(), absolute: 0.0 }
    }
}

/// `Fitted::deletions` by one refit for each unit.
pub fn refit_deletions(
    fitted: &(impl Fitted + ?Sized),
    design: &Design,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<Tolerance> {
    let cost_each = 2 * design.row_count() * estimate.len();
    design.for_each_unit(out, cost_each, 1, |remainder, unit, values| {
        refit_reusing(fitted, design, unit, estimate, remainder, values)
    })?;
    Ok(Tolerance::refitted(design))
}

/// Refits the deletions that a fast form left as NaN, because it would have cancelled.
pub fn refit_gaps(
    fitted: &impl Fitted,
    design: &Design,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<()> {
    if !Extent::of(out).sum.is_nan() {
        return Ok(());
    }
    let (known, cost) = (out.to_vec(), 2 * design.row_count());
    design.for_each_unit(out, cost, 1, |remainder: &mut Remainder, unit, value| {
        value[0] = known[unit];
        if value[0].is_nan() {
            refit_reusing(fitted, design, unit, estimate, remainder, value)?;
        }
        Ok(())
    })
}

/// One unit's share of `Fitted::deletions`, for the few units where a fast form would cancel.
pub fn refit_deletion(
    fitted: &(impl Fitted + ?Sized),
    design: &Design,
    unit: usize,
    estimate: &[f64],
    out: &mut [f64],
) -> Result<()> {
    refit_reusing(fitted, design, unit, estimate, &mut Remainder::default(), out)
}

/// The same in a loop, which keeps `remainder` from one unit to the next.
pub fn refit_reusing(
    fitted: &(impl Fitted + ?Sized),
    design: &Design,
    unit: usize,
    estimate: &[f64],
    remainder: &mut Remainder,
    out: &mut [f64],
) -> Result<()> {
    fitted.estimate(design.delete(unit, remainder), out).map_err(|error| error.without(unit))?;
    let gain = design.pseudo_value_scale();
    as_deletions(out, estimate, gain);
    Ok(())
}

/// Turns each component's T(-unit) into what `Fitted::deletions` writes.
#[inline]
pub fn as_deletions(values: &mut [f64], estimate: &[f64], gain: f64) {
    values.iter_mut().zip(estimate).for_each(|(value, full)| *value = gain * (full - *value));
}

/// The values of a statistic's `N` arguments.
pub fn arguments<const N: usize>(data: Data<'_>) -> [Cow<'_, [f64]>; N] {
    let mut arrays = data.into_iter();
    std::array::from_fn(|_| arrays.next().expect("the gate counts the arguments").values)
}
