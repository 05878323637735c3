//! The empirical likelihood of a vector mean.
//!
//! Newton's method maximises the sum of log(1 + lambda'g). Along each direction that sum is a
//! scalar problem, so the line search is exact, and one with no maximum proves that the tested mean
//! is outside the hull.

use super::adjustment;
use super::scalar::ScalarEl;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Column, Correlation, Matrix, Vector};
use crate::kernels::numeric::{Extent, Summary, Vec, simd};

const MOST_STEPS: usize = 300;
/// A combination of standardized columns that varies less than this is constant.
const COLLINEAR: f64 = 1e-9;
/// A combination that has shrunk to this share of its terms is their rounding error.
const CANCELLED: f64 = 1e-13;
/// With a smaller Cholesky pivot the columns are too near collinear to solve without whitening.
const LEAST_PIVOT: f64 = 1e-3;

/// Points given as one slice for each coordinate, and the plane that they span.
pub struct VectorEl<'a> {
    coordinates: &'a [&'a [f64]],
    summaries: Vec<Summary>,
    /// `None` if the coordinates are far from collinear.
    plane: Option<Plane>,
}

/// Combinations of the standardized coordinates.
struct Plane {
    /// Those that vary.
    along: Matrix,
    /// Those that do not, scaled so that the points' rounding reaches about 1.
    across: Matrix,
}

pub struct Maximum {
    /// Infinite outside the open hull.
    pub ratio: f64,
    /// The weight of each row, with any adjusting row last. Empty outside the hull.
    pub weights: Vec<f64>,
}

pub const OUTSIDE: Maximum = Maximum { ratio: f64::INFINITY, weights: Vec::new() };

impl<'a> VectorEl<'a> {
    pub fn new(coordinates: &'a [&'a [f64]]) -> Result<Self> {
        let summary = |&values: &&[f64]| Summary::of(values.into());
        let Some(summaries) = coordinates.iter().map(summary).collect() else {
            return refuse(Status::Undefined, "the pseudo-values hold NaN");
        };
        let mut el = Self { coordinates, summaries, plane: None };
        el.plane = el.find_plane()?;
        Ok(el)
    }

    pub fn rank(&self) -> usize {
        self.plane.as_ref().map_or(self.coordinates.len(), |plane| plane.along.ncols())
    }

    pub fn coordinates(&self) -> &[&[f64]] {
        self.coordinates
    }

    pub fn summaries(&self) -> &[Summary] {
        &self.summaries
    }

    /// The coordinates minus `origin`, each in its own unit.
    pub(super) fn columns(&self, origin: impl Fn(usize) -> f64) -> Vec<Column<'a>> {
        let column = |(index, (&values, summary)): (usize, (&&'a [f64], &Summary))| Column {
            values: values.into(),
            centre: origin(index),
            scale: summary.scale,
        };
        self.coordinates.iter().zip(&self.summaries).enumerate().map(column).collect()
    }

    /// Cross-products resolve only the square root of the precision, so nearly collinear points are
    /// whitened first and measured again.
    fn find_plane(&self) -> Result<Option<Plane>> {
        let count = self.summaries[0].count;
        let ones = vec![1.0; self.coordinates[0].len()];
        let centred = |columns: &[Column]| {
            let (products, sums) = linalg::gram(columns, &ones)?;
            Ok(products - &sums * sums.transpose() / count)
        };
        let columns = self.columns(|index| self.summaries[index].centre);
        let mut products = centred(&columns)?;
        let constant: Vec<_> =
            (0..columns.len()).filter(|&j| self.summaries[j].m2 == 0.0).collect();
        constant.iter().for_each(|&j| products[(j, j)] = count);
        let correlation = Correlation::new(products);
        if constant.is_empty()
            && correlation.solve(correlation.norms.clone(), LEAST_PIVOT).is_some()
        {
            return Ok(None);
        }
        let varying = self.summaries.iter().filter(|summary| summary.m2 > 0.0);
        let rounding =
            varying.map(|s| 4.0 * f64::EPSILON * (s.centre * s.scale).abs() / s.m2.sqrt());
        let tolerance = rounding.fold(COLLINEAR, f64::max).min(1e-4);
        let stretch = correlation.whitening(1e3 * tolerance);
        let eigen = linalg::eigen(centred(&linalg::transform(&columns, &stretch)?)?);
        let axes = stretch * eigen.eigenvectors;
        let (along, across): (Vec<_>, Vec<_>) =
            (0..columns.len()).partition(|&j| eigen.eigenvalues[j] > 1e-6);
        let across = axes.select_columns(&across) * (1e3 * count.sqrt());
        Ok(Some(Plane { along: axes.select_columns(&along), across }))
    }

    pub fn solve(&self, mean: &[f64], adjusted: bool) -> Result<Maximum> {
        let inside =
            |(s, &mean): (&Summary, &f64)| (s.min < mean && mean < s.max) || s.min == s.max;
        if !adjusted && !self.summaries.iter().zip(mean).all(inside) {
            return Ok(OUTSIDE);
        }
        let offsets = self.summaries.iter().zip(mean).map(|(s, &mean)| -s.standardize(mean));
        let mut offsets = Vector::from_iterator(mean.len(), offsets);
        let mut columns = self.columns(|index| mean[index]);
        if let Some(Plane { along, across }) = &self.plane {
            if across.tr_mul(&offsets).iter().any(|distance| distance.abs() > 1.0) {
                return Ok(OUTSIDE);
            }
            columns = linalg::transform(&columns, along)?;
            offsets = along.tr_mul(&offsets);
        }
        if adjusted {
            let factor = -adjustment(self.summaries[0].count);
            for (column, offset) in columns.iter_mut().zip(&offsets) {
                let entries =
                    column.values.iter().map(|value| (value - column.centre) * column.scale);
                *column = Column::plain(entries.chain([factor * offset]).collect::<Vec<_>>());
            }
        }
        let rows = self.coordinates[0].len() + usize::from(adjusted);
        Ok(maximise(columns, rows, None)?.map_or(OUTSIDE, |(maximum, _)| maximum))
    }
}

