//! L-statistics (weighted sums of order statistics), with all deletions from two running sums.
//!
//! A statistic gives G(m, j), the total weight on the order statistics above the j-th in a sample of
//! m rows. With gap(j) = x(j + 1) - x(j), its value is G(m, 0) x(1) + the sum of G(m, j) gap(j).

use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use crate::kernels::design::Counts;
use crate::kernels::numeric::prefix_sums;
use crate::kernels::statistic::prelude::*;

/// Tables are kept until there are this many and they hold this many numbers.
const KEPT_TABLES: usize = 8;
const KEPT_NUMBERS: usize = 1 << 16;
/// The gaps in one task of a pass.
const PIECE: usize = 1 << 13;

pub trait LCoefficients: Send + Sync {
    /// G(m, 0), which is the same for every m.
    fn total(&self) -> f64;

    /// The j, within 1..m, below which G is the total and from whose end on it is zero.
    fn support(&self, m: usize) -> Range<usize> {
        1..m
    }

    /// Writes G(m, j) for j = `first`, `first` + 1, and so on.
    fn fill(&self, m: usize, first: usize, out: &mut [f64]) -> Result<()>;

    /// Whether `fill` must get a whole table in one call, and not pieces on several threads.
    fn fills_at_once(&self) -> bool {
        false
    }
}

/// G(m, j) for one m.
pub struct CoefficientTable {
    total: f64,
    pub support: Range<usize>,
    values: Vec<f64>,
    running: OnceLock<Vec<f64>>,
}

impl CoefficientTable {
    #[inline(always)]
    fn at(&self, j: usize) -> f64 {
        let outside = if j < self.support.start { self.total } else { 0.0 };
        self.values.get(j.wrapping_sub(self.support.start)).copied().unwrap_or(outside)
    }

    /// The mean of G over `first..=last`.
    #[inline]
    pub fn mean(&self, first: usize, last: usize) -> f64 {
        if first == last {
            return self.at(first);
        }
        let running = self.running.get_or_init(|| prefix_sums(&self.values));
        let Range { start, end } = self.support;
        let inside = running[(last + 1).clamp(start, end) - start]
            - running[first.clamp(start, end) - start];
        let below = (last + 1).min(start) - first.min(start);
        (below as f64 * self.total + inside) / (last + 1 - first) as f64
    }
}

/// G(m, j) for one m, read from its table or else computed piece by piece.
struct Source<'a> {
    coefficients: &'a dyn LCoefficients,
    m: usize,
    support: Range<usize>,
    table: Option<Arc<CoefficientTable>>,
}

impl Source<'_> {
    fn stretch(&self, places: Range<usize>) -> Result<Vec<f64>> {
        let [start, end] =
            [self.support.start, self.support.end].map(|j| j.clamp(places.start, places.end));
        let mut out = vec![0.0; places.len()];
        out[..start - places.start].fill(self.coefficients.total());
        let inside = &mut out[start - places.start..end - places.start];
        match &self.table {
            _ if inside.is_empty() => (),
            Some(table) => {
                inside.copy_from_slice(&table.values[start - self.support.start..][..end - start]);
            }
            None => self.coefficients.fill(self.m, start, inside)?,
        }
        Ok(out)
    }
}

/// How many copies there are of the rows before each place in sorted order.
pub struct Tally(Buffer<u32>);

impl Tally {
    /// `None` when every row counts once. `first_row` is where the sample starts in `counts`.
    pub fn new(order: &[u32], counts: Counts, first_row: usize) -> Option<Self> {
        let counts = &counts?[first_row..];
        let (mut before, mut total) = (Buffer::zeros(order.len() + 1), 0);
        for (slot, &row) in before[1..].iter_mut().zip(order) {
            total += counts[row as usize];
            *slot = total;
        }
        Some(Self(before))
    }

    #[inline(always)]
    pub fn before(&self, place: usize) -> usize {
        self.0[place] as usize
    }

    pub fn total(&self) -> usize {
        self.before(self.0.len() - 1)
    }

    /// The place of the row that holds the order statistic of this rank, counted from 0.
    pub fn place_of(&self, rank: usize) -> usize {
        self.0.partition_point(|&before| before as usize <= rank) - 1
    }
}

/// An L-statistic and its coefficients, cached so that columns and resamples can share them.
pub struct LStatistic {
    coefficients: Box<dyn LCoefficients>,
    tables: RwLock<Vec<(usize, Arc<CoefficientTable>)>>,
}

impl LStatistic {
    pub fn new(coefficients: impl LCoefficients + 'static) -> Self {
        Self { coefficients: Box::new(coefficients), tables: RwLock::default() }
    }

