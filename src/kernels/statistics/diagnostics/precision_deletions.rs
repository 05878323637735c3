//! The deletions of average precision in any design. `precision_curve.rs` has the notation.
//!
//! Each unit has an account of what its rows take from the sum of a_j P_j. The rows of many units
//! are entered together, from the top score down, so that the curve is read in order.

use super::block_rows::{BlockRows, level_and_weights};
use super::precision_curve::{Curve, Losses, Reweighted, Taken, precision};
use super::ranked::Ranked;
use crate::kernels::design::{Members, Units};
use crate::kernels::statistic::prelude::*;

const COST_PER_ROW: usize = 30;
/// Without strata the units form at most this many sets, since each set reads the whole curve.
const MOST_SETS: usize = 8;
/// A deletion that leaves less than this share of a class would lose digits, and is refitted.
const LEAST_LEFT: f64 = 1.0 / 16.0;

/// Writes NaN for the deletions that must be refitted.
pub fn fill(
    ranked: &Ranked,
    design: &Design,
    estimate: f64,
    pv_scale: f64,
    out: &mut [f64],
) -> Result<()> {
    let (cells, levels) = cells(ranked);
    let weights = design.weights.as_deref().map(|weights| ranked.gather(move |row| weights[row]));
    let weights = Rows::new(None, weights.as_ref().map(|weights| weights.as_slice()));
    let from_top = cells.iter().enumerate().rev();
    let from_top = from_top.map(|(rank, &cell)| level_and_weights(cell, weights.weight(rank)));
    let (curve, whole) = Curve::new(levels, from_top, heaviest_unit(design));
    let all = Deletions { design, cells: &cells, weights, estimate, pv_scale, whole };
    match &design.units {
        Units::Rows => all.by_sets(&curve, &ranked.rows, out),
        Units::Clusters { of_row, .. } => {
            all.by_sets(&curve, &ranked.gather(|row| of_row[row]), out)
        }
        &Units::Blocks { length, .. } => {
            let mut of_row = Buffer::stale(cells.len());
            ranked.scatter(cells.iter().copied(), &mut of_row);
            all.of_blocks(&curve, &of_row, length, out)
        }
    }
}

/// The cell of each rank, and the number of levels. A row belongs to the first level that it is at
/// or above, and one more level has the rows below all positives.
fn cells(ranked: &Ranked) -> (Buffer<u32>, usize) {
    // The ranks rise, so the cells are numbered from the bottom at first.
    let (mut cells, mut levels) = (Buffer::<u32>::stale(ranked.rows.len()), 0);
    ranked.for_each_score(inline!(|ranks| {
        levels += u32::from(ranks.clone().any(|rank| ranked.class_at(rank) == 0));
        ranks.for_each(|rank| cells[rank] = 2 * levels + ranked.class_at(rank) as u32);
    }));
    cells.iter_mut().for_each(|cell| *cell = 2 * levels + 1 - *cell);
    (cells, levels as usize)
}

#[derive(Clone, Copy)]
struct Deletions<'a> {
    design: &'a Design,
    /// Both are by rank.
    cells: &'a [u32],
    weights: Rows<'a>,
    estimate: f64,
    pv_scale: f64,
    /// The weights of all negatives and all positives.
    whole: [f64; 2],
}

#[derive(Clone, Copy)]
struct Entry {
    cell: u32,
    /// The number of the row's unit within its set.
    member: u32,
    weight: f64,
}

