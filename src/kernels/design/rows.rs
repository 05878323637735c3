//! The rows that a statistic is evaluated on: all of them, a resample, or what a deletion leaves.

use std::borrow::Cow;
use std::ops::Range;

use crate::kernels::error::{Result, no_weighted_form};
use crate::kernels::numeric::Vec;

#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Every row once, without weights.
    All,
    /// This many copies of each row, 0 for a deleted one, without weights.
    Counted(&'a [u32]),
    /// Each copy of a row has that row's sampling weight.
    Weighted { counts: Counts<'a>, weights: &'a [f64] },
}

/// How many copies there are of each row. `None` is one of each.
pub type Counts<'a> = Option<&'a [u32]>;

/// Identifies a design's full sample, so that a fit knows which rows its cached estimate is for.
/// Weights are told apart by their address, since comparing them would cost a pass over the rows.
#[derive(Clone, Copy, PartialEq)]
pub struct FullSample(Option<usize>);

impl FullSample {
    pub(super) fn new(weights: Option<&[f64]>) -> Self {
        Self(weights.map(|weights| weights.as_ptr().addr()))
    }
}

impl<'a> Rows<'a> {
    pub fn new(counts: Counts<'a>, weights: Option<&'a [f64]>) -> Self {
        match weights {
            None => counts.map_or(Self::All, Self::Counted),
            Some(weights) => Self::Weighted { counts, weights },
        }
    }

    /// The counts, for a statistic that has no weighted form. Weighted rows are refused.
    pub fn unweighted(self) -> Result<Counts<'a>> {
        match self {
            Self::Weighted { .. } => no_weighted_form(),
            _ => Ok(self.counts()),
        }
    }

    pub fn is(self, sample: FullSample) -> bool {
        self.counts().is_none() && FullSample::new(self.weights()) == sample
    }

    /// Private, so that no statistic can read the counts and overlook the weights.
    #[inline(always)]
    fn counts(self) -> Counts<'a> {
        match self {
            Self::All => None,
            Self::Counted(counts) => Some(counts),
            Self::Weighted { counts, .. } => counts,
        }
    }

    #[inline(always)]
    pub fn weights(self) -> Option<&'a [f64]> {
        if let Self::Weighted { weights, .. } = self { Some(weights) } else { None }
    }

    #[inline(always)]
    pub fn weight(self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// A row's *mass* is its number of copies times its weight.
    #[inline(always)]
    pub fn mass(self, row: usize) -> f64 {
        copies(self.counts(), row) * self.weight(row)
    }

    /// The masses of these rows, or `None` if all are 1.
    pub fn masses(self, rows: Range<usize>) -> Option<Cow<'a, [f64]>> {
        let weights = self.weights().map(|weights| &weights[rows.clone()]);
        let Some(counts) = self.counts() else { return weights.map(Cow::Borrowed) };
        let counts = counts[rows].iter().map(|&count| f64::from(count));
        let masses: Vec<f64> = match weights {
            None => counts.collect(),
            Some(weights) => counts.zip(weights).map(|(count, weight)| count * weight).collect(),
        };
        Some(masses.into())
    }
}

#[inline(always)]
pub fn copies(counts: Counts, row: usize) -> f64 {
    counts.map_or(1.0, |counts| counts[row].into())
}

/// Lists each row as often as it is counted.
pub fn repeated(counts: &[u32]) -> Vec<usize> {
    let copies = |(row, &count): (usize, &u32)| std::iter::repeat_n(row, count as usize);
    counts.iter().enumerate().flat_map(copies).collect()
}
