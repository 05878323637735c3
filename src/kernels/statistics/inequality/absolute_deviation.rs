//! The mean absolute deviation from the mean.
//!
//! With d the deviations, a row's pseudo-value is twice the sum, over the rows on the other side of
//! the mean, of min(|d_j|, |d_i| / (n - 1)). Only the few rows that close to the mean are sorted.

use std::borrow::Cow;

use crate::kernels::numeric::simd::{self, greater, lesser};
use crate::kernels::numeric::{prefix_sums, total_mass};
use crate::kernels::statistic::prelude::*;

pub struct MeanAbsoluteDeviation;

impl Statistic for MeanAbsoluteDeviation {
    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        Ok(Box::new(Deviations { full: Centring::new(&values, None), values }))
    }
}

struct Deviations<'a> {
    values: Cow<'a, [f64]>,
    full: Centring,
}

/// A deviation is (value - centre) * scale - residual, and less than 2 in size.
#[derive(Clone, Copy)]
struct Centring {
    centre: f64,
    scale: f64,
    residual: f64,
    count: f64,
}

/// The sum of a term, which is at most 2 in size, over the rows, each taken `counts` times.
#[inline]
fn total(values: &[f64], counts: Option<&[f64]>, term: impl Fn(f64) -> f64 + Sync + Copy) -> f64 {
    let [sum] = match counts {
        None => simd::sums([values], inline!(move |[value]| [term(value)])),
        Some(counts) => simd::sums(
            [values, counts],
            // A deleted row may overflow on this scale, and 0 * infinity is NaN.
            inline!(move |[value, count]| [count * lesser(2.0, greater(-2.0, term(value)))]),
        ),
    };
    sum
}

impl Centring {
    fn new(values: &[f64], counts: Option<&[f64]>) -> Self {
        let (extent, count) = (Extent::weighted(values, counts), total_mass(values.len(), counts));
        let (centre, scale) = (extent.centre(count), unit_scale(extent.width()));
        let residual = total(values, counts, move |value| (value - centre) * scale) / count;
        Self { centre, scale, residual, count }
    }

    #[inline(always)]
    fn deviation(self, value: f64) -> f64 {
        (value - self.centre) * self.scale - self.residual
    }
}

/// The sizes of the deviations on one side of the mean.
struct Side {
    /// Those that the mean can cross, in rising order, and the sum before each.
    near: Buffer<f64>,
    sums: Vec<f64>,
    count: f64,
}

impl Side {
    fn new(sign: f64, near: &[f64], values: &[f64], centring: Centring) -> Result<Self> {
        let sizes: Vec<f64> = near.iter().map(|d| sign * d).filter(|&size| size > 0.0).collect();
        let near = Sorted::new(&[&sizes])?.values;

        let count =
            total(values, None, move |value| f64::from(sign * centring.deviation(value) > 0.0));
        Ok(Self { sums: prefix_sums(&near), near, count })
    }

    #[inline(always)]
    fn capped_sum(&self, cap: f64) -> f64 {
        let crossed = self.near.partition_point(|&size| size < cap);
        self.sums[crossed] + (self.count - crossed as f64) * cap
    }
}

impl Fitted for Deviations<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let counts: Option<Vec<f64>> =
            rows.unweighted()?.map(|counts| counts.iter().map(|&count| count.into()).collect());
        let (values, counts) = (self.values.as_ref(), counts.as_deref());
        let centring = if counts.is_some() { Centring::new(values, counts) } else { self.full };
        let sum = total(values, counts, move |value| centring.deviation(value).abs());
        out[0] = sum / centring.count / centring.scale;
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.is_plain() {
            return refit_deletions(self, design, estimate, out);
        }
        let (values, centring, share) =
            (self.values.as_ref(), self.full, design.pseudo_value_scale().recip());
        let near = parallel::map(values.chunks(simd::CHUNK), simd::CHUNK, |values| {
            let deviations = values.iter().map(|&value| centring.deviation(value));
            deviations.filter(|d| d.abs() < 2.0 * share).collect::<Vec<_>>()
        });
        let near = Vec::joined(&near);
        let sides =
            [Side::new(1.0, &near, values, centring)?, Side::new(-1.0, &near, values, centring)?];
        let (sides, unit, estimate) = (&sides, centring.scale.recip(), estimate[0]);
        simd::fill(out, [values], move |[value]| {
            let deviation = centring.deviation(value);
            let opposite = &sides[usize::from(deviation > 0.0)];
            2.0 * opposite.capped_sum(deviation.abs() * share) * unit - estimate
        });
        Ok(Tolerance::direct(estimate))
    }
}