/// Maximises the sum of log(1 + lambda'g) over the rows g of independent columns, and gives lambda.
/// The search starts along `hint`, if there is one. `None` is outside the hull.
pub fn maximise(
    mut columns: Vec<Column>,
    rows: usize,
    mut hint: Option<Vector>,
) -> Result<Option<(Maximum, Vector)>> {
    // 1 / (1 + lambda'g) for each row.
    let mut factors = vec![1.0; rows];
    let mut projections = vec![0.0; rows];
    let mut term_sizes = Vector::zeros(columns.len());
    let mut multiplier = Vector::zeros(columns.len());
    // The present columns as combinations of the given ones, once they differ.
    let mut basis: Option<Matrix> = None;
    let mut ratio = 0.0;
    for _ in 0..MOST_STEPS {
        let (direction, decrement) = if let Some(direction) = hint.take() {
            (direction, f64::INFINITY)
        } else if columns.is_empty() {
            (Vector::zeros(0), 0.0)
        } else {
            let (products, gradient) = linalg::gram(&columns, &factors)?;
            let correlation = Correlation::new(products);
            let mut norms = correlation.norms.iter().zip(&term_sizes);
            if norms.any(|(&norm, &size)| norm <= CANCELLED * size) {
                // The weights have run off to a face of the hull.
                return Ok(None);
            }
            let Some(direction) = correlation.solve(gradient.clone(), LEAST_PIVOT) else {
                let whitening = correlation.whitening(1e-7);
                term_sizes = whitening.abs().tr_mul(&term_sizes.sup(&correlation.norms));
                columns = linalg::transform(&columns, &whitening)?;
                basis = Some(basis.map_or_else(|| whitening.clone(), |basis| basis * &whitening));
                continue;
            };
            let decrement = gradient.dot(&direction);
            (direction, decrement)
        };
        if direction.iter().any(|&entry| entry != 0.0) {
            linalg::combine(&columns, direction.as_slice(), &mut projections);
            simd::update(&mut projections, [&factors], inline!(|slope, [factor]| slope * factor));
            let Some(line) = ScalarEl::new(projections.as_slice().into()) else { break };
            let best = line.solve(0.0, false);
            let step = best.multiplier();
            simd::update(
                &mut factors,
                [&projections],
                inline!(move |factor, [slope]| factor / (1.0 + step * slope)),
            );
            ratio += best.ratio;
            let extent = Extent::of(&factors);
            if ratio.is_infinite() || (extent.max <= 1.0 && extent.min < 0.5) {
                return Ok(None);
            }
            multiplier += match &basis {
                Some(basis) => basis * direction * step,
                None => direction * step,
            };
        }
        if decrement > 1e-9 * ratio.min(1.0) + 1e-16 {
            continue;
        }
        let total = Extent::of(&factors).sum;
        simd::map(&mut factors, inline!(move |factor| factor / total));
        return Ok(Some((Maximum { ratio, weights: factors }, multiplier)));
    }
    refuse(Status::NotConverged, "the joint empirical likelihood did not converge")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four copies of each corner of a triangle, where the ratio is that of a trinomial.
    fn triangle_ratio(x: f64, y: f64) -> f64 {
        let (xs, ys) = ([0.0, 1.0, 0.0].repeat(4), [0.0, 0.0, 1.0].repeat(4));
        VectorEl::new(&[&xs, &ys]).unwrap().solve(&[x, y], false).unwrap().ratio
    }

    #[test]
    fn a_triangle_gives_the_trinomial_ratio() {
        for (x, y) in [(0.3, 0.4), (1e-9, 0.5), (0.25, 0.75 - 2f64.powi(-20))] {
            let exact = -8.0 * (27.0 * x * y * (1.0 - x - y)).ln();
            assert!((triangle_ratio(x, y) / exact - 1.0).abs() < 1e-9, "{x} {y}");
        }
    }

    #[test]
    fn faces_and_beyond_are_outside() {
        for (x, y) in [(0.0, 0.5), (0.5, 0.5), (0.25, 0.75), (0.6, 0.6), (0.9, 0.2)] {
            assert!(triangle_ratio(x, y).is_infinite(), "{x} {y}");
        }
    }
}
