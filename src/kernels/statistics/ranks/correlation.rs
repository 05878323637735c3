//! Kendall's tau-b and Spearman's rho. Each is a cross product over the root of two squares, and a
//! deletion changes all three by whole numbers that follow from the row's concordance.

use std::ops::Range;

use super::dominance::earlier_below;
use super::pairs::{Margin, Pairs, require_variation, runs};
use crate::kernels::shared::change::{Change, Number};
use crate::kernels::statistic::prelude::*;

pub const KENDALL: RankCorrelation = RankCorrelation(Correlation::<Tau>::fit);
pub const SPEARMAN: RankCorrelation = RankCorrelation(Correlation::<Rho>::fit);

pub struct RankCorrelation(fn(Data) -> Result<Box<dyn Fitted>>);

/// The cross product, and the squares of x and of y.
type Products = [f64; 3];

trait Coefficient: Send + Sync + Sized {
    fn new(pairs: &Pairs) -> Result<(Self, Products)>;

    fn products(pairs: &Pairs, counts: &[u32]) -> Result<Products>;

    /// What deleting each point takes from the products.
    fn losses<'a>(&'a self, pairs: &'a Pairs) -> Result<impl Fn(usize) -> Products + Sync>;
}

struct Correlation<C> {
    pairs: Pairs,
    coefficient: C,
    full: Products,
}

const PIECE: usize = 256;

impl Statistic for RankCorrelation {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 4, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        self.0(data)
    }
}

impl<C: Coefficient + 'static> Correlation<C> {
    fn fit(data: Data) -> Result<Box<dyn Fitted>> {
        let [x, y] = arguments(data);
        let pairs = Pairs::new(&x, &y)?;
        let (coefficient, full) = C::new(&pairs)?;
        Ok(Box::new(Self { pairs, coefficient, full }))
    }
}

#[inline(always)]
fn correlation<N: Number>([cross, x, y]: [N; 3]) -> N {
    cross / (x * y).root()
}

impl<C: Coefficient> Fitted for Correlation<C> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let products =
            rows.unweighted()?.map_or(Ok(self.full), |counts| C::products(&self.pairs, counts))?;
        out[0] = correlation(products).clamp(-1.0, 1.0);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        if !design.is_plain() {
            return refit_deletions(self, design, estimate, out);
        }
        self.pairs.require_deletable()?;
        let (losses, full, pv_scale) =
            (self.coefficient.losses(&self.pairs)?, self.full, design.pseudo_value_scale());
        let mut values = Buffer::stale(out.len());
        parallel::map(values.chunks_mut(PIECE).enumerate(), 4 * PIECE, |(piece, values)| {
            // Looking the losses up apart from the arithmetic lets many cache misses overlap.
            let [mut cross, mut x, mut y] = [[0.0; PIECE]; 3];
            for offset in 0..values.len() {
                [cross[offset], x[offset], y[offset]] = losses(piece * PIECE + offset);
            }
            simd::fill(
                values,
                [&cross, &x, &y],
                inline!(move |[cross, x, y]| {
                    let change = |k: usize, loss: f64| Change { from: full[k], by: -loss };
                    -pv_scale * correlation([change(0, cross), change(1, x), change(2, y)]).by
                }),
            );
        });
        self.pairs.scatter(&values, out);
        Ok(Tolerance::direct(1.0))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as under perfect dependence")
    }
}

/// For each point, the sum over all points of sign(difference in x) * sign(difference in y).
fn concordances(pairs: &Pairs) -> Result<Buffer<i32>> {
    let Pairs { x, y, .. } = pairs;
    // A sign is 1 - 2 [below] - [tied], so the product needs the points below or tied in both.
    let below = earlier_below(&y.level, y.levels(), |_| 1u32)?;
    let mut sums: Buffer<i32> = below.iter().map(|sum| sum.cast_signed()).collect();
    // The terms may wrap round, since the result is smaller than the number of rows.
    parallel::map(sums.chunks_mut(simd::CHUNK).enumerate(), simd::CHUNK, |(chunk, sums)| {
        for (sum, point) in sums.iter_mut().zip(chunk * simd::CHUNK..) {
            let ranks = (x.doubled(x.level[point]) + y.doubled(y.level[point])) as i64;
            *sum = (4 * i64::from(*sum) - ranks + pairs.len() as i64 + 3) as i32;
        }
    });
    if x.has_ties() || y.has_ties() {
        let mut to_the_left = vec![0u32; y.levels()];
        for column in runs(&x.level, 0..pairs.len()) {
            for cell in runs(&y.level, column.clone()) {
                let (left, size) = (&mut to_the_left[y.level[cell.start] as usize], cell.len());
                let beneath = (cell.start - column.start) as i64;
                let ties = (2 * (i64::from(*left) - beneath) + size as i64 - 1) as i32;
                sums[cell].iter_mut().for_each(|sum| *sum = sum.wrapping_add(ties));
                *left += size as u32;
            }
        }
    }
    Ok(sums)
}

