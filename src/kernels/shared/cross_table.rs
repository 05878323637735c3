//! The cross-table of categorical variables: its cells, and the cell of each row.

use std::collections::{BTreeSet, HashSet};

use crate::kernels::design::labels;
use crate::kernels::statistic::prelude::*;

/// The level of a variable in a row that it does not cover.
pub const ABSENT: u32 = u32::MAX;
/// A larger table keeps only its observed cells and some of their neighbours.
const MOST_CELLS: usize = 1 << 16;

pub struct Variable {
    /// The level of each row of its sample.
    pub codes: Buffer<u32>,
    pub levels: u32,
    pub sample: usize,
    pub has_gaps: bool,
}

impl Variable {
    /// `code(row)` is NaN where the row is absent.
    pub fn new(
        rows: usize,
        levels: u32,
        sample: usize,
        code: impl Fn(usize) -> f64 + Sync,
    ) -> Self {
        let level = |code: f64| if code.is_nan() { ABSENT } else { code as u32 };
        Self::of_codes(parallel::collect(rows, |row| level(code(row))), levels, sample)
    }

    pub fn of_codes(codes: Buffer<u32>, levels: u32, sample: usize) -> Self {
        Self { has_gaps: codes.contains(&ABSENT), codes, levels, sample }
    }
}

#[derive(Clone, PartialEq)]
pub struct Cells {
    variables: usize,
    /// Each variable's level, cell after cell.
    levels: Vec<u32>,
}

impl Cells {
    pub fn count(&self) -> usize {
        self.levels.len() / self.variables
    }

    pub fn of(&self, cell: usize) -> &[u32] {
        &self.levels[cell * self.variables..][..self.variables]
    }

    pub fn iter(&self) -> std::slice::ChunksExact<'_, u32> {
        self.levels.chunks_exact(self.variables)
    }

    /// Every combination of the levels of the `present` variables. The last varies fastest.
    fn add_all(&mut self, variables: &[Variable], present: &[usize]) {
        for mut index in 0..combinations(variables, present) as u32 {
            let start = self.levels.len();
            self.levels.resize(start + self.variables, ABSENT);
            for &own in present.iter().rev() {
                self.levels[start + own] = index % variables[own].levels;
                index /= variables[own].levels;
            }
        }
    }
}

fn combinations(variables: &[Variable], present: &[usize]) -> usize {
    present
        .iter()
        .fold(1, |count: usize, &own| count.saturating_mul(variables[own].levels as usize))
}

/// The cells of all samples form one list.
pub struct CrossTable {
    pub cells: Cells,
    pub cell_of_row: Buffer<u32>,
    /// The first cell of each sample.
    starts: Vec<u32>,
}

impl CrossTable {
    /// Each sample must have a row of positive weight.
    pub fn new(variables: &[Variable], design: &Design) -> Self {
        let mut cells = Cells { variables: variables.len(), levels: Vec::new() };
        let mut cell_of_row = Buffer::stale(design.row_count());
        let mut starts = Vec::new();
        for sample in 0..design.sizes.len() {
            let own: Vec<usize> =
                (0..variables.len()).filter(|&own| variables[own].sample == sample).collect();
            let (rows, first) = (design.sample_rows(sample), cells.count() as u32);
            starts.push(first);
            let out = &mut cell_of_row[rows.clone()];
            if own.iter().any(|&own| variables[own].has_gaps)
                || combinations(variables, &own) > MOST_CELLS
            {
                let weights = design.weights.as_ref().map(|weights| &weights[rows]);
                let found = observed(variables, &own, weights, first, out);
                cells.levels.extend(with_empty_cells(found, variables).levels);
                continue;
            }
            cells.add_all(variables, &own);
            parallel::map(out.chunks_mut(simd::CHUNK).enumerate(), simd::CHUNK, |(chunk, out)| {
                out.fill(0);
                for Variable { codes, levels, .. } in own.iter().map(|&own| &variables[own]) {
                    let codes = &codes[chunk * simd::CHUNK..];
                    out.iter_mut()
                        .zip(codes)
                        .for_each(|(cell, code)| *cell = *cell * levels + code);
                }
                out.iter_mut().for_each(|cell| *cell += first);
            });
        }
        Self { cells, cell_of_row, starts }
    }

