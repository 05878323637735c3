//! The two-sample test of mean vectors that may be longer than the samples (Wang, Peng and Qi).
//!
//! A unit is a pair of rows, one from each half of a sample. Two passes read the samples where they
//! lie: one down the columns for their means, and one along the rows for the units' products.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::{Extent, Vec, parallel, simd, unit_scale};

/// Columns in one task of the first pass.
const COLUMNS: usize = 1024;

/// The passes follow the order in memory, so it must be C's or Fortran's.
#[derive(Clone, Copy)]
struct Sample<'a> {
    name: &'static str,
    values: ArrayView2<'a, f64>,
}

/// Summaries of each column, measured from an origin.
#[derive(Default)]
struct Columns {
    /// The mean of each half of the rows.
    means: [Vec<f64>; 2],
    /// The largest magnitude.
    reach: Vec<f64>,
}

/// How the second pass reads a column: an entry is `(value - origin) * scale`.
#[derive(Clone, Copy)]
struct Centring<'a> {
    origin: &'a [f64],
    scale: f64,
    direction: &'a [f64],
}

impl Sample<'_> {
    fn width(&self) -> usize {
        self.values.ncols()
    }

    fn units(&self) -> usize {
        self.values.nrows() / 2
    }

    fn is_row_major(&self) -> bool {
        !self.values.t().is_standard_layout()
    }

    fn row(&self, row: usize) -> &[f64] {
        self.values.row(row).to_slice().expect("the sample is in C order")
    }

    fn column(&self, column: usize) -> &[f64] {
        self.values.column(column).to_slice().expect("the sample is in Fortran order")
    }

    fn columns(&self, origin: &[f64]) -> Result<Columns> {
        let cost = self.values.nrows() * COLUMNS.min(self.width()) / 2;
        let parts = parallel::try_map(parallel::ranges(self.width(), COLUMNS), cost, |columns| {
            let mut reach = vec![0.0; columns.len()];
            let means = [0, self.units()].map(|first| {
                let sums =
                    self.sum_rows(first..first + self.units(), columns.start, origin, &mut reach);
                sums.into_iter().map(|sum| sum / self.units() as f64).collect()
            });
            Ok(Columns { means, reach })
        })?;
        let mut all = Columns::default();
        for Columns { means, reach } in parts {
            all.means.iter_mut().zip(means).for_each(|(all, part)| all.extend(part));
            all.reach.extend(reach);
        }
        // The last row of an odd sample is in neither half.
        let last = self.values.row(self.values.nrows() - 1);
        if !all.means.iter().flatten().chain(last).all(|value| value.is_finite()) {
            return self.refuse_not_finite();
        }
        Ok(all)
    }

    /// Sums as many columns as `reach` has entries, from `first` on, and widens their `reach`.
    fn sum_rows(
        &self,
        rows: Range<usize>,
        first: usize,
        origin: &[f64],
        reach: &mut [f64],
    ) -> Vec<f64> {
        let (mut sums, origin) = (vec![0.0; reach.len()], &origin[first..][..reach.len()]);
        if !self.is_row_major() {
            for (j, &origin) in origin.iter().enumerate() {
                let extent = Extent::of_rows(
                    [&self.column(first + j)[rows.clone()]],
                    inline!(move |[value]| [0.0, (value - origin).abs(), value - origin]),
                );
                (sums[j], reach[j]) = (extent.sum, reach[j].max(extent.max));
            }
            return sums;
        }
        simd::dispatch(inline!(|| {
            for row in rows {
                let entries = self.row(row)[first..].iter().zip(origin);
                for ((sum, reach), (value, origin)) in sums.iter_mut().zip(&mut *reach).zip(entries)
                {
                    *sum += value - origin;
                    *reach = simd::greater(*reach, (value - origin).abs());
                }
            }
        }));
        sums
    }

    /// For each unit, the product of its rows measured from the `other` sample's half means, and
    /// their sum along the direction.
    fn products(&self, centring: &Centring, other: &[Vec<f64>; 2]) -> Result<Vec<[f64; 2]>> {
        let (Centring { origin, scale, direction }, half) = (*centring, self.units());
        #[inline(always)]
        fn terms([first, second, origin, a, b, direction]: [f64; 6], scale: f64) -> [f64; 2] {
            let (first, second) = ((first - origin - a) * scale, (second - origin - b) * scale);
            [first * second, direction * (first + second)]
        }
        let length = match self.is_row_major() {
            true => parallel::items_per_task(self.width()),
            false => half.div_ceil(2).clamp(64, 2048),
        };
        let parts =
            parallel::try_map(parallel::ranges(half, length), length * self.width(), |units| {
                if self.is_row_major() {
                    let of_unit = |unit| {
                        let (first, second) = (self.row(unit), self.row(half + unit));
                        let columns = [first, second, origin, &other[0], &other[1], direction];
                        simd::sums(columns, inline!(move |entries| terms(entries, scale)))
                    };
                    return Ok(units.map(of_unit).collect::<Vec<_>>());
                }
                let [mut products, mut sums] = [(); 2].map(|()| vec![0.0; units.len()]);
                simd::dispatch(inline!(|| {
                    for j in 0..self.width() {
                        let (column, [a, b]) = (self.column(j), [other[0][j], other[1][j]]);
                        let (origin, direction) = (origin[j], direction[j]);
                        let pairs = column[units.start..].iter().zip(&column[half + units.start..]);
                        for ((product, sum), (&first, &second)) in
                            products.iter_mut().zip(&mut sums).zip(pairs)
                        {
                            let terms = terms([first, second, origin, a, b, direction], scale);
                            (*product, *sum) = (*product + terms[0], *sum + terms[1]);
                        }
                    }
                }));
                Ok(products.into_iter().zip(sums).map(Into::into).collect())
            })?;
        Ok(Vec::joined(&parts))
    }

    fn refuse_not_finite<T>(&self) -> Result<T> {
        let in_memory_order =
            if self.is_row_major() { self.values.view() } else { self.values.t() };
        let Some(((i, j), value)) = in_memory_order.indexed_iter().find(|(_, v)| !v.is_finite())
        else {
            let message = format!("`{}` is too large to sum: rescale the data", self.name);
            return refuse(Status::Overflow, message);
        };
        let (row, column) = if self.is_row_major() { (i, j) } else { (j, i) };
        let kind = if value.is_nan() { "a missing" } else { "an infinite" };
        let message = format!(
            "`{}` holds {kind} value at row {row} of column {column}: every value must be finite",
            self.name
        );
        refuse(Status::Missing, message)
    }
}

