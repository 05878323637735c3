//! Directions are determined only up to sign, or up to a rotation where components nearly tie.

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, dot, negate};
use crate::kernels::numeric::parallel::stoppable;

/// Enough for singular values down to about a millionth.
const MOST_STEPS: usize = 26;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Alignment {
    Sign,
    Rotation,
}

impl Alignment {
    /// Brings `vectors`, each of this `length`, as near to `reference` as the rule allows.
    pub fn apply(self, vectors: &mut [f64], reference: &[f64], length: usize) -> Result<()> {
        if self == Self::Sign {
            for (vector, reference) in vectors.chunks_mut(length).zip(reference.chunks(length)) {
                if dot(vector, reference) < 0.0 {
                    negate(vector);
                }
            }
            return Ok(());
        }
        let count = vectors.len() / length;
        let overlap = linalg::cross_of(vectors, reference, length);
        let Some(rotation) = stoppable(16 * count.pow(3), move || nearest_rotation(overlap)) else {
            return refuse(Status::NotConverged, "the rotation of the components did not converge");
        };
        let rotated = linalg::from_vec(length, count, Vec::from(&*vectors)) * rotation;
        vectors.copy_from_slice(rotated.as_slice());
        Ok(())
    }
}

/// U V' of the SVD, by Newton's iteration. nalgebra's SVD loses half the digits where singular
/// values nearly tie, as they do here, so it is only the fallback for nearly singular matrices.
fn nearest_rotation(matrix: Matrix) -> Option<Matrix> {
    let (mut current, size) = (matrix.clone(), matrix.nrows());
    for _ in 0..MOST_STEPS {
        let Some(inverse) = current.transpose().lu().try_inverse() else { break };
        let step = (inverse - &current) / 2.0;
        current += &step;
        if step.norm() <= 1e-9 {
            return Some(current);
        }
    }
    let svd = matrix.try_svd_unordered(true, true, 5.0 * f64::EPSILON, 100 * size)?;
    Some(svd.u? * svd.v_t?)
}

/// Whether the entry of largest magnitude is negative. Of those tied up to rounding, the first.
pub fn points_backwards(vector: &[f64]) -> bool {
    let largest = vector.iter().fold(0.0, |largest, value| value.abs().max(largest));
    vector.iter().find(|value| value.abs() >= (1.0 - 1e-12) * largest).is_some_and(|&v| v < 0.0)
}