    pub fn sample_of(&self, cell: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= cell) - 1
    }

    /// For each cell, the sums over its rows of their `terms`.
    pub fn sums<const K: usize>(&self, terms: impl Fn(usize) -> [f64; K] + Sync) -> Vec<[f64; K]> {
        let count = self.cells.count();
        let of_rows = |rows: std::ops::Range<usize>| {
            // Rows take turns among copies of the sums, so that no addition waits for the last.
            let copies = if rows.len() > 16 * count { 4 } else { 1 };
            let mut sums = vec![[0.0; K]; copies * count];
            for (row, &cell) in rows.clone().zip(&self.cell_of_row[rows]) {
                let sum = &mut sums[(row & (copies - 1)) * count + cell as usize];
                *sum = simd::add(*sum, terms(row));
            }
            for place in count..sums.len() {
                sums[place % count] = simd::add(sums[place % count], sums[place]);
            }
            sums.truncate(count);
            sums
        };
        if 16 * count > simd::CHUNK {
            return of_rows(0..self.cell_of_row.len());
        }
        simd::reduce(self.cell_of_row.len(), of_rows, |mut sums, more| {
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum = simd::add(*sum, more));
            sums
        })
    }

    /// The mass of each cell on these rows.
    pub fn masses(&self, rows: Rows) -> Vec<f64> {
        let (count, cells) = (self.cells.count() as u32, self.cell_of_row.as_slice());
        if matches!(rows, Rows::All) && count <= 4 && cells.len() <= simd::CHUNK {
            // A vector comparison for each of a few cells beats an addition for each row.
            let rows_in = |cell| cells.iter().map(|&own| u32::from(own == cell)).sum::<u32>();
            return (0..count).map(|cell| rows_in(cell).into()).collect();
        }
        let sums = match rows {
            Rows::All => self.sums(|_| [1.0]),
            Rows::Counted(counts) => self.sums(|row| [counts[row].into()]),
            Rows::Weighted { .. } => self.sums(|row| [rows.mass(row)]),
        };
        sums.into_flattened()
    }
}

/// Numbers the distinct combinations of `count` keys, each of which is `key(k, item)`.
/// Returns each item's number, and the first item that has each.
pub fn number_combinations(
    items: usize,
    count: usize,
    key: impl Fn(usize, usize) -> u32,
) -> (Vec<u32>, Vec<u32>) {
    (0..count).fold((vec![0; items], vec![0]), |(numbers, _), k| {
        // `ABSENT` wraps round to 0. Pairs that lie close together are numbered without hashing.
        let key = |item| i64::from(key(k, item).wrapping_add(1));
        let radix = 1 + (0..items).map(key).max().unwrap_or(0);
        let pair = |(item, &number): (usize, &u32)| i64::from(number) * radix + key(item);
        labels::number(&numbers.iter().enumerate().map(pair).collect::<Vec<_>>())
    })
}

/// The cells that hold a row of positive weight. `out` gets their numbers, from `first` on.
fn observed(
    variables: &[Variable],
    own: &[usize],
    weights: Option<&[f64]>,
    first: u32,
    out: &mut [u32],
) -> Cells {
    let counts = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
    let donor = (0..out.len()).find(|&row| counts(row)).unwrap_or(0);
    let code = |own: usize, row: usize| variables[own].codes[if counts(row) { row } else { donor }];
    let (numbers, firsts) = number_combinations(out.len(), own.len(), |k, row| code(own[k], row));
    out.iter_mut().zip(numbers).for_each(|(cell, number)| *cell = first + number);
    let mut levels = vec![ABSENT; firsts.len() * variables.len()];
    for (levels, &row) in levels.chunks_mut(variables.len()).zip(&firsts) {
        own.iter().for_each(|&own| levels[own] = code(own, row as usize));
    }
    Cells { variables: variables.len(), levels }
}

/// Appends the other cells in which the same variables are present. If those are too many, it
/// appends some that differ in one variable, so that a perfect model can still err.
fn with_empty_cells(mut cells: Cells, variables: &[Variable]) -> Cells {
    let present = |cell: &[u32]| (0..cell.len()).filter(|&own| cell[own] != ABSENT).collect();
    // One by one, because collecting would first list them all.
    let mut patterns = BTreeSet::<Vec<usize>>::new();
    patterns.extend(cells.iter().map(present));
    let sizes = patterns.iter().map(|present| combinations(variables, present));
    let mut others = Cells { variables: cells.variables, levels: Vec::new() };
    if sizes.fold(0, usize::saturating_add) <= MOST_CELLS {
        patterns.iter().for_each(|present| others.add_all(variables, present));
    } else {
        let changes = cells.iter().flat_map(|cell| (0..cell.len()).map(move |own| (cell, own)));
        for (cell, own) in changes.filter(|(cell, own)| cell[*own] != ABSENT).take(MOST_CELLS / 16)
        {
            let place = others.levels.len() + own;
            others.levels.extend(cell);
            others.levels[place] = (cell[own] + 1) % variables[own].levels;
        }
    }
    // The others are few, and the cells may be as many as the rows.
    let mut unseen: HashSet<&[u32]> = others.iter().collect();
    cells.iter().for_each(|cell| _ = unseen.remove(cell));
    let empty: Vec<u32> =
        others.iter().filter(|cell| unseen.remove(cell)).flatten().copied().collect();
    cells.levels.extend(empty);
    cells
}
