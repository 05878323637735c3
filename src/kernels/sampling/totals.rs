//! The sums of a resample, from each unit's sums or from prefix sums, without visiting its rows.

use super::{Scheme, Stream};
use crate::kernels::design::AddTerms;
use crate::kernels::numeric::simd::{add, array};
use crate::kernels::numeric::{Buffer, Vec, parallel};

const UNITS_PER_TASK: usize = 8192;

pub struct TotalsTable<'a> {
    scheme: &'a Scheme<'a>,
    /// The part of the totals that is the same in every resample, such as a count of rows.
    fixed: Vec<f64>,
    strata: Vec<StratumTotals>,
}

struct StratumTotals {
    /// The totals that differ between the stratum's units.
    varying: Vec<usize>,
    /// Those totals for each unit or, for blocks, for the rows before each time.
    entries: Buffer<f64>,
}

impl<'a> TotalsTable<'a> {
    pub fn new(scheme: &'a Scheme, width: usize, add: impl AddTerms) -> Self {
        let (design, weights) = (scheme.design, scheme.weights());
        let mut fixed = vec![0.0; width];
        let stratum = |stratum: usize| {
            let (size, draws) = match scheme.draws_blocks() {
                true => (design.sizes[stratum], design.sizes[stratum]),
                false => (design.strata.sizes[stratum], scheme.draw_count(stratum)),
            };
            let (unit_at, first_row) = (
                scheme.units_of(stratum),
                scheme.draws_blocks().then(|| design.sample_rows(stratum).start),
            );
            let totals_at = |place: usize, totals: &mut [f64]| {
                totals.fill(0.0);
                let mut include = |row| add(row, 1.0, weights.map_or(1.0, |w| w[row]), totals);
                match first_row {
                    Some(first_row) => include(first_row + place),
                    None => design.for_each_row(unit_at(place), include),
                }
            };
            let varying = varying_totals(size, width, totals_at, |k, constant| {
                fixed[k] += draws as f64 * constant
            });
            // Prefix sums begin with a row of zeros.
            let lead = usize::from(scheme.draws_blocks()) * varying.len();
            let mut entries = Buffer::zeros(lead + size * varying.len());
            let pieces =
                entries[lead..].chunks_mut((UNITS_PER_TASK * varying.len()).max(1)).enumerate();
            parallel::map(pieces, UNITS_PER_TASK * width, |(piece, entries)| {
                let mut totals = vec![0.0; width];
                for (offset, entry) in entries.chunks_exact_mut(varying.len()).enumerate() {
                    totals_at(piece * UNITS_PER_TASK + offset, &mut totals);
                    entry.iter_mut().zip(&varying).for_each(|(slot, &k)| *slot = totals[k]);
                }
            });
            if scheme.draws_blocks() {
                (varying.len()..entries.len())
                    .for_each(|at| entries[at] += entries[at - varying.len()]);
            }
            StratumTotals { varying, entries }
        };
        let strata = (0..design.strata.sizes.len()).map(stratum).collect();
        Self { scheme, fixed, strata }
    }

    pub fn draw(&self, mut stream: Stream, totals: &mut [f64]) {
        totals.copy_from_slice(&self.fixed);
        for (index, stratum) in self.strata.iter().enumerate() {
            macro_rules! by_width {
                ($($width:literal)*) => {
                    match stratum.varying.len() {
                        $($width => Self::draw_narrow::<$width>,)*
                        _ => Self::draw_any,
                    }
                };
            }
            let draw = by_width!(1 2 3 4 5 6 7 8 9 10 11 12);
            draw(self, index, &mut stream, totals);
        }
    }

    /// Keeps the `K` sums in registers.
    fn draw_narrow<const K: usize>(&self, index: usize, stream: &mut Stream, totals: &mut [f64]) {
        let StratumTotals { varying, entries } = &self.strata[index];
        let entries = entries.as_chunks::<K>().0;
        let mut sum = [0.0; K];
        if self.scheme.draws_blocks() {
            self.scheme.draw_stretches(index, stream, |times| {
                let (before, after) = (&entries[times.start], &entries[times.end]);
                sum = add(sum, array(|k| after[k] - before[k]));
            });
        } else if K == 1 {
            sum[0] = self.scheme.draw_sum(index, stream, entries.as_flattened());
        } else {
            self.scheme.draw_places(index, stream, |places| {
                // Separate sums, so that no addition waits for the one before.
                let (mut sums, (fours, rest)) = ([[0.0; K]; 4], places.as_chunks::<4>());
                for four in fours {
                    for (sum, &place) in sums.iter_mut().zip(four) {
                        *sum = add(*sum, entries[place as usize]);
                    }
                }
                sum = rest.iter().map(|&place| entries[place as usize]).chain(sums).fold(sum, add);
            });
        }
        varying.iter().zip(sum).for_each(|(&k, sum)| totals[k] += sum);
    }

    fn draw_any(&self, index: usize, stream: &mut Stream, totals: &mut [f64]) {
        let StratumTotals { varying, entries } = &self.strata[index];
        let entry = |place: usize| &entries[place * varying.len()..][..varying.len()];
        let mut sums = vec![0.0; varying.len()];
        if self.scheme.draws_blocks() {
            self.scheme.draw_stretches(index, stream, |times| {
                let ends = entry(times.start).iter().zip(entry(times.end));
                sums.iter_mut().zip(ends).for_each(|(sum, (before, after))| *sum += after - before);
            });
        } else {
            self.scheme.draw_places(index, stream, |places| {
                for &place in places {
                    sums.iter_mut().zip(entry(place as usize)).for_each(|(sum, term)| *sum += term);
                }
            });
        }
        varying.iter().zip(sums).for_each(|(&k, sum)| totals[k] += sum);
    }
}

/// The totals that differ between some of the `size` places. `constant(k, value)` gets the others.
fn varying_totals(
    size: usize,
    width: usize,
    totals_at: impl Fn(usize, &mut [f64]) + Sync,
    mut constant: impl FnMut(usize, f64),
) -> Vec<usize> {
    let mut first = vec![0.0; width];
    if size > 0 {
        totals_at(0, &mut first);
    }
    let pieces =
        parallel::map(parallel::ranges(size, UNITS_PER_TASK), UNITS_PER_TASK * width, |places| {
            let (mut totals, mut differs) = (vec![0.0; width], vec![false; width]);
            for place in places {
                totals_at(place, &mut totals);
                differs
                    .iter_mut()
                    .zip(totals.iter().zip(&first))
                    .for_each(|(flag, (a, b))| *flag |= a != b);
            }
            differs
        });
    let (varying, same): (Vec<_>, Vec<_>) =
        (0..width).partition(|&k| pieces.iter().any(|differs| differs[k]));
    same.into_iter().for_each(|k| constant(k, first[k]));
    varying
}
