//! A stable, parallel sort that remembers each value's row.
//!
//! It distributes rather than compares. A large input is first partitioned into cache-sized buckets
//! by the leading bits of its values. A bucket is then spread over cells of equal width, about two
//! for each value, after which an insertion sort has almost nothing to do.

use std::cell::Cell;
use std::ops::Range;

use super::buffer::Buffer;
use super::simd::{self, greater, lesser};
use super::summary::Extent;
use super::{Vec, parallel};
use crate::kernels::error::Result;

const BUCKETS: usize = 256;
/// Inputs up to this size are one bucket.
const ONE_BUCKET: usize = 1 << 14;
const PARTITION_CHUNK: usize = 1 << 15;
const MOST_CELLS: usize = 1 << 15;
/// A cell with more values than this is spread again.
const CROWDED: u32 = 24;
/// Values too skewed to be parted by this many spreads are sorted by comparison.
const MOST_SPREADS: u32 = 4;
const COST_PER_ROW: usize = 8;

/// Values in rising order, ties in row order, and the row of each.
pub struct Sorted {
    pub values: Buffer<f64>,
    pub rows: Buffer<u32>,
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Entry {
    value: f64,
    row: u32,
}

impl Sorted {
    /// Sorts the samples together, numbering their rows consecutively. There must be no NaN.
    pub fn new(samples: &[&[f64]]) -> Result<Self> {
        let count = samples.iter().map(|sample| sample.len()).sum();
        if count <= ONE_BUCKET {
            let mut sorted =
                Self { values: Buffer::with_capacity(count), rows: (0..count as u32).collect() };
            samples.iter().for_each(|sample| sorted.values.extend_from_slice(sample));
            spread(&mut sorted.values, &mut sorted.rows, MOST_SPREADS);
            return Ok(sorted);
        }
        let mut sorted = Self { values: Buffer::stale(count), rows: Buffer::stale(count) };
        let mut chunks = Vec::new();
        let mut first_row = 0;
        for chunk in samples.iter().flat_map(|sample| sample.chunks(PARTITION_CHUNK)) {
            chunks.push((chunk, first_row));
            first_row += chunk.len() as u32;
        }

        let bucketer = Bucketer::new(samples, count);
        let mut parts = parallel::try_map(chunks, 2 * PARTITION_CHUNK, |(chunk, first_row)| {
            Ok(bucketer.classify(chunk, first_row))
        })?;
        let mut free = Places { values: &mut sorted.values, rows: &mut sorted.rows };
        let mut sizes = [0; BUCKETS];
        for (bucket, size) in sizes.iter_mut().enumerate() {
            for part in &mut parts {
                part.places.push(free.take(part.sizes[bucket] as usize));
                *size += part.sizes[bucket] as usize;
            }
        }
        parallel::try_map(parts, 2 * PARTITION_CHUNK, |part| {
            part.partition();
            Ok(())
        })?;

        let mut free = Places { values: &mut sorted.values, rows: &mut sorted.rows };
        let buckets = sizes.iter().map(|&size| free.take(size));
        parallel::try_map(buckets, COST_PER_ROW * count / BUCKETS, |bucket| {
            spread(bucket.values, bucket.rows, MOST_SPREADS);
            Ok(())
        })?;
        Ok(sorted)
    }
}

/// A range of the sorted output.
struct Places<'a> {
    values: &'a mut [f64],
    rows: &'a mut [u32],
}

impl Places<'_> {
    fn take(&mut self, count: usize) -> Self {
        let sizes_agree = "the buckets hold every row once";
        Self {
            values: self.values.split_off_mut(..count).expect(sizes_agree),
            rows: self.rows.split_off_mut(..count).expect(sizes_agree),
        }
    }
}

/// An integer that orders as the value does, with both zeros equal.
#[inline]
fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// Maps values to buckets of about equal size, judged from a sample.
struct Bucketer {
    lowest: u64,
    shift: u32,
    bucket_of_cell: Box<[u8; 1 << 16]>,
}

/// One chunk of the input, the bucket of each value, and the chunk's places in each bucket.
struct Chunk<'a> {
    values: &'a [f64],
    first_row: u32,
    buckets: Vec<u8>,
    sizes: [u32; BUCKETS],
    places: Vec<Places<'a>>,
}

