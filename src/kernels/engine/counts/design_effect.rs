//! What weights, clusters and strata do to the variance of a function of counts.

use crate::kernels::design::Units;
use crate::kernels::shared::cross_table::CrossTable;
use crate::kernels::statistic::prelude::*;

/// A design can claim a gain in precision only from more events than this.
const FEWEST_EVENTS: f64 = 10.0;
/// Scores below this share of the largest are rounding error.
const NEGLIGIBLE: f64 = 1e-9;

/// The rows of a table, with each sample's weights scaled to add up to Kish's sample size.
pub struct Scaled<'a> {
    design: &'a Design,
    table: &'a CrossTable,
    sample_of_cell: &'a [u32],
    /// Each sample's factor, and its size.
    samples: Vec<[f64; 2]>,
    /// The weight of each cell.
    pub counts: Vec<f64>,
    /// The sums of the squares and the fourth powers of its rows' weights. Empty without weights.
    powers: Vec<[f64; 2]>,
    /// If the units are weighted rows: the jackknife's variance for a squared score of 1 in each cell.
    variances: Vec<f64>,
}

impl<'a> Scaled<'a> {
    pub fn new(design: &'a Design, table: &'a CrossTable, sample_of_cell: &'a [u32]) -> Self {
        let sample_count = sample_of_cell.iter().max().map_or(0, |&last| last as usize + 1);
        let by_sample = |value: &dyn Fn(usize) -> [f64; 2]| {
            let mut sums = vec![[0.0; 2]; sample_count];
            for (cell, &sample) in sample_of_cell.iter().enumerate() {
                sums[sample as usize] = simd::add(sums[sample as usize], value(cell));
            }
            sums
        };
        let Some(weights) = &design.weights else {
            let counts = table.masses(Rows::All);
            let mut samples = by_sample(&|cell| [0.0, counts[cell]]);
            samples.iter_mut().for_each(|sample| sample[0] = 1.0);
            return Self {
                design,
                table,
                sample_of_cell,
                samples,
                counts,
                powers: Vec::new(),
                variances: Vec::new(),
            };
        };
        // Samples may have weights of very different sizes, whose powers would underflow.
        let masses = table.masses(design.all_rows());
        let totals = by_sample(&|cell| [masses[cell], 0.0]);
        let share = |cell: usize| totals[sample_of_cell[cell] as usize][0].recip().min(f64::MAX);
        let shares: Vec<f64> = (0..masses.len()).map(share).collect();
        let sums = table.sums(|row| {
            let share = weights[row] * shares[table.cell_of_row[row] as usize];
            // Deleting the row moves its sample's mean by this share of its distance.
            let pull = if 1.0 - share > NEGLIGIBLE { share / (1.0 - share) } else { f64::NAN };
            [share.powi(2), share.powi(4), pull * pull]
        });
        let mut powers: Vec<_> =
            sums.iter().map(|&[squares, fourths, _]| [squares, fourths]).collect();
        let mut variances = Vec::new();
        let squares = by_sample(&|cell| powers[cell]);
        let sample = |(&[total, _], &[squares, _]): (&[f64; 2], &[f64; 2])| {
            if total > 0.0 { [1.0 / squares / total, 1.0 / squares] } else { [0.0; 2] }
        };
        let (samples, mut counts): (Vec<_>, _) =
            (totals.iter().zip(&squares).map(sample).collect(), masses);
        for (cell, &sample) in sample_of_cell.iter().enumerate() {
            let [factor, size] = samples[sample as usize];
            counts[cell] *= factor;
            powers[cell] = [powers[cell][0] * size.powi(2), powers[cell][1] * size.powi(4)];
            if design.deletes_single_rows() {
                let rows = design.sizes[table.sample_of(cell)] as f64;
                variances.push((1.0 - 1.0 / rows) * size * size * sums[cell][2]);
            }
        }
        Self { design, table, sample_of_cell, samples, counts, powers, variances }
    }

