//! The rows of a block, in the order of their scores.
//!
//! A row's *cell* is twice the *level* that orders its score, plus 1 if the row is positive.

use crate::kernels::design::Units;
use crate::kernels::statistic::prelude::*;

#[derive(Default)]
pub struct BlockRows {
    /// Each has a cell in its high half and a row in its low half. They are in rising order.
    entries: Vec<u64>,
    block: Option<usize>,
}

#[inline(always)]
fn entry(cells: &[u32], row: usize) -> u64 {
    u64::from(cells[row]) << 32 | row as u64
}

/// A row's level, and its weight as that of a negative and of a positive.
#[inline(always)]
pub fn level_and_weights(cell: u32, weight: f64) -> (usize, [f64; 2]) {
    let positive = weight * f64::from(cell & 1);
    (cell as usize / 2, [weight - positive, positive])
}

impl BlockRows {
    /// Takes the rows of this block. The design must have one series.
    #[inline]
    pub fn move_to(&mut self, design: &Design, block: usize, cells: &[u32]) {
        let entries = &mut self.entries;
        let follows = self.block.replace(block).is_some_and(|before| before + 1 == block);
        if let Units::Blocks { length, step, .. } = design.units
            && (follows && 4 * step < length)
        {
            // It has most of its rows in common with the one before.
            for leaving in (block - 1) * step..block * step {
                let [old, new] =
                    [leaving, (leaving + length) % cells.len()].map(|t| entry(cells, t));
                entries.remove(entries.partition_point(|&entry| entry < old));
                entries.insert(entries.partition_point(|&entry| entry < new), new);
            }
            return;
        }
        entries.clear();
        design.for_each_row(block, |row| entries.push(entry(cells, row)));
        entries.sort_unstable();
    }

    /// Each level that has rows, and the weights of its negatives and its positives.
    #[inline(always)]
    pub fn levels(&self, design: &Design) -> impl Iterator<Item = (usize, [f64; 2])> {
        let rows = design.all_rows();
        self.entries.chunk_by(|a, b| a >> 33 == b >> 33).map(inline!(move |tied| {
            let mut weights = [0.0; 2];
            for &entry in tied {
                let (cell, row) = ((entry >> 32) as u32, entry as u32 as usize);
                weights = simd::add(weights, level_and_weights(cell, rows.weight(row)).1);
            }
            ((tied[0] >> 33) as usize, weights)
        }))
    }
}