/// Its products count ordered pairs: concordant minus discordant, untied in x, and untied in y.
struct Tau {
    concordances: Buffer<i32>,
}

fn sum_of_squares(sizes: impl IntoIterator<Item = u32>) -> i64 {
    sizes.into_iter().map(|size| u64::from(size) * u64::from(size)).sum::<u64>() as i64
}

impl Coefficient for Tau {
    fn new(pairs: &Pairs) -> Result<(Self, Products)> {
        let concordances = concordances(pairs)?;
        let cross = concordances.iter().map(|&sum| i64::from(sum)).sum::<i64>() as f64;
        let [x, y] = pairs.margins().map(|margin| {
            let sizes = (0..margin.levels() as u32).map(|level| margin.size(level));
            ((pairs.len() as i64).pow(2) - sum_of_squares(sizes)) as f64
        });
        Ok((Self { concordances }, [cross, x, y]))
    }

    fn products(pairs: &Pairs, counts: &[u32]) -> Result<Products> {
        let Pairs { x, y, .. } = pairs;
        let counts = pairs.gather(counts);
        let all = i64::from(counts.iter().sum::<u32>()).pow(2);
        let copies = sum_of_squares(counts.iter().copied());
        let [tied_x, tied_y] = pairs.margins().map(|margin| match margin.has_ties() {
            true => sum_of_squares(margin.sizes(&counts).iter().copied()),
            false => copies,
        });
        require_variation([tied_x == all, tied_y == all])?;
        let tied_in_both = if x.has_ties() && y.has_ties() {
            let cells = runs(&x.level, 0..pairs.len()).flat_map(|column| runs(&y.level, column));
            sum_of_squares(cells.map(|cell| counts[cell].iter().sum()))
        } else {
            copies
        };
        let below = earlier_below(&y.level, y.levels(), |point| counts[point])?;
        let rising: u64 =
            below.iter().zip(&counts).map(|(&sum, &count)| u64::from(sum) * u64::from(count)).sum();
        // Pairs tied in x alone are in the order of y, so they were counted as rising.
        let cross = 4 * rising as i64 - (all - tied_y) - (tied_x - tied_in_both);
        Ok([cross, all - tied_x, all - tied_y].map(|product| product as f64))
    }

    fn losses<'a>(&'a self, pairs: &'a Pairs) -> Result<impl Fn(usize) -> Products + Sync> {
        Ok(move |point: usize| {
            let untied =
                |margin: &Margin| f64::from(pairs.len() as u32 - margin.size(margin.level[point]));
            [
                2.0 * f64::from(self.concordances[point]),
                2.0 * untied(&pairs.x),
                2.0 * untied(&pairs.y),
            ]
        })
    }
}

/// Its products are those of the centred, doubled midranks.
struct Rho;

#[inline(always)]
fn rank_products([a, b]: [f64; 2]) -> Products {
    [a * b, a * a, b * b]
}

impl Coefficient for Rho {
    fn new(pairs: &Pairs) -> Result<(Self, Products)> {
        let chunk = |points: Range<usize>| {
            points.map(|point| rank_products(pairs.centred(point))).fold([0.0; 3], simd::add)
        };
        Ok((Self, simd::reduce(pairs.len(), chunk, simd::add)))
    }

    fn products(pairs: &Pairs, counts: &[u32]) -> Result<Products> {
        Ok(pairs.ranks(Some(counts))?.sums(rank_products))
    }

    fn losses<'a>(&'a self, pairs: &'a Pairs) -> Result<impl Fn(usize) -> Products + Sync> {
        let (Pairs { x, y, .. }, total) = (pairs, pairs.len() as f64);
        let concordances = concordances(pairs)?;
        let signed = parallel::map([(x, y), (y, x)], 2 * pairs.len(), |(margin, other)| {
            signed_sums(margin, other)
        });
        Ok(move |point: usize| {
            let square = |margin: &Margin| {
                let size = f64::from(margin.size(margin.level[point]));
                (total - size) * (total + size - 1.0)
            };
            let shifts = signed[0][x.level[point] as usize] + signed[1][y.level[point] as usize];
            let [a, b] = pairs.centred(point);
            [a * b + shifts - f64::from(concordances[point]), square(x), square(y)]
        })
    }
}

/// For each level, the sum of the other column's centred ranks above it minus the sum below it.
fn signed_sums(margin: &Margin, other: &Margin) -> Buffer<f64> {
    let mut sums = Buffer::<f64>::zeros(margin.levels());
    for (&level, &across) in margin.level.iter().zip(&other.level) {
        sums[level as usize] += other.centred(across);
    }
    let mut below = 0.0;
    for sum in sums.iter_mut() {
        (*sum, below) = (-2.0 * below - *sum, below + *sum);
    }
    sums
}
