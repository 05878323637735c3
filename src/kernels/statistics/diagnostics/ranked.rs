//! The rows of two classes in the rising order of their scores. A row's *rank* is its position there.

use std::ops::Range;

use crate::kernels::statistic::prelude::*;

const NEGATIVE: u8 = 1;
/// Marks the last rank of each score.
const LAST: u8 = 2;

pub struct Ranked {
    /// The row at each rank.
    pub rows: Buffer<u32>,
    marks: Buffer<u8>,
    /// How many rows are positive, and how many negative.
    pub counts: [usize; 2],
}

impl Ranked {
    /// The rows are numbered through the arrays of `scores`.
    pub fn new(scores: &[&[f64]], is_negative: impl Fn(u32) -> bool + Sync + Copy) -> Result<Self> {
        let Sorted { values, rows } = Sorted::new(scores)?;
        let mut marks = Buffer::stale(rows.len());
        let chunks = marks.chunks_mut(simd::CHUNK).enumerate();
        let negatives = parallel::map(chunks, simd::CHUNK, |(chunk, marks)| {
            let (values, rows) = (&values[chunk * simd::CHUNK..], &rows[chunk * simd::CHUNK..]);
            simd::dispatch(inline!(move || {
                for (mark, &row) in marks.iter_mut().zip(rows) {
                    *mark = LAST | (NEGATIVE * u8::from(is_negative(row)));
                }
                for (mark, (value, next)) in marks.iter_mut().zip(values.iter().zip(&values[1..])) {
                    *mark ^= LAST * u8::from(value == next);
                }
                marks.iter().map(|mark| u32::from(mark & NEGATIVE)).sum::<u32>() as usize
            }))
        });
        let count: usize = negatives.into_iter().sum();
        Ok(Self { counts: [rows.len() - count, count], rows, marks })
    }

    /// 0 for a positive, or case, and 1 for a negative.
    #[inline(always)]
    pub fn class_at(&self, rank: usize) -> usize {
        (self.marks[rank] & NEGATIVE).into()
    }

    /// Each rank's row, its class, and whether it is the last with its score.
    #[inline(always)]
    pub fn ranks(&self) -> impl DoubleEndedIterator<Item = (usize, u8, bool)> + ExactSizeIterator {
        let rank = |(&row, &mark): (&u32, &u8)| (row as usize, mark & NEGATIVE, mark & LAST != 0);
        self.rows.iter().zip(&self.marks).map(rank)
    }

    /// `value(row)` for each rank. In a pass of its own, the cache misses overlap.
    pub fn gather<T: Copy + bytemuck::Zeroable + Send + 'static>(
        &self,
        value: impl Fn(usize) -> T + Sync,
    ) -> Buffer<T> {
        let rows = self.rows.as_slice();
        parallel::collect(rows.len(), move |rank| value(rows[rank] as usize))
    }

    /// Puts the value at each rank at its row of `out`.
    pub fn scatter<T>(&self, values: impl IntoIterator<Item = T>, out: &mut [T]) {
        self.rows.iter().zip(values).for_each(|(&row, value)| out[row as usize] = value);
    }

    /// Calls `visit` on the ranks of each distinct score, in rising order.
    #[inline(always)]
    pub fn for_each_score(&self, mut visit: impl FnMut(Range<usize>)) {
        let (marks, mut start) = (self.marks.as_slice(), 0);
        while start < marks.len() {
            // A lone score has its own call, which compiles to code without loops.
            if marks[start] & LAST != 0 {
                visit(start..start + 1);
                start += 1;
            } else {
                let tied = 1 + marks[start..].iter().take_while(|&mark| mark & LAST == 0).count();
                visit(start..start + tied);
                start += tied;
            }
        }
    }
}
