//! The boundary of a confidence region in two dimensions.
//!
//! The region's furthest point in a direction has the weights of the scalar problem for the points'
//! projections on it, so each boundary point is one scalar solve.

use std::f64::consts::TAU;

use nalgebra::Vector2;

use super::adjustment;
use super::scalar::ScalarEl;
use super::vector::VectorEl;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::{Vec, linalg, parallel, simd};

pub(super) fn collinear<T>() -> Result<T> {
    refuse(
        Status::Collinear,
        "the two components are collinear, so their region is a line: use `confidence_interval`",
    )
}

/// `count` points, anticlockwise, at which the ratio equals `critical`.
pub fn boundary(
    el: &VectorEl,
    critical: f64,
    adjusted: bool,
    count: usize,
) -> Result<Vec<[f64; 2]>> {
    if el.rank() < 2 {
        return collinear();
    }
    let rows = el.coordinates()[0].len();
    let summaries = el.summaries();
    let columns = el.columns(|index| summaries[index].centre);
    // Directions that are evenly spread after whitening give evenly spread points.
    let (products, _) = linalg::gram(&columns, &vec![1.0; rows])?;
    let mut whitening = linalg::Correlation::new(products).whitening(1e-9);
    if whitening[(0, 0)] * whitening[(1, 1)] < whitening[(0, 1)] * whitening[(1, 0)] {
        whitening.swap_columns(0, 1);
    }
    parallel::try_map(0..count, 500 + 5 * rows, |point| {
        let (sine, cosine) = (TAU * point as f64 / count as f64).sin_cos();
        let direction = &whitening * Vector2::new(cosine, sine);
        let mut projections = vec![0.0; rows];
        linalg::combine(&columns, direction.as_slice(), &mut projections);
        let projected =
            ScalarEl::new(projections.as_slice().into()).expect("the points hold no NaN");
        let end = projected.end(1.0, critical, adjusted);
        let mut weights = vec![0.0; rows + usize::from(adjusted)];
        let solution = projected.solve(end, adjusted);
        if solution.ratio.is_finite() {
            solution.weights(&projections, &mut weights);
        } else {
            // The critical value is so large that the region is the whole convex hull.
            let outermost = (0..rows).max_by(|&a, &b| projections[a].total_cmp(&projections[b]));
            weights[outermost.expect("there are points")] = 1.0;
        }
        let extra =
            weights.get(rows).map_or(0.0, |weight| weight * (1.0 + adjustment(rows as f64)));
        Ok(std::array::from_fn(|index| {
            let summary = summaries[index];
            let columns = [el.coordinates()[index], &weights[..rows]];
            let [shift] = simd::sums(
                columns,
                inline!(move |[value, weight]| [weight * summary.standardize(value)]),
            );
            summary.restore(shift / (1.0 - extra))
        }))
    })
}
