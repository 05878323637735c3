//! From a statistic's deletions to its pseudo-values, and back.
//!
//! An element's row holds its pseudo-values minus an *origin*, with NaN for omitted units. The
//! origin is the estimate, so that small differences keep their digits beside a large estimate. It
//! is zero where the pseudo-values are the data's own terms.

use ndarray::{ArrayView1, ArrayViewMut2};

use super::fit::Fit;
use crate::kernels::design::{Remainder, Strata};
use crate::kernels::error::{Refusal, contain, too_large};
use crate::kernels::statistic::prelude::*;

/// A T(-i) below this share of T cannot be recovered from their difference.
const CANCELLED: f64 = 1.0 / 65536.0;
/// More such deletions than this are ties at zero, not outliers.
const MOST_REFITS: usize = 16;

/// What goes with one row of pseudo-values.
pub struct Element {
    pub estimate: f64,
    pub origin: f64,
    /// Pseudo-values this close are equal up to rounding.
    pub tolerance: f64,
    /// Set if the pseudo-values are all equal.
    pub degenerate: Option<Box<Refusal>>,
    /// (unit, T(-unit)) where the pseudo-value does not determine it.
    pub exact: Vec<(usize, f64)>,
    /// That of `Fitted::curvature`.
    pub curvature: Option<f64>,
}

impl Element {
    pub fn new(estimate: f64, origin: f64, tolerance: f64) -> Self {
        Self { estimate, origin, tolerance, degenerate: None, exact: Vec::new(), curvature: None }
    }
}

/// Fills a row of `out` for each component of `fitted`, which is the fit or one point of its grid.
pub fn of_fit(
    fit: &Fit,
    fitted: &dyn Fitted,
    estimates: &[f64],
    out: ArrayViewMut2<f64>,
) -> Result<Vec<Element>> {
    let design = fit.design.as_ref();
    let mut elements = fit.fill_rows(out, |out| {
        let mut elements = fill(fitted, design, estimates, out)?;
        if let ([element], None) = (elements.as_mut_slice(), design.strata.block_share) {
            element.curvature = fitted.curvature(design, out);
        }
        Ok(elements)
    })?;
    if let Some(former) = &fit.former_units {
        let exact = elements.iter_mut().flat_map(|element| &mut element.exact);
        exact.for_each(|(unit, _)| *unit = former[*unit] as usize);
    }
    Ok(elements)
}

/// Fits a statistic afresh, and writes a `summary` of each component's pseudo-values to `out`.
pub fn summarize(
    statistic: &dyn Statistic,
    data: Data,
    design: &Design,
    scratch: &mut Vec<f64>,
    out: &mut [f64],
    summary: impl Fn(&Element, &[f64]) -> f64,
) -> Result<()> {
    let fitted = statistic.prepare(data, design)?;
    fitted.estimate(design.all_rows(), out)?;
    scratch.resize(out.len() * design.unit_count(), 0.0);
    let elements = fill(fitted.as_ref(), design, out, scratch)?;
    let rows = elements.iter().zip(scratch.chunks(design.unit_count()));
    out.iter_mut().zip(rows).for_each(|(out, (element, row))| *out = summary(element, row));
    Ok(())
}

/// Fills a row of `out` for each component, with one entry for each of the design's units.
pub fn fill(
    fitted: &dyn Fitted,
    design: &Design,
    estimates: &[f64],
    out: &mut [f64],
) -> Result<Vec<Element>> {
    let terms = fitted.row_terms().filter(|_| design.is_plain());
    let tolerance = match terms {
        Some(terms) => {
            simd::fill(out, [terms], inline!(|[term]| term));
            Tolerance::COPIED
        }
        None => fitted.deletions(design, estimates, out)?,
    };
    let strata = &design.strata;
    let element = |(component, (values, &estimate)): (usize, (&mut [f64], &f64))| {
        let origin = if terms.is_some() { 0.0 } else { estimate };
        let mut element = Element::new(estimate, origin, tolerance.at(estimate));
        if estimate.is_nan() {
            values.fill(f64::NAN);
            return Ok(element);
        }
        let extent = Extent::of(values);
        if !extent.width().is_finite()
            || (extent.sum.is_nan() && values.iter().any(|value| value.is_nan()))
        {
            return too_large();
        }
        for unit in cancelled_units(values, extent, &element, design.pseudo_value_scale()) {
            parallel::check()?;
            let mut refit = vec![0.0; estimates.len()];
            if contain(fitted.estimate(design.delete(unit, &mut Remainder::default()), &mut refit))?
                .is_ok()
            {
                // A statistic may define its deletions otherwise than by a refit.
                let agrees = refit[component].abs() < 2.0 * CANCELLED * estimate.abs();
                element.exact.extend(agrees.then_some((unit, refit[component])));
            }
        }
        if strata.any_reweighted() {
            // The kernel has applied the common scale already.
            let scale = scales(strata, values.len(), 1.0);
            values.iter_mut().enumerate().for_each(|(unit, value)| *value *= scale(unit));
        }
        let is_degenerate = match strata.sizes.len() {
            1 => extent.width() <= element.tolerance,
            _ => is_degenerate(values, strata, element.tolerance),
        };
        element.degenerate = is_degenerate.then(|| degeneracy(fitted, design, estimate));
        Ok(element)
    };
    out.chunks_mut(design.unit_count()).zip(estimates).enumerate().map(element).collect()
}

