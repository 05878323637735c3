//! Loops that compile to the widest vector instructions found at run time.
//!
//! Sums run in a fixed number of lanes and fixed chunks, whatever the processor and thread count.
//! Whatever runs under `dispatch` must be inlined into it, or it loses the wider instructions.

use std::ops::Range;

use super::parallel;

/// Marks a closure `#[inline(always)]`, as every closure that runs under `dispatch` must be.
macro_rules! inline {
    ($($closure:tt)*) => {{ #[inline(always)] $($closure)* }};
}

pub const LANES: usize = 8;
/// Rows in one task of a long pass.
pub const CHUNK: usize = 1 << 14;
/// The cost of a light pass over one chunk.
const CHUNK_COST: usize = CHUNK / 4;

#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// `std::array::from_fn`, which unlike that is always inlined.
#[inline(always)]
pub fn array<T: Copy + Default, const K: usize>(mut entry: impl FnMut(usize) -> T) -> [T; K] {
    let mut entries = [T::default(); K];
    for (index, slot) in entries.iter_mut().enumerate() {
        *slot = entry(index);
    }
    entries
}

/// Combines the lanes pairwise.
#[inline(always)]
pub fn across(lanes: [f64; LANES], combine: impl Fn(f64, f64) -> f64) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes;
    combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)))
}

/// Folds each of the `K` terms of every row, by `combine(k, so_far, term)` from its neutral `start`.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "plain indices are what the compiler vectorizes")]
pub fn fold<const P: usize, const K: usize>(
    columns: [&[f64]; P],
    start: [f64; K],
    terms: impl Fn([f64; P]) -> [f64; K],
    combine: impl Fn(usize, f64, f64) -> f64,
) -> [f64; K] {
    let rows = columns[0].len();
    let whole = rows / LANES;
    let mut vectors: [&[[f64; LANES]]; P] = [&[]; P];
    for p in 0..P {
        vectors[p] = &columns[p].as_chunks().0[..whole];
    }
    let mut lanes = [[0.0; LANES]; K];
    for k in 0..K {
        lanes[k] = [start[k]; LANES];
    }
    for vector in 0..whole {
        for lane in 0..LANES {
            let row = terms(array(inline!(|p| vectors[p][vector][lane])));
            for k in 0..K {
                lanes[k][lane] = combine(k, lanes[k][lane], row[k]);
            }
        }
    }
    // Without this barrier the compiler fuses loop and reduction, and uses narrower vectors.
    let lanes = std::hint::black_box(lanes);
    let mut totals = start;
    for k in 0..K {
        totals[k] = across(lanes[k], inline!(|a, b| combine(k, a, b)));
    }
    for index in whole * LANES..rows {
        let row = terms(array(inline!(|p| columns[p][index])));
        for k in 0..K {
            totals[k] = combine(k, totals[k], row[k]);
        }
    }
    totals
}

/// The sum of each term over the rows, on this thread and inside the caller's `dispatch`.
#[inline(always)]
pub fn lane_sums<const P: usize, const K: usize>(
    columns: [&[f64]; P],
    terms: impl Fn([f64; P]) -> [f64; K],
) -> [f64; K] {
    fold(columns, [0.0; K], terms, inline!(|_, a, b| a + b))
}

/// The sum of each term over the rows, on all threads.
#[inline]
pub fn sums<const P: usize, const K: usize>(
    columns: [&[f64]; P],
    terms: impl Fn([f64; P]) -> [f64; K] + Sync + Copy,
) -> [f64; K] {
    let chunk = |rows: Range<usize>| {
        let columns = array(|p| &columns[p][rows.clone()]);
        dispatch(inline!(move || lane_sums(columns, terms)))
    };
    reduce(columns[0].len(), chunk, add)
}

/// `chunk` on fixed pieces of the rows, combined in order.
#[inline]
pub fn reduce<T: Send>(
    rows: usize,
    chunk: impl Fn(Range<usize>) -> T + Sync,
    combine: impl Fn(T, T) -> T,
) -> T {
    if rows <= CHUNK {
        return chunk(0..rows);
    }
    let parts = parallel::map(parallel::ranges(rows, CHUNK), CHUNK_COST, chunk);
    parts.into_iter().reduce(combine).expect("there is more than one chunk")
}

#[inline(always)]
pub fn add<const K: usize>(a: [f64; K], b: [f64; K]) -> [f64; K] {
    array(|k| a[k] + b[k])
}

/// `out[i] = value(row i of the columns)`, on all threads.
#[inline]
pub fn fill<const P: usize>(
    out: &mut [f64],
    columns: [&[f64]; P],
    value: impl Fn([f64; P]) -> f64 + Sync + Copy,
) {
    update(out, columns, inline!(move |_, row| value(row)));
}

/// `out[i] = value(out[i])`, on all threads.
#[inline]
pub fn map(out: &mut [f64], value: impl Fn(f64) -> f64 + Sync + Copy) {
    update(out, [], inline!(move |old, []| value(old)));
}

/// `out[i] = value(out[i], row i of the columns)`, on all threads.
#[inline]
pub fn update<const P: usize>(
    out: &mut [f64],
    columns: [&[f64]; P],
    value: impl Fn(f64, [f64; P]) -> f64 + Sync + Copy,
) {
    parallel::map(out.chunks_mut(CHUNK).enumerate(), 2 * CHUNK_COST, |(chunk, out)| {
        dispatch(inline!(move || {
            let mut columns = columns;
            for column in &mut columns {
                *column = &column[chunk * CHUNK..][..out.len()];
            }
            for index in 0..out.len() {
                out[index] = value(out[index], array(inline!(|p| columns[p][index])));
            }
        }));
    });
}

/// `a.min(b)` as one instruction: a NaN in `b` is passed over.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

/// `a.max(b)` as one instruction: a NaN in `b` is passed over.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}
