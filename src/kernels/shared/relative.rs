//! A statistic over a multiple of the mean, such as the Gini index.

use std::borrow::Cow;

use crate::kernels::design::FullSample;
use crate::kernels::statistic::prelude::*;

/// A deletion that leaves less than this share of the sum or of the weight is refitted.
const LEAST_LEFT: f64 = 0.5;
/// Counts become floats this many at a time.
const PIECE: usize = 512;

pub struct Relative {
    pub numerator: Box<dyn Statistic>,
    pub multiple: f64,
}

impl Statistic for Relative {
    fn tags(&self) -> Tags {
        self.numerator.tags()
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data.clone());
        let rows = design.all_rows();
        let extent = Extent::weighted(&values, rows.weights());
        if extent.min < 0.0 {
            let message = format!("`x` must not be negative, but holds {:?}", extent.min);
            return refuse(Status::Negative, message);
        }
        let mut positive =
            (0..values.len()).filter(|&row| values[row] > 0.0 && rows.weight(row) > 0.0);
        match (positive.next(), positive.next()) {
            (None, _) => return zero_mean(),
            (Some(row), None) => {
                let message = format!(
                    "only one value, {:?}, is positive: the mean is zero without its row",
                    values[row]
                );
                return refuse(Status::ZeroMean, message);
            }
            _ => (),
        }
        let numerator = self.numerator.prepare(data, design)?;
        let mut top = [0.0];
        numerator.estimate(rows, &mut top)?;
        let (origin, scale) = (extent.min, unit_scale(extent.max));
        let [weight, excess] = totals(&values, rows, origin, scale);
        let mean = Mean { origin, excess: excess / weight / scale, weight };
        let (prepared_on, multiple) = (design.full_sample(), self.multiple);
        Ok(Box::new(Ratio { numerator, values, multiple, scale, prepared_on, top: top[0], mean }))
    }
}

fn zero_mean<T>() -> Result<T> {
    refuse(Status::ZeroMean, "the mean is zero")
}

/// The mass of the rows, and their sum of (value - origin) * scale.
fn totals(values: &[f64], rows: Rows, origin: f64, scale: f64) -> [f64; 2] {
    let chunk = |chunk: std::ops::Range<usize>| {
        simd::dispatch(inline!(move || {
            let (mut sums, mut masses) = ([0.0; 2], [1.0; PIECE]);
            for start in chunk.clone().step_by(PIECE) {
                let piece = start..chunk.end.min(start + PIECE);
                let masses = &mut masses[..piece.len()];
                if let Some(weights) = rows.weights() {
                    masses.copy_from_slice(&weights[piece.clone()]);
                }
                if let Rows::Counted(counts) | Rows::Weighted { counts: Some(counts), .. } = rows {
                    for (mass, &count) in masses.iter_mut().zip(&counts[piece.clone()]) {
                        *mass =
                            f64::from(count) * if rows.weights().is_some() { *mass } else { 1.0 };
                    }
                }
                let found = simd::lane_sums(
                    [&values[piece], masses],
                    inline!(|[value, mass]| [mass, (value - origin) * mass * scale]),
                );
                sums = simd::add(sums, found);
            }
            sums
        }))
    };
    simd::reduce(values.len(), chunk, simd::add)
}

/// The mean is `origin + excess`, in two parts so that a large offset loses no precision.
#[derive(Clone, Copy)]
struct Mean {
    origin: f64,
    excess: f64,
    weight: f64,
}

struct Ratio<'a> {
    numerator: Box<dyn Fitted + 'a>,
    values: Cow<'a, [f64]>,
    multiple: f64,
    scale: f64,
    prepared_on: FullSample,
    /// The numerator on all rows.
    top: f64,
    mean: Mean,
}

impl Fitted for Ratio<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        if rows.is(self.prepared_on) {
            out[0] = self.top / (self.mean.origin + self.mean.excess) / self.multiple;
            return Ok(());
        }
        self.numerator.estimate(rows, out)?;
        let [weight, sum] = totals(&self.values, rows, 0.0, self.scale);
        out[0] *= self.scale / (self.multiple * sum / weight);
        if sum > 0.0 { Ok(()) } else { zero_mean() }
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let tolerance = self.numerator.deletions(design, &[self.top], out)?;
        let (Mean { origin, excess, weight }, pv_scale) = (self.mean, design.pseudo_value_scale());
        let (mean, multiple) = (origin + excess, self.multiple);
        let ratio = self.top / mean;
        // `lost` is the numerator's deletion and `shift` the mean's, both times `pv_scale`.
        let deletion = move |lost: f64, shift: f64, weight_left: f64| {
            let mean_left = mean - shift / pv_scale;
            let is_safe =
                mean_left / mean * weight_left.min(1.0) >= LEAST_LEFT && weight_left >= LEAST_LEFT;
            if is_safe { (lost - ratio * shift) / mean_left / multiple } else { f64::NAN }
        };
        if design.is_plain() {
            let left = pv_scale / weight;
            simd::update(
                out,
                [&self.values],
                inline!(move |lost, [value]| deletion(lost, value - origin - excess, left)),
            );
        } else if let (Some(weights), true) = (&design.weights, design.deletes_single_rows()) {
            simd::update(
                out,
                [&self.values, weights],
                inline!(move |lost, [value, own]| {
                    let shift = pv_scale * own / (weight - own) * (value - origin - excess);
                    deletion(lost, shift, 1.0 - own / weight)
                }),
            );
        } else {
            let add = |row: usize, copies: f64, row_weight: f64, totals: &mut [f64]| {
                let share = copies * row_weight / weight;
                totals[0] += share;
                totals[1] += share * (self.values[row] - origin - excess);
            };
            let lost = Vec::from(&*out);
            design.for_each_change(2, add, out, |unit, change, value| {
                let weight_left = 1.0 + change[0];
                value[0] = deletion(lost[unit], -pv_scale * change[1] / weight_left, weight_left);
                Ok(())
            })?;
        }
        refit_gaps(self, design, estimate, out)?;
        let absolute =
            tolerance.at(self.top) / mean + 64.0 * f64::EPSILON * ratio.abs() * excess / mean;
        Ok(Tolerance { absolute, ..Tolerance::COPIED })
    }

    fn info(&self, design: &Design) -> FitInfo {
        self.numerator.info(design)
    }
}
