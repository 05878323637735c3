//! Statistics that are smooth functions of weighted sums, over one sample or two independent ones.
//!
//! A `Formula` names its terms and its value. It then has weights, linear-time deletion in every
//! design, and replicates that cost one addition for each draw.

mod centring;
mod formula;

use std::borrow::Cow;
use std::ops::Range;

use centring::{Centred, Centring, Sums, beside, each};
pub use formula::{Denominator, Formula, Totals, is_dominated};

use crate::kernels::design::{AddTerms, FullSample, Units};
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// A resample with less than this share of the sample's sum of squares is centred afresh.
const NARROW: f64 = 0.01;
/// The most sums that a formula may have, with the weights, over all its samples.
const MOST_SUMS: usize = 8;

/// The statistic that a formula defines. Its arguments are the variables, sample after sample.
pub struct OfSums<F, const P: usize, const K: usize, const S: usize>(pub F);

impl<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize> Statistic
    for OfSums<F, P, K, S>
{
    fn tags(&self) -> Tags {
        Tags {
            minimum_rows: F::FEWEST_ROWS.max(self.0.ddof() + 2),
            takes_weights: F::TAKES_WEIGHTS && self.0.ddof() <= 1,
            ..Tags::DEFAULT
        }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        const { assert!(S <= 2 && S * Sums::<K>::WIDTH <= MOST_SUMS) };
        let mut arrays = data.into_iter().map(|array| array.values);
        let mut next = |_| arrays.next().expect("the Python class counts the arguments");
        let samples = std::array::from_fn(|sample| Sample {
            variables: std::array::from_fn(&mut next),
            span: design.sample_rows(sample),
        });
        let full = centre(self.0, &samples, design.all_rows())?.finite()?;
        Ok(Box::new(WeightedSums { samples, prepared_on: design.full_sample(), full }))
    }
}

struct Sample<'a, const P: usize> {
    variables: [Cow<'a, [f64]>; P],
    /// Its place among the rows of all samples.
    span: Range<usize>,
}

impl<const P: usize> Sample<'_, P> {
    fn slices(&self) -> [&[f64]; P] {
        simd::array(|p| self.variables[p].as_ref())
    }
}

fn centre<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize>(
    formula: F,
    samples: &[Sample<P>; S],
    rows: Rows,
) -> Result<Centred<F, P, K, S>> {
    let of =
        |sample: &Sample<P>| Centring::new(formula, sample.slices(), rows, sample.span.clone());
    let mut centrings = [of(&samples[0])?; S];
    for (centring, sample) in centrings.iter_mut().zip(samples).skip(1) {
        *centring = of(sample)?;
    }
    Ok(Centred { formula, samples: centrings })
}

struct WeightedSums<'a, F, const P: usize, const K: usize, const S: usize> {
    samples: [Sample<'a, P>; S],
    prepared_on: FullSample,
    full: Centred<F, P, K, S>,
}

