//! The area under the ROC curve.
//!
//! A row's *placement* is the share of the other sample that it is correctly ordered with, ties
//! counting one half. The AUC is the mean placement of either sample, and is linear in each.

use std::ops::Range;

use super::power_sums::DOMINANT;
use super::{Data, Fitted, Noise, Statistic, arguments, refit_deletion};
use crate::kernels::design::{Design, Remainder, Rows, Units};
use crate::kernels::error::{Result, refuse};
use crate::kernels::simd;
use crate::kernels::sort::Sorted;

/// P(case > control) + P(case = control) / 2.
pub struct Auc;

impl Statistic for Auc {
    fn minimum_rows(&self) -> usize {
        2
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [cases, controls] = arguments(data);
        Ok(Box::new(Scores { sorted: Sorted::new(&[&cases, &controls])?, cases: cases.len() }))
    }
}

struct Scores {
    sorted: Sorted,
    cases: usize,
}

impl Scores {
    /// 0 for a case and 1 for a control.
    #[inline(always)]
    fn class(&self, row: usize) -> usize {
        usize::from(row >= self.cases)
    }

    /// The run of equal scores that begins at `start`.
    #[inline(always)]
    fn ties_from(&self, start: usize) -> Range<usize> {
        let values = &self.sorted.values;
        start..start + 1 + values[start + 1..].iter().take_while(|&&v| v == values[start]).count()
    }

    /// Calls `visit(row, masses, below)` in rising order of score, and returns the total masses.
    /// `masses` is the row's mass as (case, control), and `below` that of all lower scores and half
    /// of the equal ones.
    #[inline(always)]
    fn sweep(
        &self,
        mass: impl Fn(usize) -> f64,
        mut visit: impl FnMut(usize, [f64; 2], [f64; 2]),
    ) -> [f64; 2] {
        let masses = |row: u32| {
            // A mask and not a branch, since the classes alternate at random.
            let mass = mass(row as usize);
            let as_case =
                f64::from_bits(mass.to_bits() & (self.class(row as usize) as u64).wrapping_sub(1));
            [as_case, mass - as_case]
        };
        let Sorted { values, rows } = &self.sorted;
        let (mut below, mut start) = ([0.0; 2], 0);
        while start < rows.len() {
            if values.get(start + 1) != Some(&values[start]) {
                let own = masses(rows[start]);
                visit(rows[start] as usize, own, below);
                (below, start) = (simd::add(below, own), start + 1);
                continue;
            }
            let tied = &rows[self.ties_from(start)];
            let together = tied.iter().fold([0.0; 2], |sum, &row| simd::add(sum, masses(row)));
            let middle = simd::add(below, together.map(|mass| mass / 2.0));
            tied.iter().for_each(|&row| visit(row as usize, masses(row), middle));
            (below, start) = (simd::add(below, together), start + tied.len());
        }
        below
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
        let mut excess = vec![0.0; self.sorted.rows.len()];
        let mut start = 0;
        while start < excess.len() {
            let tied = self.sorted.rows[self.ties_from(start)].iter().map(|&row| row as usize);
            let add_half = |totals: &mut [[f64; 2]]| {
                tied.clone()
                    .for_each(|row| totals[label(row)][self.class(row)] += rows.weight(row) / 2.0);
            };
            add_half(&mut totals);
            tied.clone().for_each(|row| excess[row] = totals[label(row)][1 - self.class(row)]);
            add_half(&mut totals);
            start += tied.len();
        }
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
        let (rows, pools) = (design.all_rows(), &design.pools);
        let in_cluster =
            self.excess_within(|row| cluster_of[row] as usize, design.unit_count(), rows, auc);
        let mut interactions = vec![0.0; design.unit_count()];
        for row in 0..self.cases {
            let boost = pools.boost(design.pool_of_row(row));
            interactions[cluster_of[row] as usize] +=
                boost * boost * rows.weight(row) * in_cluster[row];
        }
        if pools.any_reweighted() {
            let in_stratum =
                self.excess_within(|row| design.pool_of_row(row), pools.sizes.len(), rows, auc);
            let mut of_stratum = vec![0.0; pools.sizes.len()];
            for (row, excess) in in_stratum.into_iter().enumerate() {
                let stratum = design.pool_of_row(row);
                let (boost, excess) = (pools.boost(stratum), rows.weight(row) * excess);
                interactions[cluster_of[row] as usize] -= boost * (boost - 1.0) * excess;
                if row < self.cases {
                    of_stratum[stratum] += (boost - 1.0).powi(2) * excess;
                }
            }
            interactions
                .iter_mut()
                .enumerate()
                .for_each(|(unit, sum)| *sum += of_stratum[pools.of(unit)]);
        }
        interactions
    }
}