impl Bucketer {
    fn new(samples: &[&[f64]], count: usize) -> Self {
        let stride = (count / (4 * BUCKETS)) | 1;
        let probes = samples.iter().flat_map(|sample| sample.iter().step_by(stride));
        let mut keys: Vec<u64> = probes.map(|&value| key(value)).collect();
        keys.sort_unstable();
        let splitter = |bucket: usize| keys[bucket * keys.len() / BUCKETS];
        let lowest = splitter(1);
        let shift = 48u32.saturating_sub((splitter(BUCKETS - 1) - lowest).leading_zeros());
        let mut bucketer = Self { lowest, shift, bucket_of_cell: Box::new([0; 1 << 16]) };
        let mut end = 1 << 16;
        for bucket in (1..BUCKETS).rev() {
            let start = bucketer.cell(splitter(bucket)).max(1);
            bucketer.bucket_of_cell[start..end].fill(bucket as u8);
            end = start;
        }
        bucketer
    }

    #[inline]
    fn cell(&self, key: u64) -> usize {
        (key.saturating_sub(self.lowest) >> self.shift).min(u16::MAX.into()) as usize
    }

    fn classify<'a>(&self, values: &'a [f64], first_row: u32) -> Chunk<'a> {
        let bucket = |&value: &f64| self.bucket_of_cell[self.cell(key(value))];
        let buckets: Vec<u8> = values.iter().map(bucket).collect();
        let mut sizes = [0; BUCKETS];
        buckets.iter().for_each(|&bucket| sizes[bucket as usize] += 1);
        Chunk { values, first_row, buckets, sizes, places: Vec::with_capacity(BUCKETS) }
    }
}

impl Chunk<'_> {
    /// Groups the values in the cache first, since writing to every bucket in turn would miss it.
    fn partition(self) {
        let mut next = self.sizes;
        sizes_to_starts(&mut next);
        let mut scratch = SCRATCH.take();
        scratch.entries.resize(self.values.len(), Entry::default());
        for ((&value, bucket), row) in self.values.iter().zip(self.buckets).zip(self.first_row..) {
            scratch.entries[next[bucket as usize] as usize] = Entry { value, row };
            next[bucket as usize] += 1;
        }
        for (Places { values, rows }, end) in self.places.into_iter().zip(next) {
            let entries = &scratch.entries[end as usize - values.len()..];
            for ((value, row), entry) in values.iter_mut().zip(rows).zip(entries) {
                (*value, *row) = (entry.value, entry.row);
            }
        }
        SCRATCH.set(scratch);
    }
}

#[inline]
fn sizes_to_starts(sizes: &mut [u32]) {
    let mut start = 0;
    sizes.iter_mut().for_each(|slot| start += std::mem::replace(slot, start));
}

/// Kept between sorts, since allocating it is a tenth of the time of a small one.
#[derive(Default)]
struct Scratch {
    entries: Vec<Entry>,
    cells: Vec<u16>,
    next: Vec<u32>,
}

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

/// Sorts `values`, and `rows` along with them.
fn spread(values: &mut [f64], rows: &mut [u32], spreads_left: u32) {
    if values.len() <= CROWDED as usize {
        return insertion_sort(values, rows);
    }
    let extent = Extent::of(values);
    if extent.min == extent.max {
        return;
    }
    let mut scratch = SCRATCH.take();
    scratch.entries.clear();
    scratch.entries.extend(values.iter().zip(&*rows).map(|(&value, &row)| Entry { value, row }));
    let cell_count = (2 * values.len()).min(MOST_CELLS);
    let density = (cell_count - 1) as f64 / extent.width();
    let crowded = if spreads_left > 0 && density.is_normal() {
        scratch.distribute(values, rows, extent.min, density, cell_count)
    } else {
        // Unlike the stable sort, this allocates nothing.
        scratch.entries.sort_unstable_by_key(|entry| (key(entry.value), entry.row));
        for (index, entry) in scratch.entries.iter().enumerate() {
            (values[index], rows[index]) = (entry.value, entry.row);
        }
        Vec::new()
    };
    if values.len() <= 4 * ONE_BUCKET {
        SCRATCH.set(scratch);
    }
    for places in crowded {
        spread(&mut values[places.clone()], &mut rows[places], spreads_left - 1);
    }
    exchange_neighbours(values, rows);
    insertion_sort(values, rows);
}

