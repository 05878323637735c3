//! All values of a kernel of two arguments, so that a resample is a quadratic form in its counts.

use super::choices::Batch;
use super::kernel::Workspace;
use super::pass::{Centring, Pass};
use crate::kernels::error::Result;
use crate::kernels::numeric::{Vec, simd};

const MOST_ENTRIES: usize = 1 << 24;

pub struct PairTable {
    /// The rows of the first sample, if the second argument has a sample of its own.
    first_size: Option<usize>,
    /// For each component, about its centre: a line for each row as the second argument. Within one
    /// sample a line ends with the row itself, since two copies of it form a pair.
    entries: Vec<Vec<f64>>,
}

impl PairTable {
    /// `None` if it would be too large.
    pub fn new(pass: &Pass, sizes: &[usize], centrings: &[Centring]) -> Result<Option<Self>> {
        if pass.count * centrings.len() as f64 > MOST_ENTRIES as f64 {
            return Ok(None);
        }
        let first_size = (sizes.len() == 2).then_some(sizes[0]);
        let (mut entries, lines) = (vec![Vec::new(); centrings.len()], sizes[sizes.len() - 1]);
        let (mut batch, mut work) = (Batch::default(), Workspace::default());
        for line in 0..lines {
            batch.push(&[0, line as u32], first_size.unwrap_or(line + 1));
            if batch.count >= pass.batch_size() || line + 1 == lines {
                pass.evaluate(&batch, &mut work)?;
                let components = work.values.chunks(batch.count);
                for ((entries, centring), values) in
                    entries.iter_mut().zip(centrings).zip(components)
                {
                    entries.extend(values.iter().map(|value| value - centring.centre));
                }
                batch.clear();
            }
        }
        Ok(Some(Self { first_size, entries }))
    }

    /// Writes each component's sum over the pairs of copies.
    pub fn totals(&self, counts: &[u32], out: &mut [f64]) {
        let counts: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
        let seconds = &counts[self.first_size.unwrap_or(0)..];
        for (entries, total) in self.entries.iter().zip(out) {
            let (mut rest, mut sum) = (entries.as_slice(), 0.0);
            simd::dispatch(inline!(|| {
                for (row, &copies) in seconds.iter().enumerate() {
                    let others = self.first_size.unwrap_or(row);
                    let line;
                    (line, rest) = rest.split_at(self.first_size.unwrap_or(row + 1));
                    if copies > 0.0 {
                        let [with_others] = simd::lane_sums(
                            [&line[..others], &counts[..others]],
                            inline!(|[value, count]| [value * count]),
                        );
                        let with_itself = line.get(others).filter(|_| copies > 1.0);
                        let with_itself =
                            with_itself.map_or(0.0, |value| value * (copies - 1.0) / 2.0);
                        sum += copies * (with_others + with_itself);
                    }
                }
            }));
            *total = sum;
        }
    }
}
