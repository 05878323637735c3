//! Principal components.

use super::align::Alignment;
use super::lanczos;
use super::model::{Method, refuse_exhausted};
use super::moments::Moments;
use super::spectrum::{Spectrum, TIED};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{add_scaled, dot, normalize};
use crate::kernels::numeric::parallel::stoppable;
use crate::kernels::numeric::{Vec, simd};

/// An eigenvalue, or a gap between two, that is this small beside the largest is a rounding error.
const ROUNDING: f64 = 1e-14;
/// A column that the components explain all but this share of cannot be predicted from the others.
const EXPLAINED: f64 = 1e-10;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum PcaOutput {
    Loadings,
    Variances,
}

#[derive(Clone, Copy)]
pub struct Pca {
    pub components: usize,
    pub output: PcaOutput,
    /// Decides which tied variances leave the loadings undetermined.
    pub alignment: Alignment,
}

impl Pca {
    fn decompose(&self, moments: &Moments) -> Result<Spectrum> {
        let Some(root) = moments.wide_root() else {
            return lanczos::leading(moments.products()?, self.components);
        };
        let (rows, d) = root.shape();
        let multiply = move || (&root * root.transpose(), root);
        let (products, root) = stoppable(rows * rows * d / 16, multiply);
        let Spectrum { values, vectors: scores } = lanczos::leading(products, self.components)?;
        let mut vectors = Vec::with_capacity(self.components * d);
        for scores in scores.chunks(rows).take(self.components) {
            vectors.extend(root.as_slice().chunks(rows).map(|column| dot(column, scores)));
        }
        vectors.chunks_mut(d).for_each(normalize);
        Ok(Spectrum { values, vectors })
    }

    fn check(&self, values: &[f64]) -> Result<()> {
        let rounding = ROUNDING * values[0];
        if let Some(found) = values[..self.components].iter().position(|&value| value <= rounding) {
            return refuse_exhausted(found);
        }
        let first = match (self.output, self.alignment) {
            (PcaOutput::Variances, _) => return Ok(()),
            (PcaOutput::Loadings, Alignment::Sign) => 0,
            (PcaOutput::Loadings, Alignment::Rotation) => self.components - 1,
        };
        let is_tied = |&a: &usize| {
            values.get(a + 1).is_some_and(|next| values[a] - next <= rounding.max(TIED * values[a]))
        };
        let Some(tie) = (first..self.components).find(is_tied) else { return Ok(()) };
        let (a, b) = (tie + 1, tie + 2);
        let message = format!(
            "components {a} and {b} have equal variances, so their loadings are not determined"
        );
        refuse(Status::Tied, message)
    }
}

impl Method for Pca {
    type Fit = Spectrum;

    fn components(&self) -> usize {
        self.components
    }

    fn gives_directions(&self) -> bool {
        self.output != PcaOutput::Variances
    }

    fn cost(&self, dimension: usize) -> usize {
        1000 + dimension * dimension * self.components
    }

    fn fit(&self, moments: &Moments) -> Result<Spectrum> {
        let spectrum = self.decompose(moments)?;
        self.check(&spectrum.values).map(|()| spectrum)
    }

    fn first_fit(&self, moments: &Moments) -> Result<Spectrum> {
        if moments.scaled.standardizes {
            return self.fit(moments);
        }
        let spectrum = Spectrum::of(moments.products()?)?;
        self.check(&spectrum.values).map(|()| spectrum)
    }

    fn fit_without(&self, full: &Spectrum, moments: &Moments, row: usize) -> Option<Spectrum> {
        if moments.scaled.standardizes {
            return None;
        }
        let share = (moments.count / (moments.count + 1.0)).sqrt();
        let deleted: Vec<f64> = moments.locate(row).iter().map(|value| share * value).collect();
        full.downdated(&deleted, self.components).filter(|rest| self.check(&rest.values).is_ok())
    }

    fn axes<'f>(&self, fit: &'f Spectrum) -> &'f [f64] {
        &fit.vectors
    }

    fn write(&self, fit: &Spectrum, moments: &Moments, out: &mut [f64]) {
        let scaled = moments.scaled;
        if self.gives_directions() {
            return scaled.expand(&fit.vectors, out);
        }
        for (out, value) in out.iter_mut().zip(&fit.values) {
            *out = unscaled(value / (moments.count - 1.0), moments);
        }
    }

    /// Each entry is predicted from the row's other entries.
    fn add_errors(&self, fit: &Spectrum, moments: &Moments, rows: &[usize], press: &mut [f64]) {
        let (scaled, width) = (moments.scaled, moments.scaled.width);
        let mut loadings = vec![0.0; width * self.components];
        scaled.expand(&fit.vectors, &mut loadings);
        let (mut errors, mut slack) = (vec![0.0; width], vec![0.0; width]);
        for &row in rows {
            scaled.expand(&moments.locate(row), &mut errors);
            slack.fill(1.0);
            press[0] += unscaled(dot(&errors, &errors), moments);
            for (loading, press) in loadings.chunks(width).zip(&mut press[1..]) {
                let score = dot(&errors, loading);
                add_scaled(&mut errors, -score, loading);
                slack.iter_mut().zip(loading).for_each(|(slack, entry)| *slack -= entry * entry);
                let [sum] = simd::sums(
                    [&errors, &slack],
                    inline!(|[error, slack]| {
                        [if slack > EXPLAINED { (error / slack).powi(2) } else { f64::INFINITY }]
                    }),
                );
                *press += unscaled(sum, moments);
            }
        }
    }

    fn sizes(&self, _moments: &Moments, estimate: &[f64]) -> Vec<f64> {
        if self.gives_directions() { vec![1.0; estimate.len()] } else { Vec::from(estimate) }
    }
}

/// A squared length in the units of X, unless it is standardized.
fn unscaled(square: f64, moments: &Moments) -> f64 {
    let scale = if moments.scaled.standardizes { 1.0 } else { moments.scaled.x_scales[0] };
    square / scale / scale
}