impl Deletions<'_> {
    /// Blocks overlap, so each is taken alone. `cells` is by row.
    fn of_blocks(self, curve: &Curve, cells: &[u32], length: usize, out: &mut [f64]) -> Result<()> {
        let cost_each = COST_PER_ROW * length;
        self.design.for_each_unit(out, cost_each, 32, |rows: &mut BlockRows, block, value| {
            rows.move_to(self.design, block, cells);
            simd::dispatch(inline!(|| {
                let mut account = Account::default();
                for (level, weights) in rows.levels(self.design) {
                    account.enter(curve, level, weights, self.whole[1]);
                }
                value[0] = self.close(&account, curve, [0.0; 2]);
            }));
            Ok(())
        })
    }

    /// A set is a stratum or, where no weight is raised, a range of units. `units` is by rank.
    fn by_sets(self, curve: &Curve, units: &[u32], out: &mut [f64]) -> Result<()> {
        if self.design.strata.any_reweighted() {
            return self.by_strata(curve, units, out);
        }
        let ranges = (units.len() / simd::CHUNK).clamp(1, MOST_SETS);
        let length = out.len().div_ceil(ranges).next_power_of_two();
        let (shift, mask) = (length.ilog2(), (length - 1) as u32);
        let shares = out.chunks_mut(length).collect();
        self.for_each_set(
            units,
            |unit| (unit >> shift, unit & mask),
            shares,
            |_, entries, out| {
                self.sweep(curve, entries, 1.0, [0.0; 2], out);
            },
        )
    }

    fn by_strata(self, curve: &Curve, units: &[u32], out: &mut [f64]) -> Result<()> {
        let strata = &self.design.strata;
        let mut seen = vec![0; strata.sizes.len()];
        let number = |unit| {
            let stratum = strata.of(unit);
            seen[stratum] += 1;
            (stratum as u32, seen[stratum] - 1)
        };
        let members: Buffer<(u32, u32)> = (0..out.len()).map(number).collect();
        let mut values = Buffer::stale(out.len());
        let mut free = values.as_mut_slice();
        let share = |&size: &usize| free.split_off_mut(..size).expect("the strata hold all units");
        let mut shares: Vec<_> = strata.sizes.iter().map(share).collect();
        let lent = shares.iter_mut().map(|share| &mut **share).collect();
        self.for_each_set(
            units,
            |unit| members[unit as usize],
            lent,
            |stratum, entries, out| {
                let (reweight, mut gained) = (strata.deletion_reweight(stratum), [0.0; 2]);
                let gains = entries.iter().map(|entry| {
                    let (level, gains) =
                        level_and_weights(entry.cell, (reweight - 1.0) * entry.weight);
                    gained = simd::add(gained, gains);
                    (level, gains)
                });
                let raised = Reweighted::new(curve, gains);
                self.sweep(&raised, entries, reweight, gained, out);
            },
        )?;
        parallel::overwrite(out, |unit| shares[members[unit].0 as usize][members[unit].1 as usize]);
        Ok(())
    }

    /// Calls `work(set, entries, share)` with each set's rows, from the top score down. `locate`
    /// gives a unit's set and its number there.
    fn for_each_set(
        self,
        units: &[u32],
        locate: impl Fn(u32) -> (u32, u32) + Sync,
        shares: Vec<&mut [f64]>,
        work: impl Fn(usize, &[Entry], &mut [f64]) + Sync,
    ) -> Result<()> {
        let sets = parallel::collect(units.len(), |rank| locate(units[rank]).0);
        let ranks = Members::new(&sets, shares.len());
        drop(sets);
        let entry = |&rank: &u32| {
            let (rank, member) = (rank as usize, locate(units[rank as usize]).1);
            Entry { cell: self.cells[rank], member, weight: self.weights.weight(rank) }
        };
        let cost_each = COST_PER_ROW * units.len() / shares.len();
        parallel::try_map(shares.into_iter().enumerate(), cost_each, |(set, share)| {
            let entries: Buffer<Entry> = ranks.of(set).iter().rev().map(entry).collect();
            work(set, &entries, share);
            Ok(())
        })
        .map(drop)
    }

    /// Deletes each unit of a set, whose negatives and positives have `gained` by the `reweight`.
    fn sweep(
        self,
        curve: &impl Losses,
        entries: &[Entry],
        reweight: f64,
        gained: [f64; 2],
        out: &mut [f64],
    ) {
        let has_single_rows = entries.len() == out.len();
        let mut accounts = vec![Account::default(); if has_single_rows { 0 } else { out.len() }];
        simd::dispatch(inline!(|| {
            let mut place = 0;
            for &Entry { cell, member, weight } in entries {
                let (level, weights) = level_and_weights(cell, reweight * weight);
                let mut single = Account::default();
                let account = accounts.get_mut(member as usize).unwrap_or(&mut single);
                place = curve.place_of(level, place);
                account.enter(curve, place, weights, self.whole[1]);
                if has_single_rows {
                    out[member as usize] = self.close(account, curve, gained);
                }
            }
            for (value, account) in out.iter_mut().zip(&accounts) {
                *value = self.close(account, curve, gained);
            }
        }));
    }

    /// The deletion of a unit whose rows have all been entered.
    #[inline(always)]
    fn close(&self, account: &Account, curve: &impl Losses, gained: [f64; 2]) -> f64 {
        let Account { taken, negatives, .. } = *account;
        let whole = simd::add(self.whole, gained);
        let left = [whole[0] - negatives, whole[1] - taken.hits];
        if left[0] < LEAST_LEFT * whole[0] || left[1] < LEAST_LEFT * whole[1] {
            return f64::NAN;
        }
        let loss = account.loss_above(curve, curve.places());
        self.pv_scale * (loss - self.estimate * (taken.hits - gained[1])) / left[1]
    }
}

