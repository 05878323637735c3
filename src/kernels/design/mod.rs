//! How the rows were sampled: which are deleted or drawn together, and with what weights.
//!
//! Rows are numbered through the samples in argument order. A *unit* is what one deletion removes.
//! A *stratum* is a set of units drawn independently of the rest. Each independent sample is one,
//! and so is each time series.

mod changes;
pub mod labels;
mod members;
mod rows;
mod strata;

use std::ops::Range;

pub use changes::AddTerms;
pub use members::Members;
pub use rows::{Counts, FullSample, Rows, copies, repeated};
pub use strata::Strata;

use super::error::{Result, Status, refuse};
use super::numeric::parallel;
use crate::kernels::numeric::Vec;

#[derive(Clone)]
pub struct Design {
    /// Rows in each sample.
    pub sizes: Vec<usize>,
    pub weights: Option<Vec<f64>>,
    pub units: Units,
    pub strata: Strata,
    /// For each row, whether it is missing and kept only at weight zero. Empty if none is.
    pub is_missing: Vec<bool>,
    /// Whether an equation's rows count each cluster by its size. See `remainder_scale`.
    pub weighs_by_size: bool,
}

#[derive(Clone)]
pub enum Units {
    Rows,
    Clusters {
        of_row: Vec<u32>,
        members: Members,
        /// Whether a row's cluster follows from its position, as in the grouped jackknife.
        positional: bool,
    },
    /// Block j of a series starts at row j * step and wraps round the end.
    Blocks {
        length: usize,
        step: usize,
        stationary: bool,
    },
}

impl Units {
    pub fn clusters(of_row: Vec<u32>, count: usize, positional: bool) -> Self {
        Self::Clusters { members: Members::new(&of_row, count), of_row, positional }
    }
}

/// The rows left by one deletion.
#[derive(Default)]
pub struct Remainder {
    counts: Vec<u32>,
    weights: Vec<f64>,
}

impl Design {
    /// Independent samples of single, unweighted rows.
    pub fn plain(sizes: Vec<usize>) -> Self {
        Self {
            strata: Strata::samples(sizes.clone()),
            sizes,
            weights: None,
            units: Units::Rows,
            is_missing: Vec::new(),
            weighs_by_size: false,
        }
    }

    pub fn row_count(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub fn unit_count(&self) -> usize {
        self.strata.sizes.iter().sum()
    }

    pub fn sample_rows(&self, sample: usize) -> Range<usize> {
        let start = self.sizes[..sample].iter().sum();
        start..start + self.sizes[sample]
    }

    /// The rows that a statistic's argument holds: its own sample's, or those of the only sample.
    pub fn argument_rows(&self, argument: usize) -> Range<usize> {
        self.sample_rows(argument.min(self.sizes.len() - 1))
    }

    pub fn all_rows(&self) -> Rows<'_> {
        Rows::new(None, self.weights.as_deref())
    }

    pub fn full_sample(&self) -> FullSample {
        FullSample::new(self.weights.as_deref())
    }

    /// Whether a deletion removes one row and leaves the other rows' weights alone.
    pub fn deletes_single_rows(&self) -> bool {
        matches!(self.units, Units::Rows) && !self.strata.any_reweighted()
    }

    pub fn is_plain(&self) -> bool {
        self.deletes_single_rows() && self.weights.is_none()
    }

    /// The factor in V - T = factor * (T - T(-unit)), for a pseudo-value V: n - 1 for single rows.
    pub fn pseudo_value_scale(&self) -> f64 {
        self.strata.pseudo_value_scale(self.unit_count())
    }

    /// The b in an equation's row (`pseudo_value_scale` + 1) U - b U(-unit). A pseudo-value lets each
    /// cluster move as far as U does, though a large one pulls U towards itself. Weighed by size, the
    /// rows of a mean are the clusters' sums, which have no such fault.
    pub fn remainder_scale(&self, unit: usize) -> f64 {
        match &self.units {
            Units::Clusters { members, .. } if self.weighs_by_size => {
                let share = members.of(unit).len() as f64 / self.row_count() as f64;
                self.unit_count() as f64 * (1.0 - share)
            }
            _ => self.pseudo_value_scale(),
        }
    }