impl Scratch {
    /// Writes the entries out cell by cell, and returns the places of the crowded cells.
    fn distribute(
        &mut self,
        values: &mut [f64],
        rows: &mut [u32],
        lowest: f64,
        density: f64,
        cell_count: usize,
    ) -> Vec<Range<usize>> {
        self.cells.resize(values.len(), 0);
        self.next.clear();
        self.next.resize(cell_count, 0);
        let (cells, next, last) =
            (self.cells.as_mut_slice(), self.next.as_mut_slice(), (cell_count - 1) as f64);
        simd::dispatch(inline!(|| {
            for (cell, value) in cells.iter_mut().zip(&*values) {
                // Adding 2^52 leaves the nearest integer in the low bits.
                let position = lesser(last, greater(0.0, (value - lowest) * density));
                *cell = (position + (1u64 << 52) as f64).to_bits() as u16;
            }
        }));
        let mut crowded = Vec::new();
        for &cell in &*cells {
            next[cell as usize] += 1;
            if next[cell as usize] == CROWDED + 1 {
                crowded.push(cell as usize);
            }
        }
        sizes_to_starts(next);
        for (entry, &cell) in self.entries.iter().zip(&*cells) {
            let slot = &mut next[cell as usize];
            let place = std::mem::replace(slot, *slot + 1) as usize;
            (values[place], rows[place]) = (entry.value, entry.row);
        }
        let end = |cell: usize| next[cell] as usize;
        crowded.into_iter().map(|cell| cell.checked_sub(1).map_or(0, end)..end(cell)).collect()
    }
}

/// Orders most pairs that share a cell without a branch, which the insertion sort would mispredict.
fn exchange_neighbours(values: &mut [f64], rows: &mut [u32]) {
    for first in 0..2 {
        let (values, rows) =
            (values[first..].as_chunks_mut::<2>().0, rows[first..].as_chunks_mut::<2>().0);
        simd::dispatch(inline!(|| {
            for (values, rows) in values.iter_mut().zip(rows) {
                let ([a, b], [row_a, row_b]) = (*values, *rows);
                let swap = (row_a ^ row_b) & u32::from(b < a).wrapping_neg();
                (*values, *rows) = ([lesser(a, b), greater(b, a)], [row_a ^ swap, row_b ^ swap]);
            }
        }));
    }
}

fn insertion_sort(values: &mut [f64], rows: &mut [u32]) {
    let rows = &mut rows[..values.len()];
    for next in 1..values.len() {
        let value = values[next];
        if value < values[next - 1] {
            let (row, mut slot) = (rows[next], next);
            while slot > 0 && value < values[slot - 1] {
                (values[slot], rows[slot]) = (values[slot - 1], rows[slot - 1]);
                slot -= 1;
            }
            (values[slot], rows[slot]) = (value, row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_a_stable_comparison_sort() {
        let laws: [fn(f64) -> f64; 7] = [
            |u| u,
            |u| (1.57 * u).tan(),
            |u| (3.0 * u).round(),
            |u| (700.0 * u).exp(),
            |u| if u > 0.9999 { 1e12 } else { 1e9 + u },
            |u| u / (10.0 * u).round().abs(),
            |u| u * 1e-320,
        ];
        for law in laws {
            for count in [0, 1, 20, 300, ONE_BUCKET + 1, 100_000] {
                let values: Vec<f64> = (1..=count).map(|i| law(((i * i) as f64).sin())).collect();
                let mut expected: Vec<u32> = (0..count as u32).collect();
                expected.sort_unstable_by(|&a, &b| {
                    (values[a as usize], a).partial_cmp(&(values[b as usize], b)).unwrap()
                });
                let (first, second) = values.split_at(count / 3);
                let sorted = Sorted::new(&[first, second]).unwrap();
                assert_eq!(*sorted.rows, expected);
                assert!(
                    sorted.values.iter().zip(expected).all(|(&v, row)| v == values[row as usize])
                );
            }
        }
    }
}
