//! The mean of a user's kernel over all choices of distinct rows from one or several samples.

mod choices;
mod kernel;
mod pair_table;
mod pass;

use std::sync::{Arc, OnceLock};

pub use choices::Batch;
pub use kernel::{Kernel, Vectorized, Workspace};

use self::pair_table::PairTable;
use self::pass::{Centring, Pass, Sums};
use crate::kernels::design::repeated;
use crate::kernels::shared::floors::{self, Floor};
use crate::kernels::statistic::prelude::*;

const MOST_CHOICES: f64 = 1e10;
/// Intervals use a variance of at least this many times the most that degeneracy gives the jackknife.
/// Near degeneracy the variance grows with the parameter, so a floor of 1 would still undercover.
const DEGENERATE: f64 = 4.0;

#[derive(Clone)]
pub struct UStatistic {
    pub kernel: Arc<dyn Kernel>,
    pub degrees: Vec<usize>,
    pub components: usize,
}

impl UStatistic {
    fn arity(&self) -> usize {
        self.degrees.iter().sum()
    }

    /// The number of choices among what remains of the samples.
    fn count(&self, sizes: &[usize]) -> Result<f64> {
        match choices::count(sizes, &self.degrees) {
            0.0 => refuse(Status::TooFewRows, "fewer rows than the degree remain in a sample"),
            count => Ok(count),
        }
    }
}

impl Statistic for UStatistic {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 1, calls_python: self.kernel.calls_python(), ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, samples: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let mut shape = design.sizes.iter().zip(&self.degrees);
        if let Some((size, degree)) = shape.find(|(size, degree)| size <= degree) {
            let message = format!(
                "too few rows: a sample has {size}, and needs more than its degree, {degree}"
            );
            return refuse(Status::TooFewRows, message);
        }
        let count = self.count(&design.sizes)?;
        if count > MOST_CHOICES {
            let message =
                format!("there are {count:.3e} choices of rows, and the limit is {MOST_CHOICES:e}");
            return refuse(Status::TooLarge, message);
        }
        let pass = Pass::new(self, &samples);
        let centrings = pass.probe()?;
        let sums = pass.sums(&centrings)?;
        let (statistic, sizes, table) = (self.clone(), design.sizes.clone(), OnceLock::new());
        Ok(Box::new(Means { statistic, samples, sizes, count, centrings, sums, table }))
    }
}

struct Means<'a> {
    statistic: UStatistic,
    samples: Data<'a>,
    sizes: Vec<usize>,
    count: f64,
    centrings: Vec<Centring>,
    sums: Vec<Sums>,
    table: OnceLock<Result<Option<PairTable>>>,
}

impl Means<'_> {
    /// Rows, with any repeats, as the rows of each sample.
    fn split(&self, rows: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut chosen = vec![Vec::new(); self.sizes.len()];
        for mut row in rows {
            let mut sample = 0;
            while row >= self.sizes[sample] {
                (row, sample) = (row - self.sizes[sample], sample + 1);
            }
            chosen[sample].push(row);
        }
        chosen
    }

    /// Writes each component's total over the choices among these rows.
    fn totals(&self, chosen: &[Vec<usize>], out: &mut [f64]) -> Result<()> {
        let take = |(sample, rows): (&Array, &Vec<usize>)| sample.take(rows.iter().copied());
        let samples: Vec<Array> = self.samples.iter().zip(chosen).map(take).collect();
        let sums = Pass::new(&self.statistic, &samples).sums(&self.centrings)?;
        out.iter_mut().zip(sums).for_each(|(total, sums)| *total = sums.total);
        Ok(())
    }

    fn table(&self) -> Result<Option<&PairTable>> {
        let pass = || Pass::new(&self.statistic, &self.samples);
        let table =
            self.table.get_or_init(|| PairTable::new(&pass(), &self.sizes, &self.centrings));
        table.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    /// (N - 1) (T - T(-row)) for each row.
    fn row_deletions(&self, sums: &Sums) -> impl Iterator<Item = f64> {
        let (pv_scale, mean) = (sums.by_row.len() as f64 - 1.0, sums.total / self.count);
        let mut rest = sums.by_row.as_slice();
        self.sizes.iter().zip(&self.statistic.degrees).flat_map(move |(&size, &degree)| {
            let by_row = rest.split_off(..size).expect("each row has a sum");
            let (size, degree) = (size as f64, degree as f64);
            let (factor, choices) =
                (pv_scale * degree / (size - degree), degree * self.count / size);
            by_row.iter().map(move |sum| factor * (sum / choices - mean))
        })
    }

    /// The variance of the kernel's values, times the square of the scale.
    fn variance(&self, component: usize) -> f64 {
        let (sums, scale) = (&self.sums[component], self.centrings[component].scale);
        (sums.scaled_squares / self.count - (sums.total / self.count * scale).powi(2)).max(0.0)
    }

    /// The largest chance that a choice holds two given rows.
    fn overlap(&self) -> f64 {
        let shape =
            || self.sizes.iter().zip(&self.statistic.degrees).map(|(&n, &m)| (n as f64, m as f64));
        let within = shape().map(|(n, m)| m * (m - 1.0) / (n * (n - 1.0)));
        let across = shape().enumerate().flat_map(|(sample, (n, m))| {
            shape().take(sample).map(move |(other_n, other_m)| m * other_m / (n * other_n))
        });
        within.chain(across).fold(0.0, f64::max)
    }
}

