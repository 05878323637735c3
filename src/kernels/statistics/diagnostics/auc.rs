//! The area under the ROC curve.
//!
//! A row's *placement* is the share of the other class that it is correctly ordered with, ties
//! counting one half. The AUC is the mean placement of either class, and is linear in each.

use std::ops::{Add, Mul};

use super::block_rows::BlockRows;
use super::ranked::Ranked;
use crate::kernels::design::Units;
use crate::kernels::statistic::prelude::*;

/// P(case > control) + P(case = control) / 2.
pub struct Auc;

impl Statistic for Auc {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [cases, controls] = arguments(data);
        let first_control = cases.len() as u32;
        Ok(Box::new(Scores(Ranked::new(&[&cases, &controls], move |row| row >= first_control)?)))
    }
}

/// The cases and controls may be two samples of the design, or two classes of its only sample.
pub struct Scores(pub Ranked);

impl Scores {
    /// Twice the mass of the correctly ordered pairs, and the masses of the cases and the controls.
    /// `mass` gets a rank and its row. Whole numbers are quicker to add than floats.
    #[inline(always)]
    fn pairs<N>(&self, mass: impl Fn(usize, usize) -> N) -> [N; 3]
    where
        N: Copy + From<u8> + Add<Output = N> + Mul<Output = N>,
    {
        let [mut doubled, mut cases, mut controls, mut tied, mut below] = [N::from(0); 5];
        for (rank, (row, class, is_last)) in self.0.ranks().enumerate() {
            // The classes alternate at random, so a branch on them could not be predicted.
            let mass = mass(rank, row);
            (tied, controls) = (tied + mass * (1 - class).into(), controls + mass * class.into());
            if is_last {
                (doubled, cases) = (doubled + tied * (below + controls), cases + tied);
                (tied, below) = (0.into(), controls);
            }
        }
        [doubled, cases, controls]
    }

    fn plain_deletions(&self, pv_scale: f64, auc: f64, out: &mut [f64]) {
        let (ranked, [cases, controls]) = (&self.0, self.0.counts.map(|count| count as f64));
        let slopes = [pv_scale / (cases - 1.0) / controls, -pv_scale / (controls - 1.0) / cases];
        let (centres, mut below) = ([auc * controls, (1.0 - auc) * cases], 0);
        ranked.for_each_score(inline!(|ranks| {
            let tied: usize = ranks.clone().map(|rank| ranked.class_at(rank)).sum();
            // Twice the controls below these ranks, and the cases, with ties counted once.
            let doubled = [2 * below + tied, ranks.start + ranks.end - 2 * below - tied];
            let values: [f64; 2] = simd::array(|class| {
                slopes[class] * (doubled[class] as i64 as f64 / 2.0 - centres[class])
            });
            ranks.for_each(|rank| out[ranked.rows[rank] as usize] = values[ranked.class_at(rank)]);
            below += tied;
        }));
    }
}

/// The pairs of a case and a control in a design. A pair's *excess* is the product of its weights
/// times (1 if correctly ordered, 1/2 if tied) - `auc`.
struct Pairs<'a> {
    ranked: &'a Ranked,
    design: &'a Design,
    auc: f64,
    /// At each rank.
    weights: Buffer<f64>,
}