/// Fills `out` with two rows of pseudo-values, each in a unit of its own: of the squared distance
/// between the means, and of their difference along `direction`. The units of `x` come first.
pub fn pseudo_values(
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
    direction: &[f64],
    mut out: ArrayViewMut2<f64>,
) -> Result<()> {
    // Measuring from the first row removes any large offset, which would otherwise cancel digits.
    let origin = Vec::from_iter(x.row(0).iter().copied());
    let (x, y) = (Sample { name: "x", values: x }, Sample { name: "y", values: y });
    let columns = [x.columns(&origin)?, y.columns(&origin)?];
    let reach: Vec<f64> =
        columns[0].reach.iter().zip(&columns[1].reach).map(|(a, b)| a.max(*b)).collect();
    let scale = unit_scale(Extent::of(&reach).max);
    let along = Extent::of(direction);
    let direction: Vec<f64> = direction.iter().map(|c| c * unit_scale(along.magnitude())).collect();
    let centring = Centring { origin: &origin, scale, direction: &direction };
    let terms =
        [x.products(&centring, &columns[1].means)?, y.products(&centring, &columns[0].means)?];

    let column_of = |sample: usize, k: usize| terms[sample].iter().map(move |terms| terms[k]);
    let spread = |sample| Extent::of(&column_of(sample, 1).collect::<Vec<_>>()).width();
    let size =
        |((c, origin), reach): ((&f64, &f64), &f64)| c.abs() * (origin.abs() + reach) * scale;
    let rounding =
        8.0 * f64::EPSILON * direction.iter().zip(&origin).zip(&reach).map(size).sum::<f64>();
    if spread(0).max(spread(1)) <= rounding {
        let message = "the rows' sums along `direction` are constant within both samples, as for shares that sum to 1: give another `direction`";
        return refuse(Status::NoVariation, message);
    }

    // Within a sample, the terms differ from the units' mean kernels by one constant. In the first
    // equation it is the other sample's mean term minus the product of the differences of means.
    let [[a, b], [c, d]] = [&columns[0].means, &columns[1].means];
    let [between] = simd::sums(
        [a, b, c, d],
        inline!(move |[a, b, c, d]| [((a - c) * scale) * ((b - d) * scale)]),
    );
    let mean = |sample: usize, k| column_of(sample, k).sum::<f64>() / terms[sample].len() as f64;
    let estimates = [mean(0, 0) + mean(1, 0) - between, mean(0, 1)];
    let units = x.units() + y.units();
    for (k, mut out) in out.outer_iter_mut().enumerate() {
        let values = [0, 1].into_iter().flat_map(|sample| {
            let sign = if (k, sample) == (1, 1) { -1.0 } else { 1.0 };
            let (factor, mean) =
                ((units - 1) as f64 / (terms[sample].len() - 1) as f64, mean(sample, k));
            column_of(sample, k).map(move |term| estimates[k] + sign * factor * (term - mean))
        });
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
    }
    Ok(())
}
