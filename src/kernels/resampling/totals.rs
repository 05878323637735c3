//! The sums of a resample, from each unit's sums or from prefix sums, without visiting its rows.

use super::{Scheme, Stream};
use crate::kernels::design::AddTerms;
use crate::kernels::simd::{add, array};

pub struct TotalsTable<'a> {
    scheme: &'a Scheme<'a>,
    /// The part of the totals that is the same in every resample, such as a count of rows.
    fixed: Vec<f64>,
    pools: Vec<Pool>,
}

struct Pool {
    /// The totals that differ between the pool's units.
    varying: Vec<usize>,
    /// Those totals for each unit or, for blocks, for the rows before each time.
    entries: Vec<f64>,
}

impl<'a> TotalsTable<'a> {
    pub fn new(scheme: &'a Scheme, width: usize, add: impl AddTerms) -> Self {
        let (design, rows) = (scheme.design, scheme.rows());
        let mut fixed = vec![0.0; width];
        let pool = |pool: usize| {
            let (size, draws) = match scheme.draws_blocks() {
                true => (design.sizes[pool], design.sizes[pool]),
                false => (design.pools.sizes[pool], scheme.draw_count(pool)),
            };
            let mut all = vec![0.0; size * width];
            let unit_at = scheme.units_of(pool);
            for (place, totals) in all.chunks_exact_mut(width).enumerate() {
                let mut include = |row| add(row, 1.0, rows.weight(row), totals);
                match scheme.draws_blocks() {
                    true => include(design.sample_rows(pool).start + place),
                    false => design.for_each_row(unit_at(place), include),
                }
            }
            let varies = |&k: &usize| all.chunks_exact(width).any(|totals| totals[k] != all[k]);
            let (varying, constant): (Vec<_>, Vec<_>) = (0..width).partition(varies);
            constant
                .into_iter()
                .for_each(|k| fixed[k] += draws as f64 * all.get(k).unwrap_or(&0.0));
            let mut entries = vec![0.0; if scheme.draws_blocks() { varying.len() } else { 0 }];
            entries.reserve(size * varying.len());
            all.chunks_exact(width)
                .for_each(|totals| entries.extend(varying.iter().map(|&k| totals[k])));
            if scheme.draws_blocks() {
                (varying.len()..entries.len())
                    .for_each(|at| entries[at] += entries[at - varying.len()]);
            }
            Pool { varying, entries }
        };
        let pools = (0..design.pools.sizes.len()).map(pool).collect();
        Self { scheme, fixed, pools }
    }

    pub fn draw(&self, mut stream: Stream, totals: &mut [f64]) {
        totals.copy_from_slice(&self.fixed);
        for (index, pool) in self.pools.iter().enumerate() {
            let draw = match pool.varying.len() {
                1 => Self::draw_narrow::<1>,
                2 => Self::draw_narrow::<2>,
                3 => Self::draw_narrow::<3>,
                4 => Self::draw_narrow::<4>,
                5 => Self::draw_narrow::<5>,
                6 => Self::draw_narrow::<6>,
                7 => Self::draw_narrow::<7>,
                _ => Self::draw_any,
            };
            draw(self, index, &mut stream, totals);
        }
    }

    /// Keeps the `K` sums in registers.
    fn draw_narrow<const K: usize>(&self, index: usize, stream: &mut Stream, totals: &mut [f64]) {
        let Pool { varying, entries } = &self.pools[index];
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
        let Pool { varying, entries } = &self.pools[index];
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
