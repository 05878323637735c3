//! The mean of one sample, and the difference between the means of two.

use std::borrow::Cow;

use crate::kernels::design::{AddTerms, FullSample};
use crate::kernels::numeric::total_mass;
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// The mean of the first sample, minus that of the second if there is one.
pub struct Means;

const SIGNS: [f64; 2] = [1.0, -1.0];

impl Statistic for Means {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let sample = |(index, array): (usize, Array<'a>)| {
            let first_row = design.sample_rows(index).start;
            let full = Mean::new(&array.values, first_row, design.all_rows())?;
            Ok(Sample { values: array.values, first_row, full })
        };
        let samples = data.into_iter().enumerate().map(sample).collect::<Result<_>>()?;
        Ok(Box::new(Samples { samples, prepared_on: design.full_sample() }))
    }
}

/// `Fitted::deletions` for the mean of one term for each row. Returns that mean.
pub fn deletions_of_mean(terms: &[f64], design: &Design, out: &mut [f64]) -> Result<f64> {
    let (fitted, mut mean) = (Means.prepare(vec![Array::vector(terms)], design)?, [0.0]);
    fitted.estimate(design.all_rows(), &mut mean)?;
    fitted.deletions(design, &mean, out)?;
    Ok(mean[0])
}

struct Samples<'a> {
    samples: Vec<Sample<'a>>,
    prepared_on: FullSample,
}

struct Sample<'a> {
    values: Cow<'a, [f64]>,
    first_row: usize,
    full: Mean,
}

/// The mean is `origin + excess`, in two parts so that a large offset loses no precision.
#[derive(Clone, Copy)]
struct Mean {
    /// The point of the values' range nearest to zero, so that sums of integers stay exact.
    origin: f64,
    excess: f64,
    weight: f64,
    width: f64,
}

impl Mean {
    fn new(values: &[f64], first_row: usize, rows: Rows) -> Result<Self> {
        let masses = rows.masses(first_row..first_row + values.len());
        let masses = masses.as_deref();
        let (extent, weight) = (Extent::weighted(values, masses), total_mass(values.len(), masses));
        if weight == 0.0 {
            return refuse(Status::TooFewRows, "no row with a positive weight remains in a sample");
        }
        let origin = 0f64.clamp(extent.min, extent.max);
        let scale = unit_scale(extent.width());
        let excess = if origin == 0.0 && extent.sum.is_finite() {
            extent.sum / weight
        } else {
            let [sum] = match masses {
                None => simd::sums([values], inline!(move |[value]| [(value - origin) * scale])),
                Some(masses) => simd::sums(
                    [values, masses],
                    inline!(move |[value, mass]| [(value - origin) * mass * scale]),
                ),
            };
            sum / weight / scale
        };
        Ok(Self { origin, excess, weight, width: extent.width() })
    }
}

impl Samples<'_> {
    /// The signed sum of the means, given each one's origin and excess.
    fn contrast(means: impl Iterator<Item = (f64, f64)>) -> f64 {
        let signed =
            means.zip(SIGNS).map(|((origin, excess), sign)| [sign * origin, sign * excess]);
        signed.fold([0.0; 2], simd::add).iter().sum()
    }

    fn none_dominates(&self, weights: &[f64]) -> bool {
        let heaviest =
            |sample: &Sample| Extent::of(&weights[sample.first_row..][..sample.values.len()]).max;
        self.samples.iter().all(|sample| heaviest(sample) <= DOMINANT * sample.full.weight)
    }

    /// Lays the totals out as each sample's weight and its sum about `origin`.
    fn add_terms(&self, origin: fn(&Mean, f64) -> f64) -> impl AddTerms {
        move |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            let index = usize::from(row >= self.samples[0].values.len());
            let Sample { values, first_row, full } = &self.samples[index];
            totals[2 * index] += copies * weight;
            totals[2 * index + 1] += copies * weight * origin(full, values[row - first_row]);
        }
    }
}

impl Fitted for Samples<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let mut means = [(0.0, 0.0); 2];
        for (sample, slot) in self.samples.iter().zip(&mut means) {
            let mean = match rows.is(self.prepared_on) {
                true => sample.full,
                false => Mean::new(&sample.values, sample.first_row, rows)?,
            };
            *slot = (mean.origin, mean.excess);
        }
        out[0] = Self::contrast(means.into_iter());
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let pv_scale = design.pseudo_value_scale();
        let row_weights = design.weights.as_ref().filter(|_| design.deletes_single_rows());
        if design.is_plain() {
            for (Sample { values, first_row, full }, sign) in self.samples.iter().zip(SIGNS) {
                let Mean { origin, excess, weight, .. } = *full;
                let factor = sign * pv_scale / (weight - 1.0);
                let out = &mut out[*first_row..][..values.len()];
                simd::fill(
                    out,
                    [values],
                    inline!(move |[value]| factor * (value - origin - excess)),
                );
            }
        } else if let Some(weights) = row_weights.filter(|weights| self.none_dominates(weights)) {
            for (Sample { values, first_row, full }, sign) in self.samples.iter().zip(SIGNS) {
                let Mean { origin, excess, weight: total, .. } = *full;
                let rows = *first_row..first_row + values.len();
                simd::fill(
                    &mut out[rows.clone()],
                    [values, &weights[rows]],
                    inline!(move |[value, weight]| {
                        sign * pv_scale * weight / (total - weight) * (value - origin - excess)
                    }),
                );
            }
        } else {
            let deviations = self.add_terms(|mean, value| value - mean.origin - mean.excess);
            let samples = &self.samples;
            design.for_each_change(2 * samples.len(), deviations, out, |_, change, value| {
                value[0] = 0.0;
                for ((sample, change), sign) in samples.iter().zip(change.chunks(2)).zip(SIGNS) {
                    value[0] -= sign * pv_scale / (sample.full.weight + change[0]) * change[1];
                    if change[0] < -DOMINANT * sample.full.weight {
                        value[0] = f64::NAN;
                    }
                }
                Ok(())
            })?;
            refit_gaps(self, design, estimate, out)?;
        }
        let size = |Sample { full, .. }: &Sample| full.width + full.origin.abs() / 32.0;
        Ok(Tolerance { relative: 0.0, ..Tolerance::direct(self.samples.iter().map(size).sum()) })
    }

    fn row_terms(&self) -> Option<&[f64]> {
        (self.samples.len() == 1).then(|| self.samples[0].values.as_ref())
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let width = 2 * self.samples.len();
        let table =
            TotalsTable::new(scheme, width, self.add_terms(|mean, value| value - mean.origin));
        Some(Box::new(move |stream, out| {
            let mut totals = [0.0; 4];
            table.draw(stream, &mut totals[..width]);
            let means = self.samples.iter().zip(totals.chunks(2));
            out[0] =
                Self::contrast(means.map(|(sample, sums)| (sample.full.origin, sums[1] / sums[0])));
            out[0].is_finite()
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cached_mean_serves_only_the_rows_it_was_prepared_on() {
        let design = Design { weights: Some(vec![3.0, 1.0]), ..Design::plain(vec![2]) };
        let fitted = Means.prepare(vec![Array::vector(vec![0.0, 4.0])], &design).unwrap();
        let reweighted = Rows::new(None, Some(&[1.0, 3.0]));
        for (rows, expected) in [(design.all_rows(), 1.0), (Rows::All, 2.0), (reweighted, 3.0)] {
            let mut mean = [0.0];
            fitted.estimate(rows, &mut mean).unwrap();
            assert_eq!(mean, [expected]);
        }
    }
}