    pub fn table(&self, m: usize) -> Result<Arc<CoefficientTable>> {
        let kept = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, table)) = kept.iter().find(|(size, _)| *size == m) {
            return Ok(table.clone());
        }
        let numbers: usize = kept.iter().map(|(_, table)| table.values.len() + 64).sum();
        let has_room = kept.len() < KEPT_TABLES || numbers < KEPT_NUMBERS;
        drop(kept);
        if m == 0 {
            return refuse(Status::TooFewRows, "no row remains in a sample");
        }
        let support = self.coefficients.support(m);
        let mut values = vec![0.0; support.len()];
        let length = if self.coefficients.fills_at_once() { m } else { simd::CHUNK };
        parallel::try_map(
            values.chunks_mut(length).enumerate(),
            5 * length.min(support.len()),
            |(chunk, out)| self.coefficients.fill(m, support.start + chunk * length, out),
        )?;
        let (total, running) = (self.coefficients.total(), OnceLock::new());
        let table = Arc::new(CoefficientTable { total, support, values, running });
        if has_room {
            self.tables.write().unwrap_or_else(PoisonError::into_inner).push((m, table.clone()));
        }
        Ok(table)
    }

    /// G(m, j) for a single pass. Fresh memory for a long table costs more than filling it.
    fn source(&self, m: usize) -> Result<Source<'_>> {
        let (coefficients, support) = (self.coefficients.as_ref(), self.coefficients.support(m));
        let is_long = support.len() > KEPT_NUMBERS && !coefficients.fills_at_once();
        let table = if is_long { None } else { Some(self.table(m)?) };
        Ok(Source { coefficients, m, support, table })
    }

    /// The statistic of the sorted values, each counted as the tally says.
    pub fn value(&self, values: &[f64], tally: Option<&Tally>) -> Result<f64> {
        let Some(tally) = tally else {
            let source = self.source(values.len())?;
            let (first, length) = (source.support.start, source.support.len());
            let sums = parallel::try_map(parallel::ranges(length, PIECE), PIECE, |piece| {
                let Range { start, end } = first + piece.start..first + piece.end;
                let weights = source.stretch(start..end)?;
                let [sum] = simd::sums(
                    [&values[start - 1..end - 1], &values[start..end], &weights],
                    inline!(|[low, high, weight]| [(high - low) * weight]),
                );
                Ok(sum)
            })?;
            return Ok(self.coefficients.total() * values[first - 1] + sums.iter().sum::<f64>());
        };
        let table = self.table(tally.total())?;
        let Range { start, end } = table.support;
        let (first, last) = (tally.place_of(start - 1), tally.place_of(end - 1));
        let gaps = values[first..=last].windows(2).zip(&tally.0[first + 1..]);
        // Two sums, so that no addition waits for the one before.
        let (a, b) = gaps.fold((0.0, 0.0), |(a, b), (pair, &j)| {
            (b, a + (pair[1] - pair[0]) * table.values[j as usize - start])
        });
        Ok(table.total * values[first] + (a + b))
    }

    /// `pv_scale * (T - T(-row))` for every row.
    pub fn window<'a>(&self, sorted: &'a Sorted, pv_scale: f64) -> Result<Window<'a>> {
        let (values, n) = (&sorted.values, sorted.values.len());
        let (full, fewer) = (self.source(n)?, self.source(n - 1)?);
        // Outside these gaps a deletion changes no weight.
        let first = full.support.start.min(fewer.support.start);
        let end = full.support.end.max(fewer.support.end + 1).min(n);
        let mut changes = vec![0.0; end - first];
        let pieces = changes.chunks_mut(PIECE).enumerate();
        let totals = parallel::try_map(pieces, 2 * PIECE, |(piece, changes)| {
            let (start, count) = (first + piece * PIECE, changes.len());
            let values = &values[start - 1..][..=count];
            let (full, fewer) =
                (full.stretch(start..start + count)?, fewer.stretch(start - 1..start + count)?);
            let (full, fewer) = (&full[..count], &fewer[..=count]);
            let gap = |j: usize| pv_scale * (values[j + 1] - values[j]);
            let (mut below, mut above) = (0.0, 0.0);
            for (j, change) in changes.iter_mut().enumerate().rev() {
                *change = above;
                above += gap(j) * (full[j] - fewer[j]);
            }
            for (j, change) in changes.iter_mut().enumerate() {
                below += gap(j) * (full[j] - fewer[j + 1]);
                *change += below;
            }
            Ok((below, above))
        })?;
        // What the other pieces add to each.
        let (mut others, mut below, mut above) = (vec![0.0; totals.len()], 0.0, 0.0);
        for (piece, back) in (0..totals.len()).zip((0..totals.len()).rev()) {
            others[piece] += below;
            others[back] += above;
            (below, above) = (below + totals[piece].0, above + totals[back].1);
        }
        if totals.len() > 1 {
            parallel::map(changes.chunks_mut(PIECE).zip(others), PIECE / 2, |(changes, others)| {
                changes.iter_mut().for_each(|change| *change += others);
            });
        }
        changes.pop();
        Ok(Window {
            order: &sorted.rows,
            start: first,
            before: above,
            values: changes,
            after: below,
        })
    }
}
