//! How the units divide into strata, and what that means for a deletion. Independent samples and
//! independent series are strata too.

use super::Members;
use crate::kernels::numeric::{Buffer, Vec};

#[derive(Clone)]
pub struct Strata {
    /// Units in each stratum.
    pub sizes: Vec<usize>,
    /// `None` when each stratum's units are consecutive.
    pub of_unit: Option<Buffer<u32>>,
    /// For each stratum, whether a deletion raises the other units' weights. Empty if it never does.
    pub reweighted: Vec<bool>,
    /// Where the units are blocks: the share of all rows that one holds.
    pub block_share: Option<f64>,
}

impl Strata {
    pub fn samples(sizes: Vec<usize>) -> Self {
        Self { sizes, of_unit: None, reweighted: Vec::new(), block_share: None }
    }

    pub fn any_reweighted(&self) -> bool {
        !self.reweighted.is_empty()
    }

    pub fn is_reweighted(&self, stratum: usize) -> bool {
        self.reweighted.get(stratum) == Some(&true)
    }

    #[inline]
    pub fn of(&self, unit: usize) -> usize {
        self.of_unit.as_ref().map_or_else(|| self.locate(unit).0, |strata| strata[unit] as usize)
    }

    /// A unit's stratum and its place there, where strata are consecutive.
    pub fn locate(&self, mut unit: usize) -> (usize, usize) {
        let mut stratum = 0;
        while unit >= self.sizes[stratum] {
            unit -= self.sizes[stratum];
            stratum += 1;
        }
        (stratum, unit)
    }

    /// The units of each stratum, unless they are consecutive.
    pub fn members(&self) -> Option<Members> {
        self.of_unit.as_ref().map(|strata| Members::new(strata, self.sizes.len()))
    }

    /// What a deletion multiplies the weights of the stratum's other units by.
    pub fn deletion_reweight(&self, stratum: usize) -> f64 {
        let size = self.sizes[stratum] as f64;
        if self.is_reweighted(stratum) { size / (size - 1.0) } else { 1.0 }
    }

    /// The ratio of V - T to T - T(-unit) among this many units, apart from the `stratum_factor`.
    pub fn pseudo_value_scale(&self, units: usize) -> f64 {
        self.block_share.map_or(units as f64 - 1.0, |share| (1.0 - share) / share)
    }

    /// The factor that makes the pooled spread of the pseudo-values the stratified variance.
    pub fn stratum_factor(&self, stratum: usize, units: usize) -> f64 {
        if !self.is_reweighted(stratum) {
            return 1.0;
        }
        (units as f64 / (units as f64 - 1.0) / self.deletion_reweight(stratum)).sqrt()
    }

    /// The strata of these units alone.
    pub fn keeping(&self, units: &[u32]) -> Self {
        let strata: Buffer<u32> = units.iter().map(|&unit| self.of(unit as usize) as u32).collect();
        let mut sizes = vec![0; self.sizes.len()];
        strata.iter().for_each(|&stratum| sizes[stratum as usize] += 1);
        let of_unit = self.of_unit.is_some().then_some(strata);
        Self { sizes, of_unit, reweighted: self.reweighted.clone(), block_share: self.block_share }
    }
}