/// One element's deletions, where no kernel made them: of the user's function, or of a difference
/// or transform.
pub struct Deletions<'a> {
    pub estimate: f64,
    pub leave_one_out: ArrayView1<'a, f64>,
    /// T - T(-unit) and its rounding, if they are known better than by subtraction.
    pub changes: Option<(ArrayView1<'a, f64>, f64)>,
    /// The units that were not omitted. `None` is all.
    pub present: Option<ArrayView1<'a, bool>>,
}

impl Deletions<'_> {
    /// Fills `out` with the element's row.
    pub fn pseudo_values(&self, strata: &Strata, out: &mut [f64]) -> Result<Element> {
        let Self { estimate, leave_one_out, changes, present } = *self;
        let is_present = |unit: usize| present.is_none_or(|present| present[unit]);
        let units = (0..out.len()).filter(|&unit| is_present(unit)).count();
        let scale = scales(strata, units, strata.pseudo_value_scale(units));
        let rounding = changes.map_or(REFIT_ROUNDING * estimate.abs(), |(_, rounding)| rounding);
        let mut element = Element::new(estimate, estimate, rounding * scale(0));
        out.fill(f64::NAN);
        for unit in (0..out.len()).filter(|&unit| is_present(unit)) {
            let left = leave_one_out[unit];
            out[unit] = scale(unit) * changes.map_or(estimate - left, |(changes, _)| changes[unit]);
            if !out[unit].is_finite() {
                return refuse(Status::Undefined, "the value is not finite").map_err(|error| {
                    if estimate.is_finite() { error.without(unit) } else { error }
                });
            }
            element.exact.extend((left.abs() < CANCELLED * estimate.abs()).then_some((unit, left)));
        }
        element.degenerate = is_degenerate(out, strata, element.tolerance).then(|| {
            let message = "no variation: the leave-one-out values are all equal, so the jackknife \
                           has no measure of uncertainty";
            Box::new(Refusal { status: Status::NoVariation, message: message.into(), unit: None })
        });
        Ok(element)
    }
}

/// Fills `out` with T - T(-unit) from an element's row, and returns its rounding.
/// `estimate` is measured from the row's origin.
pub fn changes(
    row: &[f64],
    estimate: f64,
    tolerance: f64,
    strata: &Strata,
    out: &mut [f64],
) -> f64 {
    let units = row.iter().filter(|value| !value.is_nan()).count();
    let scale = scales(strata, units, strata.pseudo_value_scale(units));
    out.iter_mut().enumerate().for_each(|(unit, out)| *out = (row[unit] - estimate) / scale(unit));
    tolerance / scale(0)
}

/// For each unit, the `common` scale times its stratum's own factor.
fn scales(strata: &Strata, units: usize, common: f64) -> impl Fn(usize) -> f64 {
    let of_stratum: Vec<f64> = (0..strata.reweighted.len())
        .map(|stratum| common * strata.stratum_factor(stratum, units))
        .collect();
    move |unit| if of_stratum.is_empty() { common } else { of_stratum[strata.of(unit)] }
}

/// The units whose deletion leaves so little of the estimate that T - (T - T(-i)) cancels.
fn cancelled_units(values: &[f64], extent: Extent, element: &Element, scale: f64) -> Vec<usize> {
    let at_zero = (element.estimate - element.origin) + scale * element.estimate;
    let reach = (CANCELLED * scale * element.estimate).abs();
    if at_zero <= extent.min - reach || extent.max + reach <= at_zero {
        return Vec::new();
    }
    let near = move |value: f64| (value - at_zero).abs() < reach;
    let [found] = simd::sums([values], inline!(move |[value]| [f64::from(near(value))]));
    if found == 0.0 || found > MOST_REFITS as f64 {
        return Vec::new();
    }
    (0..values.len()).filter(|&unit| near(values[unit])).collect()
}

pub fn degeneracy(fitted: &dyn Fitted, design: &Design, estimate: f64) -> Box<Refusal> {
    let (status, cause) = fitted.degeneracy(design, estimate);
    let message = format!(
        "no variation: the pseudo-values are all equal, {cause}, so the data hold no measure of uncertainty"
    );
    Box::new(Refusal { status, message, unit: None })
}

/// Whether the values vary by no more than `tolerance`: within each of several plain samples, or
/// overall in other designs.
fn is_degenerate(mut values: &[f64], strata: &Strata, tolerance: f64) -> bool {
    let whole = [values.len()];
    let by_sample = strata.of_unit.is_none() && !strata.any_reweighted();
    let sizes = if by_sample { strata.sizes.as_slice() } else { &whole };
    sizes.iter().all(|&size| {
        values.split_off(..size).is_none_or(|values| Extent::of(values).width() <= tolerance)
    })
}