impl Fitted for Means<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let mut count = self.count;
        if let Some(mut counts) = rows.unweighted()? {
            let all = counts;
            let total = |&size: &usize| {
                counts.split_off(..size).into_iter().flatten().sum::<u32>() as usize
            };
            count = self.statistic.count(&self.sizes.iter().map(total).collect::<Vec<_>>())?;
            // Storing all pairs pays only for resamples, which alone have repeated rows.
            let is_pair_resample =
                self.statistic.arity() == 2 && all.iter().any(|&copies| copies > 1);
            match if is_pair_resample { self.table()? } else { None } {
                Some(table) => table.totals(all, out),
                None => {
                    self.totals(&self.split(repeated(all).into_iter()), out)?;
                }
            }
        } else {
            out.iter_mut().zip(&self.sums).for_each(|(total, sums)| *total = sums.total);
        }
        out.iter_mut()
            .zip(&self.centrings)
            .for_each(|(value, centring)| *value = centring.centre + *value / count);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if design.is_plain() {
            let values = self.sums.iter().flat_map(|sums| self.row_deletions(sums));
            out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
        } else if self.statistic.arity() > 2 {
            return refit_deletions(self, design, estimate, out);
        } else {
            // The sums of a unit's rows hold all that it takes away, and its own pairs twice.
            let cost_each = 500 + (design.row_count() / design.unit_count()).pow(2);
            design.for_each_unit(out, cost_each, 1, |rows: &mut Vec<usize>, unit, values| {
                rows.clear();
                design.for_each_row(unit, |row| rows.push(row));
                let chosen = self.split(rows.iter().copied());
                let left = self.sizes.iter().zip(&chosen).map(|(size, rows)| size - rows.len());
                let count = self.statistic.count(&left.collect::<Vec<_>>())?;
                values.fill(0.0);
                if self.statistic.arity() == 2 {
                    self.totals(&chosen, values)?;
                }
                for (value, sums) in values.iter_mut().zip(&self.sums) {
                    let lost = rows.iter().map(|&row| sums.by_row[row]).sum::<f64>() - *value;
                    let expected = sums.total * ((self.count - count) / self.count);
                    *value = design.pseudo_value_scale() / count * (lost - expected);
                }
                Ok(())
            })?;
        }
        // All components share one tolerance, so take that of the component with the least spread.
        let spread = |component| self.variance(component).sqrt() / self.centrings[component].scale;
        let least = (0..self.sums.len()).map(spread).fold(f64::INFINITY, f64::min);
        Ok(Tolerance::direct(least * (design.row_count() as f64).sqrt()))
    }

    fn info(&self, design: &Design) -> FitInfo {
        let rows = design.row_count() as f64;
        let floor = |component: usize| {
            let scale = self.centrings[component].scale;
            let deletions = self.row_deletions(&self.sums[component]);
            let squares: f64 = deletions.map(|d| (d * scale).powi(2)).sum();
            let least = DEGENERATE * 2.0 * self.overlap() * self.variance(component);
            let is_degenerate = squares / (rows * (rows - 1.0)) < least;
            [if is_degenerate { Floor::of_error(least.sqrt() / scale) } else { Floor::default() };
                2]
        };
        let floors: Vec<_> = (0..self.sums.len()).map(floor).collect();
        FitInfo { extras: Vec::from_iter(floors::as_extra(&floors)), ..FitInfo::default() }
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as for a constant kernel")
    }
}
