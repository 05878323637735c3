//! The choices of distinct rows from each sample, numbered so that any stretch can be visited alone.
//!
//! A choice has a *slot* for each of the kernel's arguments. A sample's slots hold rising rows, and
//! earlier slots change faster. A *run* is a stretch in which only the first slot changes.

use std::ops::Range;

use crate::kernels::numeric::Vec;

pub struct Choices {
    /// For each sample, its rows and its slots.
    shape: Vec<(usize, usize)>,
    /// For each slot: its place among its sample's, and the sample's size if it is the last.
    slots: Vec<(u32, Option<u32>)>,
}

/// Runs of choices, as the kernel gets them.
#[derive(Default)]
pub struct Batch {
    /// The first choice of each run.
    starts: Vec<u32>,
    lengths: Vec<usize>,
    pub count: usize,
}

impl Batch {
    pub fn push(&mut self, start: &[u32], length: usize) {
        self.starts.extend_from_slice(start);
        self.lengths.push(length);
        self.count += length;
    }

    pub fn clear(&mut self) {
        self.starts.clear();
        self.lengths.clear();
        self.count = 0;
    }

    /// Each run's first choice, and its place in the batch.
    pub fn runs(&self) -> impl Iterator<Item = (&[u32], Range<usize>)> {
        let (arity, mut end) = (self.starts.len() / self.lengths.len(), 0);
        self.starts.chunks_exact(arity).zip(&self.lengths).map(move |(start, length)| {
            end += length;
            (start, end - length..end)
        })
    }
}

/// Exact up to 2^53 over the number of rows.
fn binomial(rows: usize, chosen: usize) -> f64 {
    let Some(others) = rows.checked_sub(chosen) else { return 0.0 };
    (0..chosen.min(others)).fold(1.0, |ways, k| (ways * (rows - k) as f64 / (k + 1) as f64).round())
}

pub fn count(sizes: &[usize], degrees: &[usize]) -> f64 {
    sizes.iter().zip(degrees).map(|(&size, &degree)| binomial(size, degree)).product()
}

impl Choices {
    pub fn new(sizes: &[usize], degrees: &[usize]) -> Self {
        let shape: Vec<_> = sizes.iter().copied().zip(degrees.iter().copied()).collect();
        let slots = shape.iter().flat_map(|&(size, degree)| {
            (0..degree)
                .map(move |place| (place as u32, (place + 1 == degree).then_some(size as u32)))
        });
        Self { slots: slots.collect(), shape }
    }

    /// Whether the next slot belongs to the same sample.
    pub fn has_neighbour(&self, slot: usize) -> bool {
        self.slots[slot].1.is_none()
    }

    /// Within a sample, a choice's number is the sum of binomial(row, its place + 1).
    pub fn nth(&self, mut number: u64) -> Vec<u32> {
        let mut choice = Vec::with_capacity(self.slots.len());
        for &(size, degree) in &self.shape {
            let (ways, first) = (binomial(size, degree) as u64, choice.len());
            let (mut rest, mut high) = ((number % ways) as f64, size);
            number /= ways;
            for chosen in (1..=degree).rev() {
                let mut low = chosen - 1;
                while low + 1 < high {
                    let middle = low.midpoint(high);
                    *(if binomial(middle, chosen) <= rest { &mut low } else { &mut high }) = middle;
                }
                (rest, high) = (rest - binomial(low, chosen), low);
                choice.push(low as u32);
            }
            choice[first..].reverse();
        }
        choice
    }

    /// Fills the batch with `count` choices from `choice` on, and moves that past them.
    pub fn take(&self, choice: &mut [u32], count: usize, batch: &mut Batch) {
        let limit =
            |choice: &[u32], slot: usize| self.slots[slot].1.unwrap_or_else(|| choice[slot + 1]);
        batch.clear();
        while batch.count < count {
            let length = ((limit(choice, 0) - choice[0]) as usize).min(count - batch.count);
            batch.push(choice, length);
            choice[0] += length as u32;
            let mut slot = 0;
            while choice[slot] == limit(choice, slot) && slot + 1 < choice.len() {
                choice[slot] = self.slots[slot].0;
                slot += 1;
                choice[slot] += 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_follow_the_numbering_and_repeat_no_choice() {
        let (sizes, degrees) = ([7, 3, 5], [3, 1, 2]);
        let (choices, total) = (Choices::new(&sizes, &degrees), count(&sizes, &degrees) as u64);
        let (mut next, mut batch, mut seen) = (choices.nth(0), Batch::default(), Vec::new());
        for _ in 0..total / 6 {
            choices.take(&mut next, 6, &mut batch);
            for (start, places) in batch.runs() {
                let choice = |step: u32| Vec::joined(&[&[start[0] + step], &start[1..]]);
                seen.extend((0..places.len() as u32).map(choice));
            }
        }
        assert_eq!(seen, (0..total).map(|number| choices.nth(number)).collect::<Vec<_>>());
        seen.sort_unstable();
        seen.dedup();
        assert_eq!(seen.len(), 35 * 3 * 10);
    }
}
