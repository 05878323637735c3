//! A few leading eigenpairs of a large matrix, in a fraction of the time that all of them take.

use super::spectrum::Spectrum;
use crate::kernels::error::Result;
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, add_scaled, dot, mat_vec, normalize};
use crate::kernels::numeric::parallel::{self, stoppable};

/// The relative gap that must follow the last pair, and the least ratio of its value to the first.
const CLEAR: f64 = 1e-6;
/// A smaller matrix is as quickly decomposed in full.
const SMALLEST: usize = 128;

/// At least the first `count` pairs. If no more are given, the next eigenvalue is clearly smaller.
pub fn leading(matrix: Matrix, count: usize) -> Result<Spectrum> {
    match iterate(&matrix, count)? {
        Some(found) if is_complete(&matrix, &found) => Ok(found),
        _ => Spectrum::of(matrix),
    }
}

/// Lanczos's method with full reorthogonalization, for as long as it is the cheaper way.
fn iterate(matrix: &Matrix, count: usize) -> Result<Option<Spectrum>> {
    let (size, mut next_trial) = (matrix.nrows(), 16 + 4 * count);
    if size < SMALLEST {
        return Ok(None);
    }
    // Any start will do that has no pattern in common with the data.
    let mut next: Vec<f64> = (1..=size).map(|i| ((i * i) as f64).sin()).collect();
    let (mut basis, mut diagonal, mut beside) = (Vec::new(), Vec::new(), Vec::new());
    while 3 * next_trial <= 2 * size {
        parallel::check()?;
        normalize(&mut next);
        basis.extend_from_slice(&next);
        let latest = &basis[basis.len() - size..];
        mat_vec(matrix.as_slice(), size, latest, &mut next);
        diagonal.push(dot(latest, &next));
        for vector in basis.chunks(size).rev().take(2).chain(basis.chunks(size)) {
            let share = dot(vector, &next);
            add_scaled(&mut next, -share, vector);
        }
        let (steps, length) = (diagonal.len(), dot(&next, &next).sqrt());
        if length <= 1e-12 * diagonal[0] {
            break;
        }
        beside.push(length);
        if steps < next_trial {
            continue;
        }
        next_trial += next_trial / 2;
        let entry = |i: usize, j: usize| match i.abs_diff(j) {
            0 => diagonal[i],
            1 => beside[i.min(j)],
            _ => 0.0,
        };
        let Spectrum { mut values, vectors: mixtures } =
            Spectrum::of(linalg::from_fn(steps, steps, entry))?;
        values.truncate(count);
        let has_settled =
            |mixture: &[f64]| length * mixture[steps - 1].abs() <= 8.0 * f64::EPSILON * values[0];
        if mixtures.chunks(steps).take(count).all(has_settled) {
            let mut vectors = vec![0.0; count * size];
            let pairs = mixtures.chunks(steps).zip(vectors.chunks_mut(size));
            pairs.for_each(|(mixture, vector)| mat_vec(&basis, size, mixture, vector));
            return Ok(Some(Spectrum { values, vectors }));
        }
    }
    Ok(None)
}

/// The iteration sees a repeated eigenvalue only once. A Cholesky factorization proves that, with
/// these pairs taken out, no eigenvalue is left as large as their last.
fn is_complete(matrix: &Matrix, found: &Spectrum) -> bool {
    let (size, last) = (matrix.nrows(), found.values[found.values.len() - 1]);
    if last <= CLEAR * found.values[0] {
        return false;
    }
    let mut slack = -linalg::copy(matrix);
    for (j, column) in slack.as_mut_slice().chunks_mut(size).enumerate() {
        column[j] += (1.0 - CLEAR) * last;
        for (vector, value) in found.vectors.chunks(size).zip(&found.values) {
            add_scaled(column, value * vector[j], vector);
        }
    }
    stoppable(size.pow(3) / 16, move || slack.cholesky().is_some())
}