#[derive(Clone, Copy, Default)]
struct Account {
    taken: Taken,
    negatives: f64,
    /// The place of the latest row, and the weight of the unit's positives there.
    place: u32,
    positives: f64,
    /// The loss above that place.
    settled: f64,
    /// The precisions of those positives. If `runs_to_end`, also the loss from there on that the
    /// unit would have without further rows.
    open: f64,
    runs_to_end: bool,
}

impl Account {
    /// The loss above a place that lies below the latest row.
    #[inline(always)]
    fn loss_above(&self, curve: &impl Losses, place: usize) -> f64 {
        let rest = if self.runs_to_end {
            -curve.to_end(place, self.taken)
        } else {
            curve.over(self.place as usize..place, self.taken)
        };
        self.settled + (self.open + rest)
    }

    /// Enters these weights of negatives and positives. `all_positives` is A.
    #[inline(always)]
    fn enter(&mut self, curve: &impl Losses, place: usize, weights: [f64; 2], all_positives: f64) {
        if self.taken.total == 0.0 {
            self.settled = curve.untouched(place);
        } else if place > self.place as usize {
            (self.settled, self.positives) = (self.loss_above(curve, place), 0.0);
        }
        let taken = self.taken.and(weights);
        (self.taken, self.place) = (taken, place as u32);
        self.negatives += weights[0];
        self.positives += weights[1];
        (self.open, self.runs_to_end) = (0.0, curve.has_tail(place, taken.total));
        if place < curve.places() {
            let [hits, total] = curve.left(place, taken);
            let cancels = total < KEPT * taken.total && taken.total > all_positives;
            self.open = if cancels { f64::NAN } else { self.positives * precision(hits, total) };
            if self.runs_to_end {
                self.open += curve.to_end(place, taken);
            }
        }
    }
}

/// No deletion takes more weight than this.
fn heaviest_unit(design: &Design) -> f64 {
    let heaviest_row = || design.weights.as_ref().map_or(1.0, |weights| Extent::of(weights).max);
    let weight = match (&design.units, design.cluster_weights()) {
        (_, Some(weights)) => Extent::of(&weights).max,
        (&Units::Blocks { length, .. }, _) => length as f64 * heaviest_row(),
        _ => heaviest_row(),
    };
    if design.strata.any_reweighted() { 2.0 * weight } else { weight }
}