    /// That row, from U and U - U(-unit).
    pub fn equation_row(&self, unit: usize, whole: f64, change: f64) -> f64 {
        let scale = self.remainder_scale(unit);
        (1.0 + (self.pseudo_value_scale() - scale)) * whole + scale * change
    }

    pub fn for_each_row(&self, unit: usize, mut visit: impl FnMut(usize)) {
        match &self.units {
            Units::Rows => visit(unit),
            Units::Clusters { members, .. } => {
                members.of(unit).iter().for_each(|&row| visit(row as usize));
            }
            &Units::Blocks { length, step, .. } => {
                let (series, block) = self.strata.locate(unit);
                let rows = self.sample_rows(series);
                (block * step..block * step + length)
                    .for_each(|t| visit(rows.start + t % rows.len()));
            }
        }
    }

    /// The stratum of a row's unit, where units do not overlap.
    pub fn stratum_of_row(&self, row: usize) -> usize {
        match &self.units {
            Units::Clusters { of_row, .. } => self.strata.of(of_row[row] as usize),
            _ => self.strata.of(row),
        }
    }

    pub fn delete<'a>(&'a self, unit: usize, remainder: &'a mut Remainder) -> Rows<'a> {
        let Remainder { counts, weights } = remainder;
        counts.clear();
        counts.resize(self.row_count(), 1);
        self.for_each_row(unit, |row| counts[row] = 0);
        let all = self.all_rows();
        if !self.strata.any_reweighted() {
            return Rows::new(Some(counts), all.weights());
        }
        let stratum = self.strata.of(unit);
        let reweight = |row| {
            if self.stratum_of_row(row) == stratum {
                self.strata.deletion_reweight(stratum)
            } else {
                1.0
            }
        };
        weights.clear();
        weights.extend((0..counts.len()).map(|row| all.weight(row) * reweight(row)));
        Rows::Weighted { counts: Some(counts), weights }
    }

    /// For each row, whether it remains once these units are deleted.
    pub fn rows_without(&self, units: &[usize]) -> Vec<bool> {
        let mut kept = vec![true; self.row_count()];
        units.iter().for_each(|&unit| self.for_each_row(unit, |row| kept[row] = false));
        kept
    }

    /// All rows' weights once these units, which must not overlap, are deleted. What remains of a
    /// stratum stands for all of it in every design, since the user's function may be a total.
    pub fn weights_without(&self, units: &[usize]) -> Vec<f64> {
        let (whole, each) = match self.units {
            Units::Blocks { length, .. } => (&self.sizes, length),
            _ => (&self.strata.sizes, 1),
        };
        let mut left = whole.clone();
        units.iter().for_each(|&unit| left[self.strata.of(unit)] -= each);
        let reweights: Vec<f64> =
            whole.iter().zip(left).map(|(&whole, left)| whole as f64 / left as f64).collect();
        let mut weights = self.weights.clone().unwrap_or_else(|| vec![1.0; self.row_count()]);
        if self.strata.of_unit.is_none() && !matches!(self.units, Units::Clusters { .. }) {
            for (sample, reweight) in reweights.iter().enumerate() {
                weights[self.sample_rows(sample)].iter_mut().for_each(|weight| *weight *= reweight);
            }
        } else {
            for (row, weight) in weights.iter_mut().enumerate() {
                *weight *= reweights[self.stratum_of_row(row)];
            }
        }
        weights
    }

