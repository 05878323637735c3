//! The volume under the ROC surface of three samples.
//!
//! A triple counts 1 if it rises, 1/2 with one tie and 1/6 with two. A row's *placement* is the mean
//! over its own triples, and the volume is the mean placement of any one sample.

use super::pooled::Pooled;
use crate::kernels::statistic::prelude::*;

pub struct Vus;

impl Statistic for Vus {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        Ok(Box::new(Scores(Pooled::new(data)?)))
    }
}

struct Scores(Pooled<3>);

/// What a high score's triples count, given the rising (low, middle) pairs below it.
#[inline(always)]
fn triples_of_high(pairs_below: &mut f64, [low, middle, _]: [f64; 3], low_below: f64) -> f64 {
    let triples = *pairs_below + middle * (low_below / 2.0 + low * (1.0 / 6.0));
    *pairs_below += middle * (low_below + low / 2.0);
    triples
}

impl Scores {
    /// Writes `factors[sample] * (placement - volume)` for each row.
    fn placements(&self, design: &Design, volume: f64, factors: [f64; 3], out: &mut [f64]) {
        let sizes: [f64; 3] = std::array::from_fn(|sample| design.sizes[sample] as f64);
        let (mut lower_pairs, mut upper_pairs) = (0.0, 0.0);
        self.0.sweep(
            Rows::All,
            inline!(|rows, at, below| {
                let ([low, middle, high], high_above) = (at, sizes[2] - below[2] - at[2]);
                upper_pairs += middle * (high_above + high / 2.0);
                let with_low_tie = high_above / 2.0 + high * (1.0 / 6.0);
                // A low score has the upper pairs that are not yet counted. Their total is added below.
                let triples = [
                    middle * with_low_tie - upper_pairs,
                    below[0] * (high_above + high / 2.0) + low * with_low_tie,
                    triples_of_high(&mut lower_pairs, at, below[0]),
                ];
                rows.iter()
                    .for_each(|&row| out[row as usize] = self.0.select(row as usize, triples));
            }),
        );
        for (sample, added) in [upper_pairs, 0.0, 0.0].into_iter().enumerate() {
            let (pairs, factor) =
                (sizes[(sample + 1) % 3] * sizes[(sample + 2) % 3], factors[sample]);
            let out = &mut out[design.sample_rows(sample)];
            simd::map(out, inline!(move |triples| factor * ((triples + added) / pairs - volume)));
        }
    }
}

impl Fitted for Scores {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        rows.unweighted()?;
        let (mut pairs, mut triples) = (0.0, 0.0);
        let sizes = self.0.sweep(
            rows,
            inline!(|_, at, below| triples += at[2] * triples_of_high(&mut pairs, at, below[0])),
        );
        if sizes.contains(&0.0) {
            return refuse(Status::TooFewRows, "no row remains in a sample");
        }
        out[0] = (triples / sizes.iter().product::<f64>()).min(1.0);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let pv_scale = design.pseudo_value_scale();
        if design.is_plain() {
            let factors =
                std::array::from_fn(|sample| pv_scale / (design.sizes[sample] - 1) as f64);
            self.placements(design, estimate[0], factors, out);
        } else if design.strata.sizes.len() == 3 && design.strata.of_unit.is_none() {
            // Each unit lies in one sample, and the volume is linear in that sample.
            let mut excess = vec![0.0; self.0.row_count()];
            self.placements(design, estimate[0], [1.0; 3], &mut excess);
            let add = |row: usize, copies: f64, _: f64, totals: &mut [f64]| {
                totals[0] += copies;
                totals[1] += copies * excess[row];
            };
            design.for_each_change(2, add, out, |unit, change, value| {
                value[0] = -pv_scale * change[1]
                    / (design.sizes[design.strata.of(unit)] as f64 + change[0]);
                Ok(())
            })?;
        } else {
            return refit_deletions(self, design, estimate, out);
        }
        Ok(Tolerance::direct((design.row_count() as f64).sqrt()))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as when the samples are perfectly separated or all tied")
    }
}
