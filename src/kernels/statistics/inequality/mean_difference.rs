//! Gini's mean difference: the mean of |x_i - x_j| over distinct pairs, weighted by w_i w_j.

use std::borrow::Cow;
use std::sync::Arc;

use super::OrderSums;
use crate::kernels::design::{Design, Remainder, Rows, Units};
use crate::kernels::error::{Result, refuse};
use crate::kernels::simd;
use crate::kernels::sort::Sorted;
use crate::kernels::statistics::order_statistics::{Weighting, Weights};
use crate::kernels::statistics::power_sums::DOMINANT;
use crate::kernels::statistics::{Data, Fitted, Noise, Statistic, arguments, refit_deletion};
use crate::kernels::summary::unit_scale;

pub struct GiniMeanDifference(Arc<[Weights]>);

impl Default for GiniMeanDifference {
    fn default() -> Self {
        Self([Weights::new(Straddling)].into())
    }
}

/// The share of the pairs that span each gap.
struct Straddling;

impl Weighting for Straddling {
    fn total(&self) -> f64 {
        0.0
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        let (first, m) = (first as f64, m as f64);
        simd::dispatch(
            #[inline(always)]
            move || {
                for (offset, share) in out.iter_mut().enumerate() {
                    let j = first + f64::from(offset as i32);
                    *share = 2.0 * j * (m - j) / (m * (m - 1.0));
                }
            },
        );
        Ok(())
    }
}

impl Statistic for GiniMeanDifference {
    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        let sums = OrderSums::new(&values, &self.0)?;
        Ok(Box::new(Differences { values, scale: unit_scale(sums.width()), sums }))
    }
}

struct Differences<'a> {
    values: Cow<'a, [f64]>,
    /// Serves single, unweighted rows.
    sums: OrderSums,
    /// Distances are multiplied by it, so that their sums cannot overflow.
    scale: f64,
}

/// A pass over values in rising or in falling order. It adds only terms that are not negative.
#[derive(Clone, Copy, Default)]
struct Walk {
    position: f64,
    mass: f64,
    /// From the position to the mass that was passed.
    distance: f64,
    /// Over the pairs that were passed, each once: their weighted distances, and their weights.
    pair_distance: f64,
    pair_mass: f64,
}

impl Walk {
    #[inline(always)]
    fn pass(&mut self, value: f64, scale: f64, mass: f64) {
        self.distance += self.mass * scale * (value - self.position).abs();
        self.pair_distance += mass * self.distance;
        self.pair_mass += mass * self.mass;
        (self.position, self.mass) = (value, self.mass + mass);
    }
}

impl Differences<'_> {
    #[inline(always)]
    fn walk(&self, mass: impl Fn(usize) -> f64) -> Walk {
        let (Sorted { values, rows }, mut walk) = (&self.sums.sorted, Walk::default());
        values.iter().zip(rows).for_each(|(&x, &row)| walk.pass(x, self.scale, mass(row as usize)));
        walk
    }

    /// For each row, its weighted distance to the rows that have its label.
    fn distances(&self, label: impl Fn(usize) -> usize, labels: usize, rows: Rows) -> Vec<f64> {
        let Sorted { values, rows: order } = &self.sums.sorted;
        let labelled: Vec<(f64, usize)> =
            order.iter().map(|&row| (rows.weight(row as usize), label(row as usize))).collect();
        let step = |walks: &mut [Walk], place: usize| {
            let (weight, label) = labelled[place];
            walks[label].pass(values[place], self.scale, weight);
            walks[label].distance
        };
        let mut walks = vec![Walk::default(); labels];
        let below: Vec<f64> = (0..values.len()).map(|place| step(&mut walks, place)).collect();
        walks.fill(Walk::default());
        let mut distances = vec![0.0; values.len()];
        for place in (0..values.len()).rev() {
            distances[order[place] as usize] = below[place] + step(&mut walks, place);
        }
        distances
    }

    /// The weighted distances of the pairs within a unit.
    fn within(&self, design: &Design, unit: usize) -> f64 {
        if matches!(design.units, Units::Rows) {
            return 0.0;
        }
        let (mut members, mut walk) = (Vec::with_capacity(32), Walk::default());
        design.for_each_row(unit, |row| {
            members.push((self.values[row], design.all_rows().weight(row)))
        });
        members.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        members.into_iter().for_each(|(value, weight)| walk.pass(value, self.scale, weight));
        walk.pair_distance
    }
}

impl Fitted for Differences<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let (distance, pairs) = match (rows.counts, rows.weights) {
            (None, None) => return self.sums.estimate(rows, out),
            (Some(counts), None) => {
                let walk = self.walk(|row| counts[row].into());
                (walk.pair_distance, walk.mass * (walk.mass - 1.0) / 2.0)
            }
            (_, Some(weights)) => {
                let walk = self.walk(|row| rows.mass(row));
                let copies = rows.counts.unwrap_or_default().iter().map(|&count| f64::from(count));
                let among_copies = copies.zip(weights).map(|(c, w)| c * (c - 1.0) / 2.0 * w * w);
                (walk.pair_distance, walk.pair_mass + among_copies.sum::<f64>())
            }
        };
        if !(pairs > 0.0) {
            return refuse("too_few_rows", "fewer than 2 rows with a positive weight remain");
        }
        out[0] = distance / pairs / self.scale;
        Ok(())
    }

    /// The sum over pairs is a quadratic form in the weights. Changing them changes it by a linear
    /// term, which is a sum over rows, and by the form of the change itself.
    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Noise> {
        if design.is_plain() {
            return self.sums.deletions(design, estimate, out);
        }
        let (rows, pools, gain) = (design.all_rows(), &design.pools, design.gain());
        let (full, to_all) = (self.walk(|row| rows.weight(row)), self.distances(|_| 0, 1, rows));
        let (mut to_stratum, mut in_stratum) = (Vec::new(), vec![0.0; pools.sizes.len()]);
        if pools.any_reweighted() {
            to_stratum = self.distances(|row| design.pool_of_row(row), pools.sizes.len(), rows);
            for (row, distance) in to_stratum.iter_mut().enumerate() {
                *distance *= rows.weight(row);
                in_stratum[design.pool_of_row(row)] += *distance / 2.0;
            }
        }
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            totals[0] += copies * weight;
            totals[1] += copies * weight * weight;
            totals[2] += copies * weight * to_all[row];
        };
        let mean = full.pair_distance / full.pair_mass;
        design.for_each_change(3, add, out, |unit, change, value| {
            let mut distance = self.within(design, unit);
            if pools.any_reweighted() {
                let (stratum, mut across) = (pools.of(unit), 0.0);
                let boost = pools.boost(stratum);
                design.for_each_row(unit, |row| across += to_stratum[row]);
                distance = boost * boost * distance
                    + (boost - 1.0) * ((boost - 1.0) * in_stratum[stratum] - boost * across);
            }
            distance += change[2];
            let pairs = change[0] * (full.mass + change[0] / 2.0) - change[1] / 2.0;
            if change[0].abs() > DOMINANT * full.mass
                || distance < -2.0 * DOMINANT * full.pair_distance
            {
                let remainder = &mut Remainder::default();
                return refit_deletion(self, design, unit, estimate, remainder, value);
            }
            value[0] = gain * (mean * pairs - distance) / (full.pair_mass + pairs) / self.scale;
            Ok(())
        })?;
        Ok(Noise::direct(estimate[0] * design.row_count() as f64))
    }
}
