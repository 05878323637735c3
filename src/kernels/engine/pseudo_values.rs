//! From a statistic's deletions to its pseudo-values.
//!
//! A row of the table holds one element's pseudo-values minus an *origin*, with NaN for omitted
//! units. The origin is the estimate, so that a large estimate costs the small differences no
//! digits, or zero where the pseudo-values are the data's own terms.

use super::fit::Fit;
use crate::kernels::design::{Design, Remainder, Strata};
use crate::kernels::error::{Refusal, Result, contain, too_large};
use crate::kernels::numeric::simd;
use crate::kernels::numeric::summary::Extent;
use crate::kernels::statistic::{Fitted, Tolerance};

/// A T(-i) below this share of T cannot be recovered from their difference.
pub const CANCELLED: f64 = 1.0 / 65536.0;
/// More such deletions than this are ties at zero, not outliers.
const MOST_REFITS: usize = 16;

/// What goes with one row of the table.
pub struct Element {
    pub estimate: f64,
    pub origin: f64,
    /// Pseudo-values this close are equal up to rounding.
    pub noise: f64,
    /// Set if the pseudo-values are all equal.
    pub flat: Option<Box<Refusal>>,
    /// (unit, T(-unit)) where the pseudo-value does not determine it.
    pub exact: Vec<(usize, f64)>,
}

/// Fills the rows of the table that belong to `fitted`, which is the fit or one point of it.
pub fn tabulate(
    fit: &Fit,
    fitted: &dyn Fitted,
    estimates: &[f64],
    out: &mut [f64],
) -> Result<Vec<Element>> {
    let mut elements =
        fit.fill_rows(estimates.len(), out, |out| fill(fitted, &fit.design, estimates, out))?;
    if let Some(former) = &fit.former_units {
        let exact = elements.iter_mut().flat_map(|element| &mut element.exact);
        exact.for_each(|(unit, _)| *unit = former[*unit] as usize);
    }
    Ok(elements)
}

/// Fills a row of `out` for each component, with one entry for each of the design's units.
pub fn fill(
    fitted: &dyn Fitted,
    design: &Design,
    estimates: &[f64],
    out: &mut [f64],
) -> Result<Vec<Element>> {
    let terms = fitted.row_terms().filter(|_| design.is_plain());
    let noise = match terms {
        Some(terms) => {
            simd::fill(
                out,
                [terms],
                #[inline(always)]
                |[term]| term,
            );
            Tolerance::COPIED
        }
        None => fitted.deletions(design, estimates, out)?,
    };
    let strata = &design.strata;
    let element = |(component, (values, &estimate)): (usize, (&mut [f64], &f64))| {
        let origin = if terms.is_some() { 0.0 } else { estimate };
        let mut element =
            Element { estimate, origin, noise: noise.at(estimate), flat: None, exact: Vec::new() };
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
            let units = values.len();
            let factors: Vec<f64> = (0..strata.sizes.len())
                .map(|stratum| strata.stratum_factor(stratum, units))
                .collect();
            values
                .iter_mut()
                .enumerate()
                .for_each(|(unit, value)| *value *= factors[strata.of(unit)]);
        }
        let is_degenerate = match strata.sizes.len() {
            1 => extent.width() <= element.noise,
            _ => is_degenerate(values, strata, element.noise),
        };
        element.flat = is_degenerate.then(|| degeneracy(fitted, design, estimate));
        Ok(element)
    };
    out.chunks_mut(design.unit_count()).zip(estimates).enumerate().map(element).collect()
}

/// The units whose deletion leaves so little of the estimate that T - (T - T(-i)) cancels.
fn cancelled_units(values: &[f64], extent: Extent, element: &Element, gain: f64) -> Vec<usize> {
    let at_zero = (element.estimate - element.origin) + gain * element.estimate;
    let reach = (CANCELLED * gain * element.estimate).abs();
    if at_zero <= extent.min - reach || extent.max + reach <= at_zero {
        return Vec::new();
    }
    let near = move |value: f64| (value - at_zero).abs() < reach;
    let [found] = simd::sums(
        [values],
        #[inline(always)]
        move |[value]| [f64::from(near(value))],
    );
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

/// Whether the values vary by no more than `noise` within each sample, or overall in other designs.
pub fn is_degenerate(mut values: &[f64], strata: &Strata, noise: f64) -> bool {
    let whole = [values.len()];
    let by_sample = strata.of_unit.is_none() && !strata.any_reweighted();
    let sizes = if by_sample { strata.sizes.as_slice() } else { &whole };
    sizes.iter().all(|&size| {
        values.split_off(..size).is_none_or(|values| Extent::of(values).width() <= noise)
    })
}

/// Writes (V - T) / (T - T(-unit)) for each unit of a row in which NaN marks the omitted ones.
pub fn gains(values: &[f64], strata: &Strata, out: &mut [f64]) {
    let units = values.iter().filter(|value| !value.is_nan()).count();
    let gain = strata.pseudo_value_scale(units);
    out.fill(gain);
    if strata.any_reweighted() {
        out.iter_mut()
            .enumerate()
            .for_each(|(unit, gain)| *gain *= strata.stratum_factor(strata.of(unit), units));
    }
}
