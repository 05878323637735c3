//! One pass over all choices, which keeps only sums.

use std::ops::Range;

use super::UStatistic;
use super::choices::{self, Batch, Choices};
use super::kernel::Workspace;
use crate::kernels::statistic::prelude::*;

const PROBES: u64 = 256;
/// A share of the largest value, by which swapped arguments may change the kernel.
const ASYMMETRY: f64 = 1e-6;
/// Each task needs its own sums for all rows, so the tasks are kept few and large.
const MOST_TASKS: usize = 32;
const LEAST_TASK: usize = 1 << 12;

/// What one component's values are measured from, and what they are scaled by before squaring.
#[derive(Clone, Copy)]
pub struct Centring {
    pub centre: f64,
    pub scale: f64,
}

/// Sums of one component's values about its centre.
#[derive(Clone)]
pub struct Sums {
    pub total: f64,
    pub scaled_squares: f64,
    /// Over the choices that hold each row.
    pub by_row: Vec<f64>,
}

pub struct Pass<'a> {
    statistic: &'a UStatistic,
    /// For each slot, its sample and the number of that sample's first row.
    arguments: Vec<&'a Array<'a>>,
    first_rows: Vec<usize>,
    choices: Choices,
    rows: usize,
    pub count: f64,
}

pub fn not_finite<T>() -> Result<T> {
    refuse(Status::Undefined, "the kernel's values, or their sum, are not finite")
}

impl<'a> Pass<'a> {
    pub fn new(statistic: &'a UStatistic, samples: &'a [Array<'a>]) -> Self {
        let sizes: Vec<usize> = samples.iter().map(|sample| sample.rows).collect();
        let (mut arguments, mut first_rows, mut rows) = (Vec::new(), Vec::new(), 0);
        for (sample, &degree) in samples.iter().zip(&statistic.degrees) {
            arguments.resize(arguments.len() + degree, sample);
            first_rows.resize(arguments.len(), rows);
            rows += sample.rows;
        }
        let choices = Choices::new(&sizes, &statistic.degrees);
        let count = choices::count(&sizes, &statistic.degrees);
        Self { statistic, arguments, first_rows, choices, rows, count }
    }

    pub fn batch_size(&self) -> usize {
        let numbers: usize = self.arguments.iter().map(|sample| sample.columns().len()).sum();
        self.statistic.kernel.batch_size(numbers + self.statistic.components)
    }

    pub fn evaluate(&self, batch: &Batch, work: &mut Workspace) -> Result<()> {
        parallel::check()?;
        self.statistic.kernel.evaluate(&self.arguments, batch, work)?;
        if work.values.len() != batch.count * self.statistic.components {
            return refuse(
                Status::Undefined,
                "the kernel's number of components changes between calls",
            );
        }
        Ok(())
    }

    /// Tries the kernel on choices spread over the rows, and refuses one that is not symmetric.
    pub fn probe(&self) -> Result<Vec<Centring>> {
        let (count, probes) = (self.count as u64, PROBES.min(self.count as u64));
        let chosen: Vec<_> = (0..probes).map(|k| self.choices.nth(k * count / probes)).collect();
        let values_with = |swap: [usize; 2]| {
            let (mut batch, mut work) = (Batch::default(), Workspace::default());
            for mut choice in chosen.iter().cloned() {
                choice.swap(swap[0], swap[1]);
                batch.push(&choice, 1);
            }
            self.evaluate(&batch, &mut work)?;
            if work.values.iter().all(|v| v.is_finite()) { Ok(work.values) } else { not_finite() }
        };
        let values = values_with([0, 0])?;
        let extents: Vec<Extent> = values.chunks(chosen.len()).map(Extent::of).collect();

        for slot in (0..self.arguments.len()).filter(|&slot| self.choices.has_neighbour(slot)) {
            let swapped = values_with([slot, slot + 1])?;
            let differs = |at: usize| {
                (swapped[at] - values[at]).abs()
                    > ASYMMETRY * extents[at / chosen.len()].magnitude()
            };
            if (0..values.len()).any(differs) {
                let (first, second) = (slot + 1, slot + 2);
                let message = format!(
                    "the kernel is not symmetric in its arguments {first} and {second}: average it over their orders"
                );
                return refuse(Status::Asymmetric, message);
            }
        }
        let centring = |extent: &Extent| Centring {
            centre: extent.centre(probes as f64),
            scale: unit_scale(extent.magnitude()),
        };
        Ok(extents.iter().map(centring).collect())
    }

    pub fn sums(&self, centrings: &[Centring]) -> Result<Vec<Sums>> {
        let count = self.count as usize;
        let length = match self.statistic.kernel.calls_python() {
            true => count,
            false => count.div_ceil(MOST_TASKS).max(LEAST_TASK).max(self.rows / 4),
        };
        let tasks = parallel::ranges(count, length.max(1));
        let parts =
            parallel::try_map(tasks, 5 * length.min(count), |task| self.task(task, centrings))?;
        let merge = |mut all: Vec<Sums>, part: Vec<Sums>| {
            for (all, part) in all.iter_mut().zip(part) {
                all.total += part.total;
                all.scaled_squares += part.scaled_squares;
                all.by_row.iter_mut().zip(part.by_row).for_each(|(sum, term)| *sum += term);
            }
            all
        };
        let sums = parts.into_iter().reduce(merge).unwrap_or_else(|| self.zeros());
        if sums.iter().all(|sums| sums.total.is_finite()) { Ok(sums) } else { not_finite() }
    }

    fn zeros(&self) -> Vec<Sums> {
        let zeros = Sums { total: 0.0, scaled_squares: 0.0, by_row: vec![0.0; self.rows] };
        vec![zeros; self.statistic.components]
    }

    fn task(&self, numbers: Range<usize>, centrings: &[Centring]) -> Result<Vec<Sums>> {
        let (mut next, mut all) = (self.choices.nth(numbers.start as u64), self.zeros());
        let (mut batch, mut work) = (Batch::default(), Workspace::default());
        for stretch in parallel::ranges(numbers.len(), self.batch_size()) {
            self.choices.take(&mut next, stretch.len(), &mut batch);
            self.evaluate(&batch, &mut work)?;
            let components = work.values.chunks(batch.count);
            for ((sums, &centring), values) in all.iter_mut().zip(centrings).zip(components) {
                simd::dispatch(inline!(|| self.include(&batch, values, centring, sums)));
            }
        }
        Ok(all)
    }

    #[inline(always)]
    fn include(&self, batch: &Batch, values: &[f64], centring: Centring, sums: &mut Sums) {
        let (Centring { centre, scale }, mut of_batch) = (centring, [0.0; 2]);
        for (start, places) in batch.runs() {
            let values = &values[places];
            let of_run = simd::lane_sums(
                [values],
                inline!(|[value]| [value - centre, ((value - centre) * scale).powi(2)]),
            );
            for (sum, value) in sums.by_row[start[0] as usize..].iter_mut().zip(values) {
                *sum += value - centre;
            }
            for (&row, first) in start.iter().zip(&self.first_rows).skip(1) {
                sums.by_row[first + row as usize] += of_run[0];
            }
            of_batch = simd::add(of_batch, of_run);
        }
        sums.total += of_batch[0];
        sums.scaled_squares += of_batch[1];
    }
}