    /// For a function whose gradient in each cell is its score.
    pub fn design_effect(&self, mut scores: Vec<f64>) -> Result<f64> {
        let largest = Extent::of(&scores).magnitude();
        for (score, &count) in scores.iter_mut().zip(&self.counts) {
            let is_seen = count > 0.0 && score.abs() > NEGLIGIBLE * largest;
            *score = if is_seen { *score / largest } else { 0.0 };
        }
        let mut samples = vec![([false; 2], 0.0); self.samples.len()];
        for (cell, &score) in scores.iter().enumerate().filter(|(_, score)| **score != 0.0) {
            let sample = self.sample_of_cell[cell] as usize;
            samples[sample].0[usize::from(score > 0.0)] = true;
            samples[sample].1 += self.counts[cell] * score / self.samples[sample][1];
        }
        if !samples.iter().any(|(signs, _)| signs[0] && signs[1]) {
            return self.under_perfect_correlation(&scores);
        }
        let centred = |(score, &sample): (&f64, &u32)| score - samples[sample as usize].1;
        let centred: Vec<f64> = scores.iter().zip(self.sample_of_cell).map(centred).collect();
        let (mut independent, mut squares, mut fourths) = (0.0, 0.0, 0.0);
        for (cell, &count) in self.counts.iter().enumerate() {
            let size = self.samples[self.sample_of_cell[cell] as usize][1];
            if size > 1.0 {
                independent += size / (size - 1.0) * count * centred[cell].powi(2);
            }
            let powers = self.powers(cell);
            squares += powers[0] * scores[cell].powi(2);
            fourths += powers[1] * scores[cell].powi(4);
        }
        let ratio = self.variance(&centred)? / independent;
        if !ratio.is_finite() {
            return self.under_perfect_correlation(&scores);
        }
        Ok(ratio.max((FEWEST_EVENTS * fourths / (squares * squares)).min(1.0)))
    }

    fn powers(&self, cell: usize) -> [f64; 2] {
        self.powers.get(cell).copied().unwrap_or([self.counts[cell]; 2])
    }

    /// The jackknife's, of the sum over the samples of their size times their mean score.
    /// NaN if one unit holds all of a sample whose scores vary.
    fn variance(&self, centred: &[f64]) -> Result<f64> {
        if !self.variances.is_empty() {
            let cells =
                self.variances.iter().zip(centred).filter(|(_, score)| score.abs() > NEGLIGIBLE);
            return Ok(cells.map(|(variance, score)| variance * score * score).sum());
        }
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            let cell = self.table.cell_of_row[row] as usize;
            let sample = self.sample_of_cell[cell] as usize;
            let mass = copies * weight * self.samples[sample][0];
            totals[2 * sample] += mass;
            totals[2 * sample + 1] += mass * centred[cell];
        };
        let mut varies = vec![false; self.samples.len()];
        for (cell, &sample) in self.sample_of_cell.iter().enumerate() {
            varies[sample as usize] |= self.counts[cell] > 0.0 && centred[cell].abs() > NEGLIGIBLE;
        }
        let (strata, mut terms) = (&self.design.strata, Buffer::stale(self.design.unit_count()));
        self.design.for_each_change(
            2 * self.samples.len(),
            add,
            &mut terms,
            |unit, by, term| {
                let mut change = 0.0;
                for (sample, &[_, size]) in
                    self.samples.iter().enumerate().filter(|(s, _)| varies[*s])
                {
                    let left = 1.0 + by[2 * sample] / size;
                    change += if left > NEGLIGIBLE { by[2 * sample + 1] / left } else { f64::NAN };
                }
                term[0] = (1.0 - 1.0 / strata.sizes[strata.of(unit)] as f64) * change * change;
                Ok(())
            },
        )?;
        Ok(Extent::of(&terms).sum)
    }

    /// With no events, or no errors, nothing measures the correlation within a cluster.
    fn under_perfect_correlation(&self, scores: &[f64]) -> Result<f64> {
        if let Units::Rows = self.design.units {
            return Ok(1.0);
        }
        let takes_all = scores.iter().all(|&score| score == 0.0);
        let counts = |cell: usize| takes_all || scores[cell] != 0.0;
        let (all, mut terms) = (self.design.all_rows(), Buffer::stale(self.design.unit_count()));
        self.design.for_each_unit(&mut terms, 10, 1, |(), unit, term| {
            let mut weight = 0.0;
            self.design.for_each_row(unit, |row| {
                let cell = self.table.cell_of_row[row] as usize;
                if counts(cell) {
                    weight += all.weight(row) * self.samples[self.sample_of_cell[cell] as usize][0];
                }
            });
            term[0] = weight * weight;
            Ok(())
        })?;
        let squares =
            (0..scores.len()).filter(|&cell| counts(cell)).map(|cell| self.powers(cell)[0]);
        Ok(Extent::of(&terms).sum / squares.sum::<f64>())
    }
}
