//! Gini's mean difference: the mean of |x_i - x_j| over distinct pairs, weighted by w_i w_j.

use std::borrow::Cow;
use std::sync::Arc;

use crate::kernels::design::{FullSample, Units};
use crate::kernels::numeric::parallel::{self, collect};
use crate::kernels::shared::l_statistic::{LCoefficients, LStatistic};
use crate::kernels::shared::l_statistic_fit::LStatisticFit;
use crate::kernels::statistic::prelude::*;

pub struct GiniMeanDifference(Arc<[LStatistic]>);

impl Default for GiniMeanDifference {
    fn default() -> Self {
        Self([LStatistic::new(SpanningPairs)].into())
    }
}

/// The share of the pairs that span each gap.
struct SpanningPairs;

impl LCoefficients for SpanningPairs {
    fn total(&self) -> f64 {
        0.0
    }

    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()> {
        let (first, m) = (first as f64, m as f64);
        simd::dispatch(inline!(move || {
            for (offset, share) in out.iter_mut().enumerate() {
                let j = first + f64::from(offset as i32);
                *share = 2.0 * j * (m - j) / (m * (m - 1.0));
            }
        }));
        Ok(())
    }
}

impl Statistic for GiniMeanDifference {
    fn tags(&self) -> Tags {
        Tags { takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        let sums = LStatisticFit::new(&values, &self.0)?;
        let (rows, scale) = (design.all_rows(), unit_scale(sums.width()));
        let weights = match design.is_plain() {
            true => Buffer::default(),
            false => collect(values.len(), |place| rows.weight(sums.sorted.rows[place] as usize)),
        };
        let mut full = Walk::default();
        for (&x, &weight) in sums.sorted.values.iter().zip(&weights) {
            full.pass(x, scale, weight);
        }
        let prepared_on = design.full_sample();
        Ok(Box::new(Differences { values, sums, scale, prepared_on, weights, full }))
    }
}

struct Differences<'a> {
    values: Cow<'a, [f64]>,
    /// The same statistic as an L-statistic, which is faster for single, unweighted rows.
    sums: LStatisticFit,
    /// Distances are multiplied by it, so that their sums cannot overflow.
    scale: f64,
    prepared_on: FullSample,
    /// Unless the design is plain: its weights in the order of the values, and their totals.
    weights: Buffer<f64>,
    full: Walk,
}

/// A pass over values in rising or in falling order. It adds only terms that are not negative.
#[derive(Clone, Copy, Default)]
struct Walk {
    position: f64,
    mass: f64,
    /// The weighted sum of distances from the position to the values that were passed.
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

    /// For each row, its weighted distance to the rows that have its label. `label` takes a place in
    /// the order of the values.
    fn distances(&self, label: impl Fn(usize) -> usize + Sync, labels: usize) -> Buffer<f64> {
        let Sorted { values, rows } = &self.sums.sorted;
        let sides = parallel::map([false, true], 3 * values.len(), |is_falling| {
            let (mut walks, mut found) =
                (vec![Walk::default(); labels], Buffer::stale(values.len()));
            for step in 0..values.len() {
                let place = if is_falling { values.len() - 1 - step } else { step };
                let walk = &mut walks[label(place)];
                walk.pass(values[place], self.scale, self.weights[place]);
                found[place] = walk.distance;
            }
            found
        });
        let mut distances = Buffer::stale(values.len());
        for (&row, (below, above)) in rows.iter().zip(sides[0].iter().zip(&sides[1])) {
            distances[row as usize] = below + above;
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

    /// For a unit, the part of its deletion that comes from pairs whose weights both change.
    fn interactions(&self, design: &Design) -> impl Fn(usize) -> f64 + Sync {
        let (strata, order) = (&design.strata, &self.sums.sorted.rows);
        let (mut to_stratum, mut in_stratum) = (Buffer::default(), vec![0.0; strata.sizes.len()]);
        if strata.any_reweighted() {
            let of_place =
                collect(order.len(), |place| design.stratum_of_row(order[place] as usize) as u32);
            to_stratum = self.distances(|place| of_place[place] as usize, strata.sizes.len());
            for (row, distance) in to_stratum.iter_mut().enumerate() {
                *distance *= design.all_rows().weight(row);
                in_stratum[design.stratum_of_row(row)] += *distance / 2.0;
            }
        }
        move |unit| {
            let within = self.within(design, unit);
            if !strata.any_reweighted() {
                return within;
            }
            let (stratum, mut across) = (strata.of(unit), 0.0);
            let reweight = strata.deletion_reweight(stratum);
            design.for_each_row(unit, |row| across += to_stratum[row]);
            reweight * reweight * within
                + (reweight - 1.0) * ((reweight - 1.0) * in_stratum[stratum] - reweight * across)
        }
    }
}

impl Fitted for Differences<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let (distance, pairs) = match rows {
            Rows::All => return self.sums.estimate(rows, out),
            Rows::Weighted { counts: None, .. } => {
                let walk = if rows.is(self.prepared_on) {
                    self.full
                } else {
                    self.walk(|row| rows.mass(row))
                };
                (walk.pair_distance, walk.pair_mass)
            }
            Rows::Counted(counts) => {
                let walk = self.walk(|row| counts[row].into());
                (walk.pair_distance, walk.mass * (walk.mass - 1.0) / 2.0)
            }
            Rows::Weighted { counts: Some(counts), weights } => {
                let walk = self.walk(|row| rows.mass(row));
                let copies = counts.iter().map(|&count| f64::from(count));
                let among_copies = copies.zip(weights).map(|(c, w)| c * (c - 1.0) / 2.0 * w * w);
                (walk.pair_distance, walk.pair_mass + among_copies.sum::<f64>())
            }
        };
        if pairs <= 0.0 {
            return refuse(Status::TooFewRows, "fewer than 2 rows with a positive weight remain");
        }
        out[0] = distance / pairs / self.scale;
        Ok(())
    }

    /// The sum over pairs is a quadratic form in the weights. Changing them changes it by a linear
    /// term, which is a sum over rows, and by the form of the change itself.
    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if design.is_plain() {
            return self.sums.deletions(design, estimate, out);
        }
        let (full, to_all) = (self.full, self.distances(|_| 0, 1));
        let (mean, factor) = (full.pair_distance / full.pair_mass, design.pseudo_value_scale());
        let unit = self.scale.recip();
        // Takes the changes of the weight, its squares and the distance. NaN asks for a refit.
        let deletion = move |mass: f64, squares: f64, distance: f64| {
            let pairs = mass * (full.mass + mass / 2.0) - squares / 2.0;
            let value = factor * (mean * pairs - distance) / (full.pair_mass + pairs) * unit;
            let dominates = (mass.abs() > DOMINANT * full.mass)
                | (distance < -2.0 * DOMINANT * full.pair_distance);
            if dominates { f64::NAN } else { value }
        };
        match &design.weights {
            Some(weights) if design.deletes_single_rows() => simd::fill(
                out,
                [weights, &to_all],
                inline!(move |[w, distance]| deletion(-w, -w * w, -w * distance)),
            ),
            _ => {
                let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
                    totals[0] += copies * weight;
                    totals[1] += copies * weight * weight;
                    totals[2] += copies * weight * to_all[row];
                };
                let interaction = self.interactions(design);
                design.for_each_change(3, add, out, |unit, change, value| {
                    value[0] = deletion(change[0], change[1], change[2] + interaction(unit));
                    Ok(())
                })?;
            }
        }
        refit_gaps(self, design, estimate, out)?;
        Ok(Tolerance::direct(estimate[0] * design.row_count() as f64))
    }
}
