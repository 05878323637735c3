//! From a statistic's deletions to its pseudo-values.
//!
//! A row of the table holds one element's pseudo-values minus an *origin*, with NaN for omitted
//! units. The origin is the estimate, so that a large estimate costs the small differences no
//! digits, or zero where the pseudo-values are the data's own terms.

use std::borrow::Cow;

use super::batch::Column;
use super::design::{Design, Pools, Remainder};
use super::error::{Error, Refusal, Result, refuse};
use super::simd;
use super::statistics::{Fitted, Noise, Statistic};
use super::summary::Extent;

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

/// What remains of a column that lost rows.
pub struct Census {
    pub sizes: Vec<usize>,
    pub present: Vec<bool>,
    /// The units of positive weight.
    pub live: Vec<bool>,
}

impl Census {
    pub fn of(column: &Column, units: usize) -> Option<Box<Self>> {
        let Cow::Owned(design) = &column.design else { return None };
        let (mut present, mut live) = (vec![true; design.unit_count()], design.live_units());
        if let Some(former) = &column.former_units {
            present = scatter(&present, former, vec![false; units]);
            live = scatter(&live, former, vec![false; units]);
        }
        Some(Box::new(Self { sizes: design.sizes.clone(), present, live }))
    }
}

fn scatter<T: Copy, O: AsMut<[T]>>(values: &[T], places: &[u32], mut out: O) -> O {
    let slots = out.as_mut();
    values.iter().zip(places).for_each(|(&value, &place)| slots[place as usize] = value);
    out
}

/// The estimate on all rows, refused unless finite.
pub fn estimate(fitted: &dyn Fitted, design: &Design, components: usize) -> Result<Vec<f64>> {
    let mut estimate = vec![0.0; components];
    fitted.estimate(design.all_rows(), &mut estimate)?;
    if estimate.iter().all(|value| value.is_finite()) { Ok(estimate) } else { too_large() }
}

fn too_large<T>() -> Result<T> {
    refuse("overflow", "the result is too large for a float: rescale the data")
}

/// Fills a column's rows of the table.
pub fn tabulate(
    statistic: &dyn Statistic,
    column: Column,
    components: usize,
    out: &mut [f64],
) -> Result<Vec<Element>> {
    let Column { data, design, former_units } = column;
    let fitted = statistic.prepare(data, &design)?;
    let Some(former) = former_units else {
        return fill(fitted.as_ref(), &design, components, out);
    };
    let mut compact = vec![0.0; components * former.len()];
    let mut elements =
        fill(fitted.as_ref(), &design, components, &mut compact).map_err(|error| match &error {
            Error::Refused(refusal) if let Some(unit) = refusal.unit => {
                error.without(former[unit] as usize)
            }
            _ => error,
        })?;
    out.fill(f64::NAN);
    let rows = compact.chunks(former.len()).zip(out.chunks_mut(out.len() / components));
    for ((compact, out), element) in rows.zip(&mut elements) {
        scatter(compact, &former, out);
        element.exact.iter_mut().for_each(|(unit, _)| *unit = former[*unit] as usize);
    }
    Ok(elements)
}

/// Fills a row of `out` for each component, with one entry for each of the design's units.
pub fn fill(
    fitted: &dyn Fitted,
    design: &Design,
    components: usize,
    out: &mut [f64],
) -> Result<Vec<Element>> {
    let estimates = estimate(fitted, design, components)?;
    let terms = fitted.row_terms().filter(|_| design.is_plain());
    let noise = match terms {
        Some(terms) => {
            simd::fill(
                out,
                [terms],
                #[inline(always)]
                |[term]| term,
            );
            Noise::COPIED
        }
        None => fitted.deletions(design, &estimates, out)?,
    };
    let element = |(component, (values, &estimate)): (usize, (&mut [f64], &f64))| {
        let origin = if terms.is_some() { 0.0 } else { estimate };
        let extent = Extent::of(values);
        if !extent.width().is_finite()
            || (extent.sum.is_nan() && values.iter().any(|value| value.is_nan()))
        {
            return too_large();
        }
        // The entry of a deletion that leaves exactly zero.
        let at_zero = (estimate - origin) + design.gain() * estimate;
        let reach = (CANCELLED * design.gain() * estimate).abs();
        let mut exact = Vec::new();
        if extent.min - reach < at_zero && at_zero < extent.max + reach {
            let near = move |value: f64| (value - at_zero).abs() < reach;
            let [found] = simd::sums(
                [values],
                #[inline(always)]
                move |[value]| [f64::from(near(value))],
            );
            if found > 0.0 && found <= MOST_REFITS as f64 {
                let (mut remainder, mut refit) = (Remainder::default(), vec![0.0; components]);
                for unit in (0..values.len()).filter(|&unit| near(values[unit])) {
                    if fitted.estimate(design.delete(unit, &mut remainder), &mut refit).is_ok() {
                        exact.push((unit, refit[component]));
                    }
                }
            }
        }
        let pools = &design.pools;
        if pools.any_reweighted() {
            let units = values.len();
            let factors: Vec<f64> =
                (0..pools.sizes.len()).map(|pool| pools.stratum_factor(pool, units)).collect();
            values
                .iter_mut()
                .enumerate()
                .for_each(|(unit, value)| *value *= factors[pools.of(unit)]);
        }
        let noise = noise.relative * estimate.abs() + noise.absolute;
        let is_flat = if pools.sizes.len() == 1 {
            extent.width() <= noise
        } else {
            is_flat(values, pools, noise)
        };
        let flat = is_flat.then(|| {
            let (status, cause) = fitted.flatness(design, estimate);
            let message = format!("no variation: the pseudo-values are all equal, {cause}, so the data hold no measure of uncertainty");
            Box::new(Refusal { status, message, unit: None })
        });
        Ok(Element { estimate, origin, noise, flat, exact })
    };
    out.chunks_mut(design.unit_count()).zip(&estimates).enumerate().map(element).collect()
}

/// Whether the values vary by no more than `noise` within each sample, or overall in other designs.
pub fn is_flat(mut values: &[f64], pools: &Pools, noise: f64) -> bool {
    let whole = [values.len()];
    let by_sample = pools.of_unit.is_none() && !pools.any_reweighted();
    let sizes = if by_sample { pools.sizes.as_slice() } else { &whole };
    sizes.iter().all(|&size| {
        values.split_off(..size).is_none_or(|values| Extent::of(values).width() <= noise)
    })
}

/// Writes (V - T) / (T - T(-unit)) for each unit of a row in which NaN marks the omitted ones.
pub fn gains(values: &[f64], pools: &Pools, out: &mut [f64]) {
    let units = values.iter().filter(|value| !value.is_nan()).count();
    let gain = pools.gain(units);
    out.fill(gain);
    if pools.any_reweighted() {
        out.iter_mut()
            .enumerate()
            .for_each(|(unit, gain)| *gain *= pools.stratum_factor(pools.of(unit), units));
    }
}