impl Fitted for Scores {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let mut ordered = 0.0;
        let mut tally =
            |_, [case, _]: [f64; 2], [_, controls]: [f64; 2]| ordered += case * controls;
        let [cases, controls] = match (rows.counts, rows.weights) {
            (None, None) => self.sweep(|_| 1.0, &mut tally),
            (Some(counts), None) => self.sweep(|row| counts[row].into(), &mut tally),
            _ => self.sweep(|row| rows.mass(row), &mut tally),
        };
        if cases == 0.0 || controls == 0.0 {
            let sample = if cases == 0.0 { "cases" } else { "controls" };
            return refuse(
                "too_few_rows",
                format!("no row with a positive weight remains in `{sample}`"),
            );
        }
        out[0] = (ordered / (cases * controls)).min(1.0);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Noise> {
        let (auc, gain) = (estimate[0], design.gain());
        if design.is_plain() {
            let [cases, controls] =
                self.sweep(|_| 1.0, |row, _, below| out[row] = below[1 - self.class(row)]);
            let (of_cases, of_controls) = out.split_at_mut(self.cases);
            let (case_factor, control_factor) = (gain / (cases - 1.0), gain / (controls - 1.0));
            simd::update(
                of_cases,
                [],
                #[inline(always)]
                move |below, []| case_factor * (below / controls - auc),
            );
            simd::update(
                of_controls,
                [],
                #[inline(always)]
                move |below, []| control_factor * ((cases - below) / cases - auc),
            );
            return Ok(Noise::direct(1.0));
        }
        let rows = design.all_rows();
        let excess = self.excess_within(|_| 0, 1, rows, auc);
        let totals = self.sweep(|row| rows.weight(row), |_, _, _| ());
        let interactions = match &design.units {
            Units::Clusters { of_row, .. } => self.interactions(design, of_row, auc),
            _ => Vec::new(),
        };
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            totals[self.class(row)] += copies * weight;
            totals[2] += copies * weight * excess[row];
        };
        design.for_each_change(3, add, out, |unit, change, value| {
            if (0..2).any(|class| change[class] < -DOMINANT * totals[class]) {
                return refit_deletion(
                    self,
                    design,
                    unit,
                    estimate,
                    &mut Remainder::default(),
                    value,
                );
            }
            let pairs = (totals[0] + change[0]) * (totals[1] + change[1]);
            value[0] = -gain * (change[2] + interactions.get(unit).unwrap_or(&0.0)) / pairs;
            Ok(())
        })?;
        Ok(Noise::direct((design.row_count() as f64).sqrt()))
    }

    fn flatness(&self, design: &Design, auc: f64) -> (&'static str, &'static str) {
        if auc.min(1.0 - auc) > 1e-12 {
            return ("no_variation", "as when all scores are tied");
        }
        // The exact bound that `jel` gives a separated AUC needs independent, unweighted rows.
        let status = if design.is_plain() { "separated" } else { "no_variation" };
        (status, "because the samples are perfectly separated")
    }
}
