//! Average precision: the mean, over the positives, of the share of positives at or above their score.
//!
//! `precision_curve.rs` has the notation. T is the sum of a_j P_j over A, the positives' whole weight.

use super::auc::separation;
use super::precision_deletions;
use super::ranked::Ranked;
use crate::kernels::statistic::prelude::*;

pub struct Precisions(pub Ranked);

impl Precisions {
    /// The sum of a_j P_j, and the masses of the positives and the negatives. `mass` gets a rank
    /// and its row.
    #[inline(always)]
    fn sums(&self, mass: impl Fn(usize, usize) -> f64) -> [f64; 3] {
        let [mut sum, mut hits, mut negatives, mut tied] = [0.0; 4];
        let term = inline!(|tied: f64, hits: f64, negatives: f64| {
            tied * (hits / simd::greater(f64::MIN_POSITIVE, hits + negatives))
        });
        for (rank, (row, class, is_last)) in self.0.ranks().enumerate().rev() {
            if is_last {
                hits += tied;
                (sum, tied) = (sum + term(tied, hits, negatives), 0.0);
            }
            // The classes alternate at random, so a branch on them could not be predicted.
            let mass = mass(rank, row);
            let negative = mass * f64::from(class);
            (tied, negatives) = (tied + (mass - negative), negatives + negative);
        }
        [sum + term(tied, hits + tied, negatives), hits + tied, negatives]
    }

    /// An unweighted row takes 1 from each C_j at or below it, so two sums from the bottom serve all.
    fn plain_deletions(&self, pv_scale: f64, estimate: f64, out: &mut [f64]) {
        let (ranked, mut hits, mut sums) = (&self.0, self.0.counts[0] as i64, [0.0; 2]);
        let factors = [pv_scale / (hits - 1) as f64, pv_scale / hits as f64];
        ranked.for_each_score(inline!(|ranks| {
            let tied: i64 = ranks.clone().map(|rank| 1 - ranked.class_at(rank) as i64).sum();
            let total = (out.len() - ranks.start) as i64 as f64;
            let (share, others) = (hits as f64 / total, 1.0 / simd::greater(1.0, total - 1.0));
            let weight = tied as f64 * others;
            sums = simd::add(sums, [weight * (1.0 - share), -weight * share]);
            // A positive that is alone at the top takes its precision of 1 with it.
            let own = if total > 1.0 { (hits - 1) as f64 * others } else { 1.0 };
            let values = [factors[0] * (sums[0] + (own - estimate)), factors[1] * sums[1]];
            ranks.for_each(|rank| out[ranked.rows[rank] as usize] = values[ranked.class_at(rank)]);
            hits -= tied;
        }));
    }
}

impl Fitted for Precisions {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let [sum, positives, negatives] = match rows {
            Rows::All => self.sums(|_, _| 1.0),
            Rows::Counted(counts) => self.sums(|_, row| counts[row].into()),
            Rows::Weighted { .. } => {
                let masses = self.0.gather(move |row| rows.mass(row));
                self.sums(|rank, _| masses[rank])
            }
        };
        if positives == 0.0 || negatives == 0.0 {
            return refuse(Status::TooFewRows, "a class has no row with a positive weight");
        }
        out[0] = sum / positives;
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        // No deletion changes a perfect ranking, though the rounding of a rare class would seem to.
        let pv_scale = if estimate[0] == 1.0 { 0.0 } else { design.pseudo_value_scale() };
        if design.is_plain() && !self.0.counts.contains(&1) {
            self.plain_deletions(pv_scale, estimate[0], out);
            return Ok(Tolerance::direct(1.0));
        }
        precision_deletions::fill(&self.0, design, estimate[0], pv_scale, out)?;
        refit_gaps(self, design, estimate, out)?;
        Ok(Tolerance::direct((design.row_count() as f64).sqrt()))
    }

    fn degeneracy(&self, design: &Design, estimate: f64) -> (Status, &'static str) {
        if estimate == 1.0 {
            return separation(design);
        }
        (Status::NoVariation, "as when all units are alike")
    }
}
