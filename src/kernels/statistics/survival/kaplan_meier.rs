//! Kaplan and Meier's estimate of the chance of outliving given times.
//!
//! The factors of failures with no censoring between them telescope, on any subset of the rows, so
//! such a run of failures is kept as if it were one time.

use super::censored_likelihood::Censored;
use super::{check_events, timeline};
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::statistic::prelude::*;

pub struct SurvivalProbability {
    /// Rising.
    pub at: Vec<f64>,
}

pub(super) struct Runs {
    /// For a failure in run k, 2k. For a row censored between it and the next run, 2k + 1. A row that
    /// outlives every chosen time counts as censored after the last run.
    pub cells: Vec<u32>,
    /// For each run, the rows that fail in it and those that are at risk after it.
    pub failures: Vec<f64>,
    pub survivors: Vec<f64>,
    /// The estimate before each run, and after the last.
    pub survival: Vec<f64>,
    /// For each chosen time, the number of runs up to it and of rows that reach it.
    pub ends: Vec<usize>,
    pub reaching: Vec<f64>,
    /// The rows that reach the last chosen time and do not fail at it.
    pub outliving: Vec<u32>,
}

impl Statistic for SurvivalProbability {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [times, events] = arguments(data);
        check_events(&events)?;
        let (sorted, count) = (timeline(&times, &events)?, times.len());
        let (latest, longest) = (self.at[self.at.len() - 1], sorted.values[count - 1]);
        if latest > longest {
            let message = format!(
                "there is no follow-up at `at` = {latest}: the largest `time` is {longest}"
            );
            return refuse(Status::NoFollowUp, message);
        }
        // Run 0 has no failures. It holds the rows that are censored before the first.
        let (mut failures, mut survivors) = (vec![0.0], vec![count as f64]);
        let (mut cells, mut ends, mut place) = (vec![0; count], Vec::new(), 0);
        for &at in &self.at {
            let mut is_open = false;
            while place < count && sorted.values[place] <= at {
                let row = sorted.rows[place] as usize;
                let fails = events[row] == 1.0;
                if fails && !is_open {
                    failures.push(0.0);
                    survivors.push(0.0);
                }
                let run = failures.len() - 1;
                (is_open, place) = (fails, place + 1);
                if fails {
                    failures[run] += 1.0;
                    survivors[run] = (count - place) as f64;
                }
                cells[row] = 2 * run as u32 + u32::from(!fails);
            }
            ends.push(failures.len());
        }
        sorted.rows[place..]
            .iter()
            .for_each(|&row| cells[row as usize] = 2 * failures.len() as u32 - 1);
        let mut survival = vec![1.0];
        for (failures, survivors) in failures.iter().zip(&survivors) {
            survival.push(survival[survival.len() - 1] * (survivors / (survivors + failures)));
        }
        let before = |at: f64| sorted.values.partition_point(|&time| time < at);
        let reaching = self.at.iter().map(|&at| (count - before(at)) as f64).collect();
        let outlives = |&row: &u32| cells[row as usize] % 2 == 1;
        let outliving = sorted.rows[before(latest)..].iter().copied().filter(outlives).collect();
        Ok(Box::new(Runs { cells, failures, survivors, survival, ends, reaching, outliving }))
    }
}

impl Runs {
    /// The estimates from the number of rows in each cell. Where nobody is left at risk the curve
    /// stays level.
    fn product(&self, tallies: &[u32], out: &mut [f64]) {
        let mut at_risk = tallies.iter().map(|&tally| u64::from(tally)).sum::<u64>() as f64;
        let (mut survival, mut start) = (1.0, 0);
        for (&end, out) in self.ends.iter().zip(out) {
            for &[failures, censored] in &tallies.as_chunks().0[start..end] {
                survival *= 1.0 - f64::from(failures) / at_risk.max(1.0);
                at_risk -= f64::from(failures + censored);
            }
            (*out, start) = (survival, end);
        }
    }

    fn tallies(&self, counts: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut tallies = vec![0; 2 * self.failures.len()];
        self.cells.iter().zip(counts).for_each(|(&cell, count)| tallies[cell as usize] += count);
        tallies
    }

    /// Writes `pv_scale * (T - T(-row))` for one chosen time.
    pub fn row_deletions(&self, component: usize, pv_scale: f64, out: &mut [f64]) {
        let end = self.ends[component];
        let estimate = self.survival[end];
        // The share of the product that is lost with one row fewer at risk, so that nothing cancels.
        let mut lost = 0.0;
        let mut changes = Vec::with_capacity(2 * end);
        for run in 0..end {
            let (failures, survivors) = (self.failures[run], self.survivors[run]);
            let others = failures + survivors - 1.0;
            changes.push(match others > 0.0 {
                true => estimate * (lost - (1.0 - lost) / others),
                false => -self.survival[run] * (1.0 - lost),
            });
            if survivors > 0.0 && failures > 0.0 {
                lost += (1.0 - lost) * failures / (survivors * others);
            }
            changes.push(estimate * lost);
        }
        for (out, &cell) in out.iter_mut().zip(&self.cells) {
            *out = pv_scale * changes[(cell as usize).min(2 * end - 1)];
        }
    }
}

impl Fitted for Runs {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        match rows.unweighted()? {
            None => {
                out.iter_mut().zip(&self.ends).for_each(|(out, &end)| *out = self.survival[end])
            }
            Some(counts) => self.product(&self.tallies(counts.iter().copied()), out),
        }
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let pv_scale = design.pseudo_value_scale();
        if design.is_plain() {
            for (component, out) in out.chunks_mut(self.cells.len()).enumerate() {
                self.row_deletions(component, pv_scale, out);
            }
            return Ok(Tolerance::direct(1.0));
        }
        let all = self.tallies(std::iter::repeat(1));
        design.for_each_unit(out, 50 + all.len(), 1, |tallies: &mut Vec<u32>, unit, values| {
            tallies.clone_from(&all);
            design.for_each_row(unit, |row| tallies[self.cells[row] as usize] -= 1);
            self.product(tallies, values);
            as_deletions(values, estimate, pv_scale);
            Ok(())
        })?;
        Ok(Tolerance::refitted(design))
    }

    fn likelihood<'a>(&'a self, _: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        Ok(Box::new(Censored(self)))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as when no row fails by `at`, or none outlives it")
    }
}
