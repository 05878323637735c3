//! The mean of a ranked set sample: the average of each rank's mean.

use std::borrow::Cow;

use crate::kernels::design::{self, AddTerms, Counts};
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// A table of totals for more ranks than this takes too much memory.
const MOST_TABULATED: usize = 8;

/// The ranks are whole numbers from 1 to `set_size`.
pub struct RankedSetMean {
    pub set_size: usize,
}

impl Statistic for RankedSetMean {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values, ranks] = arguments(data);
        let extent = Extent::of(&values);
        let centre = extent.centre(values.len() as f64);
        let classes = vec![Class { centre, count: 0.0, excess: 0.0 }; self.set_size];
        let mut sample = Sample { values, ranks, classes, scale: unit_scale(extent.width()) };
        for is_last in [false, true] {
            let totals = sample.totals(None);
            for (class, totals) in sample.classes.iter_mut().zip(totals.chunks(2)) {
                let excess = totals[1] / totals[0] / sample.scale;
                class.count = totals[0];
                *(if is_last { &mut class.excess } else { &mut class.centre }) += excess;
            }
        }
        match sample.classes.iter().position(|class| class.count < 2.0) {
            Some(index) => {
                refuse(Status::TooFewRows, format!("rank {} has fewer than 2 rows", index + 1))
            }
            None => Ok(Box::new(sample)),
        }
    }
}

/// The rows of one rank. Their mean is `centre + excess`, which keeps precision under an offset.
#[derive(Clone, Copy)]
struct Class {
    centre: f64,
    excess: f64,
    count: f64,
}

struct Sample<'a> {
    values: Cow<'a, [f64]>,
    ranks: Cow<'a, [f64]>,
    classes: Vec<Class>,
    scale: f64,
}

impl Sample<'_> {
    /// Lays the totals out as each rank's count and its scaled sum about its mean.
    fn add_terms(&self) -> impl AddTerms {
        move |row: usize, copies: f64, _: f64, totals: &mut [f64]| {
            let index = self.ranks[row] as u32 as usize - 1;
            let Class { centre, excess, .. } = self.classes[index];
            totals[2 * index] += copies;
            totals[2 * index + 1] += copies * self.scale * (self.values[row] - centre - excess);
        }
    }

    fn totals(&self, counts: Counts) -> Vec<f64> {
        let (add, width) = (self.add_terms(), 2 * self.classes.len());
        let chunk = |chunk: std::ops::Range<usize>| {
            let mut totals = vec![0.0; width];
            chunk.for_each(|row| add(row, design::copies(counts, row), 1.0, &mut totals));
            totals
        };
        simd::reduce(self.values.len(), chunk, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
    }

    /// How far the estimate moves, given each rank's count and its total about its mean.
    fn shift(&self, totals: impl Iterator<Item = [f64; 2]>, pv_scale: f64) -> Result<f64> {
        let mut sum = 0.0;
        for (index, [count, total]) in totals.enumerate() {
            if count == 0.0 {
                return refuse(Status::TooFewRows, format!("no row of rank {} remains", index + 1));
            }
            sum += total / count;
        }
        Ok(pv_scale * sum / self.classes.len() as f64 / self.scale)
    }

    fn value(&self, totals: &[f64]) -> Result<f64> {
        let (first, share) = (self.classes[0].centre, (self.classes.len() as f64).recip());
        let rest = self.classes.iter().map(|class| (class.centre - first + class.excess) * share);
        Ok(first + (rest.sum::<f64>() + self.shift(totals.as_chunks().0.iter().copied(), 1.0)?))
    }
}

impl Fitted for Sample<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let counts = rows.unweighted()?;
        out[0] = self.value(&counts.map_or_else(Vec::new, |_| self.totals(counts)))?;
        Ok(())
    }

    fn deletions(&self, design: &Design, _: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (pv_scale, classes) = (design.pseudo_value_scale(), self.classes.as_slice());
        if design.is_plain() {
            let factor = pv_scale / classes.len() as f64;
            simd::fill(out, [&self.values, &self.ranks], move |[value, rank]| {
                let Class { centre, excess, count } = classes[rank as u32 as usize - 1];
                factor / (count - 1.0) * (value - centre - excess)
            });
        } else {
            let add = self.add_terms();
            design.for_each_change(2 * classes.len(), add, out, |_, change, value| {
                let left = classes.iter().zip(change.chunks(2));
                let totals = left.map(|(class, by)| [class.count + by[0], by[1]]);
                value[0] = self.shift(totals, -pv_scale)?;
                Ok(())
            })?;
        }
        Ok(Tolerance::direct(self.scale.recip()))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let width = (self.classes.len() <= MOST_TABULATED).then_some(2 * self.classes.len())?;
        let table = TotalsTable::new(scheme, width, self.add_terms());
        Some(Box::new(move |stream, out| {
            let totals = &mut [0.0; 2 * MOST_TABULATED][..width];
            table.draw(stream, totals);
            self.value(totals).map(|value| out[0] = value).is_ok()
        }))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as when each rank's values are equal")
    }
}