impl Pairs<'_> {
    /// Calls `visit(rank, excess)` with the excess of each rank's pairs within its own label,
    /// leaving out its own weight. Returns the weights of each label's cases and controls.
    #[inline(always)]
    fn for_each_excess(
        &self,
        label_at: impl Fn(usize) -> usize,
        labels: usize,
        mut visit: impl FnMut(usize, f64),
    ) -> Vec<[f64; 2]> {
        let (ranked, weights, auc) = (self.ranked, self.weights.as_slice(), self.auc);
        let add = inline!(|sums: &mut [[f64; 2]], rank: usize, share: f64| {
            sums[label_at(rank)][ranked.class_at(rank)] += share * weights[rank];
        });
        let (mut totals, mut below) = (vec![[0.0; 2]; labels], vec![[0.0; 2]; labels]);
        (0..weights.len()).for_each(|rank| add(&mut totals, rank, 1.0));
        ranked.for_each_score(inline!(|ranks| {
            let is_tied = ranks.len() > 1;
            if is_tied {
                ranks.clone().for_each(|rank| add(&mut below, rank, 0.5));
            }
            for rank in ranks.clone() {
                let ([cases, controls], below) = (totals[label_at(rank)], below[label_at(rank)]);
                let excess = [below[1] - auc * controls, (1.0 - auc) * cases - below[0]];
                visit(rank, excess[ranked.class_at(rank)]);
            }
            ranks.for_each(|rank| add(&mut below, rank, if is_tied { 0.5 } else { 1.0 }));
        }));
        totals
    }

    /// For each unit, the part of its deletion that comes from pairs whose case and control both
    /// change weight. It is empty where no unit or stratum can hold both.
    fn interactions(&self) -> Result<Buffer<f64>> {
        let (design, strata) = (self.design, &self.design.strata);
        let is_one_sample = design.sizes.len() == 1;
        Ok(match &design.units {
            Units::Clusters { of_row, .. } => {
                let clusters = self.ranked.gather(|row| of_row[row]);
                let mut sums = self.within_clusters(&clusters);
                if strata.any_reweighted() {
                    self.add_within_strata(&clusters, &mut sums);
                }
                sums
            }
            Units::Rows if is_one_sample && strata.any_reweighted() => {
                let mut sums = Buffer::zeros(design.unit_count());
                self.add_within_strata(&self.ranked.rows, &mut sums);
                sums
            }
            &Units::Blocks { length, .. } if is_one_sample => self.within_blocks(length)?,
            _ => Buffer::default(),
        })
    }

    /// `clusters` has the cluster at each rank.
    fn within_clusters(&self, clusters: &[u32]) -> Buffer<f64> {
        let (strata, cluster_at) = (&self.design.strata, |rank: usize| clusters[rank] as usize);
        let mut sums = Buffer::<f64>::zeros(self.design.unit_count());
        self.for_each_excess(cluster_at, sums.len(), |rank, excess| {
            sums[cluster_at(rank)] += self.weights[rank] * excess;
        });
        // Both rows of a pair have added it.
        for (unit, sum) in sums.iter_mut().enumerate() {
            *sum *= strata.deletion_reweight(strata.of(unit)).powi(2) / 2.0;
        }
        sums
    }

    /// Adds the pairs that involve the rest of a unit's stratum. `units` has the unit at each rank.
    fn add_within_strata(&self, units: &[u32], sums: &mut [f64]) {
        let strata = &self.design.strata;
        let stratum_at =
            parallel::collect(units.len(), |rank| strata.of(units[rank] as usize) as u32);
        let mut excesses = Buffer::stale(units.len());
        let mut of_stratum = vec![0.0; strata.sizes.len()];
        self.for_each_excess(
            |rank| stratum_at[rank] as usize,
            strata.sizes.len(),
            |rank, excess| {
                let stratum = stratum_at[rank] as usize;
                let (reweight, excess) =
                    (strata.deletion_reweight(stratum), self.weights[rank] * excess);
                excesses[rank] = reweight * (reweight - 1.0) * excess;
                of_stratum[stratum] += (reweight - 1.0).powi(2) / 2.0 * excess;
            },
        );
        units.iter().zip(&excesses).for_each(|(&unit, excess)| sums[unit as usize] -= excess);
        sums.iter_mut().enumerate().for_each(|(unit, sum)| *sum += of_stratum[strata.of(unit)]);
    }

    /// Blocks overlap, so each has a sweep of its own.
    fn within_blocks(&self, length: usize) -> Result<Buffer<f64>> {
        let (design, mut cells, mut level) = (self.design, Buffer::stale(self.weights.len()), 0);
        for (row, class, is_last) in self.ranked.ranks() {
            cells[row] = 2 * level + u32::from(1 - class);
            level += u32::from(is_last);
        }
        let mut sums = Buffer::stale(design.unit_count());
        design.for_each_unit(&mut sums, 5 * length, 32, |rows: &mut BlockRows, block, sum| {
            let (mut ordered, mut below) = (0.0, [0.0; 2]);
            rows.move_to(design, block, &cells);
            for (_, [controls, cases]) in rows.levels(design) {
                ordered += cases * (below[0] + controls / 2.0);
                below = simd::add(below, [controls, cases]);
            }
            sum[0] = ordered - self.auc * below[0] * below[1];
            Ok(())
        })?;
        Ok(sums)
    }
}

impl Fitted for Scores {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let [doubled, cases, controls] = match rows {
            Rows::All => self.pairs(|_, _| 1u64).map(|sum| sum as f64),
            Rows::Counted(counts) => {
                self.pairs(|_, row| u64::from(counts[row])).map(|sum| sum as f64)
            }
            Rows::Weighted { .. } => {
                let masses = self.0.gather(move |row| rows.mass(row));
                self.pairs(|rank, _| masses[rank])
            }
        };
        if cases == 0.0 || controls == 0.0 {
            let sample = if cases == 0.0 { "cases" } else { "controls" };
            let message = format!("no row with a positive weight remains in `{sample}`");
            return refuse(Status::TooFewRows, message);
        }
        out[0] = (doubled / 2.0 / (cases * controls)).min(1.0);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (ranked, auc, pv_scale) = (&self.0, estimate[0], design.pseudo_value_scale());
        if design.is_plain() && !ranked.counts.contains(&1) {
            self.plain_deletions(pv_scale, auc, out);
            return Ok(Tolerance::direct(1.0));
        }
        let rows = design.all_rows();
        let pairs =
            Pairs { ranked, design, auc, weights: ranked.gather(move |row| rows.weight(row)) };
        let interactions = pairs.interactions()?;
        let mut excesses = Buffer::stale(design.row_count());
        let totals = pairs.for_each_excess(|_| 0, 1, |rank, excess| excesses[rank] = excess)[0];
        let Pairs { weights: mut of_row, .. } = pairs;
        ranked.scatter(excesses.iter().copied(), &mut of_row);
        drop(excesses);
        let mut classes = Buffer::stale(design.row_count());
        ranked.scatter(ranked.ranks().map(|(_, class, _)| class), &mut classes);
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            totals[usize::from(classes[row])] += copies * weight;
            totals[2] += copies * weight * of_row[row];
        };
        // No deletion changes a separated AUC, though the rounding of a rare class would seem to.
        let pv_scale = if is_separated(auc) { 0.0 } else { pv_scale };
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
        if is_separated(auc) {
            return separation(design);
        }
        (Status::NoVariation, "as when all scores are tied")
    }
}

fn is_separated(auc: f64) -> bool {
    auc.min(1.0 - auc) <= 1e-12
}

/// The degeneracy of a perfect ranking. The bound that `jel` gives it needs independent,
/// unweighted rows.
pub fn separation(design: &Design) -> (Status, &'static str) {
    let status = if design.is_plain() { Status::Separated } else { Status::NoVariation };
    (status, "because the scores are perfectly separated")
}
