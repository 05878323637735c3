//! The ratio at the pseudo-values' own mean, on resamples of the pseudo-values.

use ndarray::ArrayViewMut2;

use super::replicates::Resamples;
use crate::kernels::error::Result;
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::likelihood::vector::VectorEl;
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::summary::Summary;
use crate::kernels::sampling::Uniform;

/// The values that are not NaN, centred so that the mean to test is exactly zero.
fn standardized(values: &[f64]) -> Vec<f64> {
    let standardize = |(values, summary): (std::borrow::Cow<[f64]>, Summary)| {
        values.iter().map(|&value| summary.standardize(value)).collect()
    };
    Summary::of_present(values).map(standardize).unwrap_or_default()
}

/// Fills the one row of `out` with ratios, negative where the resample's mean is below the sample's.
pub fn signed_ratios(values: &[f64], resamples: Resamples, out: ArrayViewMut2<f64>) -> Result<()> {
    let values = standardized(values);
    let uniform = Uniform::below(values.len());
    resamples.fill(out, 200 + 2 * values.len(), |drawn, mut stream, ratio| {
        uniform.gather(&mut stream, values.len(), &values, drawn);
        ratio[0] = ScalarEl::new(drawn.as_slice().into())
            .map_or(f64::NAN, |el| el.solve(0.0, false).signed_ratio());
        Ok(())
    })
}

/// Fills the one row of `out` with the ratios of all coordinates together.
pub fn joint_ratios(
    coordinates: &[&[f64]],
    resamples: Resamples,
    out: ArrayViewMut2<f64>,
) -> Result<()> {
    let coordinates: Vec<Vec<f64>> =
        coordinates.iter().map(|values| standardized(values)).collect();
    let (rows, width) = (coordinates[0].len(), coordinates.len());
    let (uniform, origin) = (Uniform::below(rows), vec![0.0; width]);
    resamples.fill(out, 5000 + rows * width * width, |drawn: &mut Vec<Vec<f64>>, stream, ratio| {
        drawn.resize(width, Vec::new());
        for (values, out) in coordinates.iter().zip(drawn.iter_mut()) {
            uniform.gather(&mut stream.clone(), rows, values, out);
        }
        let drawn: Vec<&[f64]> = drawn.iter().map(Vec::as_slice).collect();
        ratio[0] = VectorEl::new(&drawn)?.solve(&origin, false)?.ratio;
        Ok(())
    })
}
