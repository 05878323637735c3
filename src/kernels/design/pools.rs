//! How the units divide into samples, strata or series, and what that makes of a deletion.

use super::Members;

#[derive(Clone)]
pub struct Pools {
    /// Units in each pool.
    pub sizes: Vec<usize>,
    /// `None` when each pool's units are consecutive.
    pub of_unit: Option<Vec<u32>>,
    /// For each pool, whether its other units make up for a deleted one. Empty when none does.
    pub reweighted: Vec<bool>,
    /// Where the units are blocks: the share of all rows that one holds.
    pub block_share: Option<f64>,
}

impl Pools {
    pub fn samples(sizes: Vec<usize>) -> Self {
        Self { sizes, of_unit: None, reweighted: Vec::new(), block_share: None }
    }

    pub fn any_reweighted(&self) -> bool {
        !self.reweighted.is_empty()
    }

    pub fn is_reweighted(&self, pool: usize) -> bool {
        self.reweighted.get(pool) == Some(&true)
    }

    #[inline]
    pub fn of(&self, unit: usize) -> usize {
        self.of_unit.as_ref().map_or_else(|| self.locate(unit).0, |pools| pools[unit] as usize)
    }

    /// A unit's pool and its place there, where pools are consecutive.
    pub fn locate(&self, mut unit: usize) -> (usize, usize) {
        let mut pool = 0;
        while unit >= self.sizes[pool] {
            unit -= self.sizes[pool];
            pool += 1;
        }
        (pool, unit)
    }

    /// The units of each pool, unless they are consecutive.
    pub fn members(&self) -> Option<Members> {
        self.of_unit.as_ref().map(|pools| Members::new(pools, self.sizes.len()))
    }

    /// What a deletion multiplies the weights of the pool's other units by.
    pub fn boost(&self, pool: usize) -> f64 {
        let size = self.sizes[pool] as f64;
        if self.is_reweighted(pool) { size / (size - 1.0) } else { 1.0 }
    }

    /// V - T over T - T(-unit), among this many units, before any stratum's own factor.
    pub fn gain(&self, units: usize) -> f64 {
        self.block_share.map_or(units as f64 - 1.0, |share| (1.0 - share) / share)
    }

    /// The factor that makes the pooled spread of the pseudo-values the stratified variance.
    pub fn stratum_factor(&self, pool: usize, units: usize) -> f64 {
        if !self.is_reweighted(pool) {
            return 1.0;
        }
        (units as f64 / (units as f64 - 1.0) / self.boost(pool)).sqrt()
    }

    /// The pools of these units alone.
    pub fn keeping(&self, units: &[u32]) -> Self {
        let pools: Vec<u32> = units.iter().map(|&unit| self.of(unit as usize) as u32).collect();
        let mut sizes = vec![0; self.sizes.len()];
        pools.iter().for_each(|&pool| sizes[pool as usize] += 1);
        let of_unit = self.of_unit.is_some().then_some(pools);
        Self { sizes, of_unit, reweighted: self.reweighted.clone(), block_share: self.block_share }
    }
}
