//! The area under the ROC curve.
//!
//! A row's *placement* is the share of the other sample that it is correctly ordered with, ties
//! counting one half. The AUC is the mean placement of either sample, and is linear in each.

use super::pooled::Pooled;
use crate::kernels::design::Units;
use crate::kernels::statistic::prelude::*;

/// P(case > control) + P(case = control) / 2.
pub struct Auc;

impl Statistic for Auc {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let pooled = Pooled::new(data)?;
        Ok(Box::new(Scores { cases: pooled.starts[1], pooled }))
    }
}

struct Scores {
    pooled: Pooled<2>,
    cases: usize,
}

impl Scores {
    /// 0 for a case and 1 for a control.
    #[inline(always)]
    fn class(&self, row: usize) -> usize {
        self.pooled.sample_of(row)
    }

    /// For each row, the sum over the other sample's rows of the same label of their weight times
    /// (1 if correctly ordered, 1/2 if tied) - `auc`.
    fn excess_within(
        &self,
        label: impl Fn(usize) -> usize,
        labels: usize,
        rows: Rows,
        auc: f64,
    ) -> Vec<f64> {
        let mut totals = vec![[0.0; 2]; labels];
        let mut excess = vec![0.0; self.pooled.row_count()];
        self.pooled.for_each_score(|tied| {
            let tied = tied.iter().map(|&row| row as usize);
            let add_half = |totals: &mut [[f64; 2]]| {
                tied.clone()
                    .for_each(|row| totals[label(row)][self.class(row)] += rows.weight(row) / 2.0);
            };
            add_half(&mut totals);
            tied.clone().for_each(|row| excess[row] = totals[label(row)][1 - self.class(row)]);
            add_half(&mut totals);
        });
        for (row, below) in excess.iter_mut().enumerate() {
            let [cases, controls] = totals[label(row)];
            *below = if row < self.cases {
                *below - auc * controls
            } else {
                (1.0 - auc) * cases - *below
            };
        }
        excess
    }

    /// For each cluster, the part of its deletion that comes from pairs whose case and control
    /// both change weight. It is zero unless clusters or strata hold rows of both samples.
    fn interactions(&self, design: &Design, cluster_of: &[u32], auc: f64) -> Vec<f64> {
        let (rows, strata) = (design.all_rows(), &design.strata);
        let in_cluster =
            self.excess_within(|row| cluster_of[row] as usize, design.unit_count(), rows, auc);
        let mut interactions = vec![0.0; design.unit_count()];
        for row in 0..self.cases {
            let reweight = strata.deletion_reweight(design.stratum_of_row(row));
            interactions[cluster_of[row] as usize] +=
                reweight * reweight * rows.weight(row) * in_cluster[row];
        }
        if strata.any_reweighted() {
            let in_stratum =
                self.excess_within(|row| design.stratum_of_row(row), strata.sizes.len(), rows, auc);
            let mut of_stratum = vec![0.0; strata.sizes.len()];
            for (row, excess) in in_stratum.into_iter().enumerate() {
                let stratum = design.stratum_of_row(row);
                let (reweight, excess) =
                    (strata.deletion_reweight(stratum), rows.weight(row) * excess);
                interactions[cluster_of[row] as usize] -= reweight * (reweight - 1.0) * excess;
                if row < self.cases {
                    of_stratum[stratum] += (reweight - 1.0).powi(2) * excess;
                }
            }
            for (unit, sum) in interactions.iter_mut().enumerate() {
                *sum += of_stratum[strata.of(unit)];
            }
        }
        interactions
    }
}

impl Fitted for Scores {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let mut ordered = 0.0;
        let [cases, controls] = self
            .pooled
            .sweep(rows, inline!(|_, at, below| ordered += at[0] * (below[1] + at[1] / 2.0)));
        if cases == 0.0 || controls == 0.0 {
            let sample = if cases == 0.0 { "cases" } else { "controls" };
            let message = format!("no row with a positive weight remains in `{sample}`");
            return refuse(Status::TooFewRows, message);
        }
        out[0] = (ordered / (cases * controls)).min(1.0);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (auc, pv_scale) = (estimate[0], design.pseudo_value_scale());
        if design.is_plain() {
            let [cases, controls] = self.pooled.sweep(
                Rows::All,
                inline!(|rows, at, below| {
                    let others = [below[1] + at[1] / 2.0, below[0] + at[0] / 2.0];
                    rows.iter().for_each(|&row| {
                        out[row as usize] = self.pooled.select(row as usize, others)
                    });
                }),
            );
            let (of_cases, of_controls) = out.split_at_mut(self.cases);
            let (case_factor, control_factor) =
                (pv_scale / (cases - 1.0), pv_scale / (controls - 1.0));
            simd::map(of_cases, inline!(move |below| case_factor * (below / controls - auc)));
            simd::map(
                of_controls,
                inline!(move |below| control_factor * ((cases - below) / cases - auc)),
            );
            return Ok(Tolerance::direct(1.0));
        }
        let rows = design.all_rows();
        let excess = self.excess_within(|_| 0, 1, rows, auc);
        let totals = self.pooled.sweep(rows, |_, _, _| ());
        let interactions = match &design.units {
            Units::Clusters { of_row, .. } => self.interactions(design, of_row, auc),
            _ => Vec::new(),
        };
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            totals[self.class(row)] += copies * weight;
            totals[2] += copies * weight * excess[row];
        };
        design.for_each_change(3, add, out, |unit, change, value| {
            let dominates = (0..2).any(|class| change[class] < -DOMINANT * totals[class]);
            let pairs = (totals[0] + change[0]) * (totals[1] + change[1]);
            let shift = change[2] + interactions.get(unit).unwrap_or(&0.0);
            value[0] = if dominates { f64::NAN } else { -pv_scale * shift / pairs };
            Ok(())
        })?;
        refit_gaps(self, design, estimate, out)?;
        Ok(Tolerance::direct((design.row_count() as f64).sqrt()))
    }

    fn degeneracy(&self, design: &Design, auc: f64) -> (Status, &'static str) {
        if auc.min(1.0 - auc) > 1e-12 {
            return (Status::NoVariation, "as when all scores are tied");
        }
        // The exact bound that `jel` gives a separated AUC needs independent, unweighted rows.
        let status = if design.is_plain() { Status::Separated } else { Status::NoVariation };
        (status, "because the samples are perfectly separated")
    }
}