impl<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize>
    WeightedSums<'_, F, P, K, S>
{
    const WIDTH: usize = S * Sums::<K>::WIDTH;

    /// Lays the totals out as `Sums::unpack` reads them.
    fn add_terms(&self) -> impl AddTerms {
        let (variables, first_size) =
            (self.samples.each_ref().map(Sample::slices), self.samples[0].span.end);
        move |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            let sample = usize::from(S > 1 && row >= first_size);
            let values = variables[sample].map(|values| values[row - sample * first_size]);
            let terms = self.full.samples[sample].terms::<F, S>(values, copies * weight);
            let totals = &mut totals[sample * Sums::<K>::WIDTH..][..Sums::<K>::WIDTH];
            totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
            totals[K] += copies * weight;
            totals[K + 1] += copies * weight * weight;
        }
    }

    /// `Fitted::deletions` of one sample's single rows, with NaN for those that need a refit.
    fn row_deletions<const SAMPLE: usize>(&self, design: &Design, out: &mut [f64]) {
        let (full, sample) = (self.full, &self.samples[SAMPLE]);
        let (pv_scale, unit) = (design.pseudo_value_scale(), full.unit());
        let out = &mut out[sample.span.clone()];
        match &design.weights {
            None => simd::fill(
                out,
                sample.slices(),
                inline!(move |row| -pv_scale * full.row_change::<SAMPLE>(row, 1.0) * unit),
            ),
            Some(weights) => simd::fill(
                out,
                beside(sample.slices(), &weights[sample.span.clone()]),
                inline!(move |row| {
                    -pv_scale * full.row_change::<SAMPLE>(simd::array(|p| row[p]), row[2]) * unit
                }),
            ),
        }
    }

    /// The sums with each row's weight multiplied by its unit's influence, which is the direction in
    /// which the statistic varies most. The squared weights only count rows, and are left as they are.
    fn tilted_sums(&self, design: &Design, influence: &[f64]) -> [Sums<K>; S] {
        let mut by_row = None;
        if let Units::Clusters { of_row, .. } = &design.units {
            by_row =
                Some(of_row.iter().map(|&unit| influence[unit as usize]).collect::<Buffer<_>>());
        }
        let (influence, scale) =
            (by_row.as_ref().map_or(influence, |z| z), self.full.unit().recip());
        each(|sample| {
            let (own, centring) = (&self.samples[sample], self.full.samples[sample]);
            let (influence, mut tilts) = (&influence[own.span.clone()], None);
            if let Some(weights) = &design.weights {
                let tilts = tilts.insert(Buffer::stale(influence.len()));
                simd::fill(tilts, [influence, &weights[own.span.clone()]], inline!(|[z, w]| z * w));
            }
            let tilts = tilts.as_ref().map_or(influence, |tilts| tilts);
            let terms = simd::sums(
                beside(own.slices(), tilts),
                inline!(move |row| centring.terms::<F, S>(simd::array(|p| row[p]), row[2] * scale)),
            );
            let [weight] = simd::sums([tilts], inline!(move |[tilt]| [tilt * scale]));
            Sums { terms, weight, squared_weight: 0.0 }
        })
    }
}

impl<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize> Fitted
    for WeightedSums<'_, F, P, K, S>
{
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        out[0] = match rows.is(self.prepared_on) {
            true => self.full.value(),
            false => centre(self.full.formula, &self.samples, rows)?.value(),
        };
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (full, pv_scale, unit) = (self.full, design.pseudo_value_scale(), self.full.unit());
        if design.deletes_single_rows() {
            self.row_deletions::<0>(design, out);
            if const { S > 1 } {
                self.row_deletions::<1>(design, out);
            }
        } else {
            design.for_each_change(Self::WIDTH, self.add_terms(), out, |_, change, value| {
                value[0] = -pv_scale * full.change(Sums::unpack(change)) * unit;
                Ok(())
            })?;
        }
        refit_gaps(&Finite(self), design, estimate, out)?;
        Ok(Tolerance::direct(full.rounding_size() * unit))
    }

    fn curvature(&self, design: &Design, influence: &[f64]) -> Option<f64> {
        self.full.curvature(|| self.tilted_sums(design, influence))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let table = TotalsTable::new(scheme, Self::WIDTH, self.add_terms());
        let (Centred { formula, samples }, unit) = (self.full, self.full.unit());
        Some(Box::new(move |stream, out| {
            let mut flat = [0.0; MOST_SUMS];
            table.draw(stream, &mut flat[..Self::WIDTH]);
            let sums = Sums::unpack::<S>(&flat);
            let totals = each(|sample| samples[sample].totals(sums[sample]));
            out[0] = F::confine(formula.value(totals)) * unit;
            let is_wide = |(drawn, full): (&Totals<f64, P, K>, &Centring<P, K>)| {
                let squares = |p: usize| drawn.terms[P + p].max(full.sums.terms[P + p]);
                K == P || (0..P).all(|p| drawn.central(p, p, P + p) >= NARROW * squares(p))
            };
            totals.iter().zip(&samples).all(is_wide)
                && Centred::<F, P, K, S>::zero_denominator(&totals).is_none()
        }))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, F::DEGENERACY)
    }
}

/// The same fit for the refits of deletions, where a zero denominator is refused.
struct Finite<'a, T>(&'a T);

impl<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize> Fitted
    for Finite<'_, WeightedSums<'_, F, P, K, S>>
{
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        out[0] = centre(self.0.full.formula, &self.0.samples, rows)?.finite()?.value();
        Ok(())
    }
}