    /// `parallel::fill` over the units. A refusal records the unit that caused it.
    pub fn for_each_unit<S: Default>(
        &self,
        out: &mut [f64],
        cost_each: usize,
        least: usize,
        each: impl Fn(&mut S, usize, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        parallel::fill(out, self.unit_count(), cost_each, least, |state, unit, values| {
            each(state, unit, values).map_err(|error| error.without(unit))
        })
    }

    /// The design without the rows that are not kept. A stratified design gives them weight zero.
    /// Any other drops them, and also returns the number that each remaining unit had before.
    pub fn omitting(&self, kept: &[bool]) -> Result<(Self, Option<Vec<u32>>)> {
        if self.strata.any_reweighted() && self.strata.of_unit.is_some() {
            return Ok((self.zero_weighted(kept), None));
        }
        self.keeping(kept).map(|(design, former)| (design, Some(former)))
    }

    fn keeping(&self, kept: &[bool]) -> Result<(Self, Vec<u32>)> {
        let kept_rows = |rows: Range<usize>| rows.filter(|&row| kept[row]);
        let samples = || (0..self.sizes.len()).map(|sample| self.sample_rows(sample));
        let sizes: Vec<usize> = samples().map(|rows| kept_rows(rows).count()).collect();
        let (units, former) = match &self.units {
            Units::Rows => (Units::Rows, kept_rows(0..kept.len()).map(|row| row as u32).collect()),
            &Units::Clusters { ref of_row, positional, .. } => {
                let sources: Vec<usize> = if positional {
                    samples().zip(&sizes).flat_map(|(rows, &size)| rows.take(size)).collect()
                } else {
                    kept_rows(0..kept.len()).collect()
                };
                let mut renumbered = vec![None; self.unit_count()];
                let mut former = Vec::new();
                let renumber = |row: usize| {
                    *renumbered[of_row[row] as usize].get_or_insert_with(|| {
                        former.push(of_row[row]);
                        former.len() as u32 - 1
                    })
                };
                let of_row = sources.into_iter().map(renumber).collect();
                (Units::clusters(of_row, former.len(), positional), former)
            }
            Units::Blocks { .. } => return refuse(Status::Missing, "a series cannot have gaps"),
        };
        let strata = self.strata.keeping(&former);
        if matches!(units, Units::Clusters { .. }) && strata.sizes.contains(&1) {
            return refuse(
                Status::TooFewUnits,
                "without the missing rows, a sample has only one cluster",
            );
        }
        let keep_weights = |all: &Vec<f64>| kept_rows(0..kept.len()).map(|row| all[row]).collect();
        let weights = self.weights.as_ref().map(keep_weights);
        Ok((Self { sizes, weights, units, strata, is_missing: Vec::new(), ..*self }, former))
    }

    fn zero_weighted(&self, kept: &[bool]) -> Self {
        let all = self.all_rows();
        let weight = |(row, &kept)| if kept { all.weight(row) } else { 0.0 };
        Self {
            weights: Some(kept.iter().enumerate().map(weight).collect()),
            is_missing: kept.iter().map(|kept| !kept).collect(),
            ..self.clone()
        }
    }

    /// Each cluster's weight in each sample, sample after sample. `None` without clusters.
    pub fn cluster_weights(&self) -> Option<Vec<f64>> {
        let Units::Clusters { of_row, members, .. } = &self.units else { return None };
        let (count, all) = (self.unit_count(), self.all_rows());
        if self.weights.is_none() && self.sizes.len() == 1 {
            return Some((0..count).map(|cluster| members.of(cluster).len() as f64).collect());
        }
        let mut weights = vec![0.0; self.sizes.len() * count];
        for (sample, weights) in weights.chunks_mut(count).enumerate() {
            self.sample_rows(sample)
                .for_each(|row| weights[of_row[row] as usize] += all.weight(row));
        }
        Some(weights)
    }

    /// For each unit, whether any of its rows has a positive weight.
    pub fn positive_weight_units(&self) -> Vec<bool> {
        if let (Units::Rows, Some(weights)) = (&self.units, &self.weights) {
            return weights.iter().map(|&weight| weight > 0.0).collect();
        }
        let has_weight = |unit| {
            let mut found = false;
            self.for_each_row(unit, |row| found |= self.all_rows().weight(row) > 0.0);
            found
        };
        (0..self.unit_count()).map(has_weight).collect()
    }
}
