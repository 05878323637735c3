//! Partial least squares from cross-products, by the recursion of Dayal and MacGregor.

use super::model::{Method, refuse_exhausted};
use super::moments::Moments;
use super::spectrum::Spectrum;
use crate::kernels::error::Result;
use crate::kernels::numeric::linalg::{self, add_scaled, dot, mat_vec, multiply, normalize};
use crate::kernels::numeric::{Vec, parallel};

/// A cross-product this small beside the lengths of its columns is a rounding error.
const EXHAUSTED: f64 = 32.0 * f64::EPSILON;
/// The fall in the cross-products, over one component, that suggests that it was the last.
const SUDDEN: f64 = 1e-5;
const UNDERFLOW: f64 = f64::MIN_POSITIVE / f64::EPSILON;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum PlsOutput {
    Coefficients,
    Weights,
    Loadings,
}

#[derive(Clone, Copy)]
pub struct Pls {
    pub components: usize,
    pub output: PlsOutput,
}

/// Each holds a vector for each component, one after another.
pub struct Components {
    weights: Vec<f64>,
    /// The scores are X times these.
    rotations: Vec<f64>,
    loadings: Vec<f64>,
    response_loadings: Vec<f64>,
}

impl Method for Pls {
    type Fit = Components;

    fn components(&self) -> usize {
        self.components
    }

    fn gives_directions(&self) -> bool {
        self.output != PlsOutput::Coefficients
    }

    fn cost(&self, dimension: usize) -> usize {
        self.components * (300 + dimension * dimension / 8)
    }

    fn fit(&self, moments: &Moments) -> Result<Components> {
        let (d, count) = (moments.scaled.dimension, self.components);
        let [mut weights, mut rotations, mut loadings] = [(); 3].map(|()| vec![0.0; d * count]);
        let mut response_loadings = Vec::with_capacity(count * moments.scaled.responses());
        let (mut cross, lengths) = (moments.cross.clone(), moments.lengths());
        let rounding = EXHAUSTED * moments.response_length();
        let mut before = f64::INFINITY;
        for component in 0..count {
            parallel::check()?;
            let is_spent = |c: &[f64]| c.iter().zip(&lengths).all(|(c, l)| c.abs() <= rounding * l);
            // Cross-products that shrink gradually stay accurate, but a sudden drop leaves only
            // rounding error.
            let squares = dot(&cross, &cross);
            let is_sudden = squares <= SUDDEN * SUDDEN * std::mem::replace(&mut before, squares);
            if squares < UNDERFLOW || (is_sudden && cross.chunks(d).all(is_spent)) {
                return refuse_exhausted(component);
            }
            let [
                (earlier_weights, weight),
                (earlier_rotations, rotation),
                (earlier_loadings, loading),
            ] = [&mut weights, &mut rotations, &mut loadings]
                .map(|all| all[..(component + 1) * d].split_at_mut(component * d));
            leading_direction(&cross, weight)?;
            rotation.copy_from_slice(weight);
            for (loading, earlier) in earlier_loadings.chunks(d).zip(earlier_rotations.chunks(d)) {
                add_scaled(rotation, -dot(loading, rotation), earlier);
            }
            moments.apply(rotation, loading);
            let score_squares = dot(rotation, loading);
            let size: f64 = rotation.iter().zip(&lengths).map(|(r, l)| (r * l) * (r * l)).sum();
            if score_squares <= 16.0 * EXHAUSTED * size {
                return refuse_exhausted(component);
            }
            for cross in cross.chunks_mut(d) {
                let response_loading = dot(cross, rotation) / score_squares;
                add_scaled(cross, -response_loading, loading);
                response_loadings.push(response_loading);
                // The rest should be orthogonal to the weights. Enforce that, or rounding error
                // soon dominates.
                for weight in earlier_weights.chunks(d).chain([&*weight]) {
                    add_scaled(cross, -dot(cross, weight), weight);
                }
            }
            loading.iter_mut().for_each(|value| *value /= score_squares);
        }
        Ok(Components { weights, rotations, loadings, response_loadings })
    }

    fn axes<'f>(&self, fit: &'f Components) -> &'f [f64] {
        &fit.weights
    }

    fn write(&self, fit: &Components, moments: &Moments, out: &mut [f64]) {
        let (scaled, d) = (moments.scaled, moments.scaled.dimension);

        if self.gives_directions() {
            let vectors =
                if self.output == PlsOutput::Weights { &fit.weights } else { &fit.loadings };
            return scaled.expand(vectors, out);
        }
        let mut slopes = vec![0.0; d];
        for (response, out) in out.chunks_mut(scaled.width).enumerate() {
            let shares = fit.response_loadings[response..].iter().step_by(scaled.responses());
            mat_vec(&fit.rotations, d, &shares.copied().collect::<Vec<_>>(), &mut slopes);
            multiply(&mut slopes, &moments.factors);
            scaled.expand(&slopes, out);
            out.iter_mut()
                .zip(&scaled.x_scales)
                .for_each(|(out, scale)| *out *= scale / scaled.y_scale);
        }
    }

    fn add_errors(&self, fit: &Components, moments: &Moments, rows: &[usize], press: &mut [f64]) {
        let scaled = moments.scaled;
        for &row in rows {
            let mut values = moments.locate(row);
            let (x, errors) = values.split_at_mut(scaled.dimension);
            let squared = |errors: &[f64]| dot(errors, errors) / scaled.y_scale / scaled.y_scale;
            press[0] += squared(errors);
            let components =
                fit.rotations.chunks(x.len()).zip(fit.response_loadings.chunks(errors.len()));
            for ((rotation, loadings), press) in components.zip(&mut press[1..]) {
                add_scaled(errors, -dot(x, rotation), loadings);
                *press += squared(errors);
            }
        }
    }

    fn sizes(&self, moments: &Moments, estimate: &[f64]) -> Vec<f64> {
        if self.gives_directions() {
            return vec![1.0; estimate.len()];
        }
        let (scaled, lengths) = (moments.scaled, moments.lengths());
        let slope = moments.response_length() / dot(&lengths, &lengths).sqrt();
        let size = |j: usize| {
            slope * moments.factors.get(j).unwrap_or(&1.0) * (scaled.x_scales[j] / scaled.y_scale)
        };
        (0..estimate.len()).map(|entry| size(entry % scaled.width)).collect()
    }
}

/// The leading left singular vector of a matrix with as many rows as `out`.
fn leading_direction(matrix: &[f64], out: &mut [f64]) -> Result<()> {
    let (rows, columns) = (out.len(), matrix.len() / out.len());
    if columns == 1 {
        out.copy_from_slice(matrix);
    } else if columns <= rows {
        mat_vec(
            matrix,
            rows,
            &Spectrum::of(linalg::cross_of(matrix, matrix, rows))?.vectors[..columns],
            out,
        );
    } else {
        let turned = linalg::from_fn(columns, rows, |j, row| matrix[j * rows + row]);
        out.copy_from_slice(&Spectrum::of(linalg::cross(&turned, &turned))?.vectors[..rows]);
    }
    normalize(out);
    Ok(())
}
