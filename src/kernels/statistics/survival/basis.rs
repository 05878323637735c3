//! Predictors made uncorrelated and of unit variance, so that no solver sees their units.

use crate::kernels::error::{Result, Status, refuse, too_large};
use crate::kernels::numeric::Summary;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};

pub struct Basis {
    /// Turns the coefficients of the new columns into those of the given ones.
    pub restoring: Matrix,
    /// Turns the coefficients of the given columns into those of the new ones.
    pub whitening: Matrix,
}

impl Basis {
    /// Also gives the new columns. `among` says in a refusal which rows these are.
    pub fn new(mut x: Matrix, among: &str) -> Result<(Self, Matrix)> {
        let mut scales = Vector::zeros(x.ncols());
        for (index, values) in linalg::columns_mut(&mut x).enumerate() {
            let Some(summary) = Summary::of((&*values).into()).filter(|s| s.min < s.max) else {
                let message = format!("column {index} of `X` is constant{among}");
                return refuse(Status::Collinear, message);
            };
            values.iter_mut().for_each(|value| *value = summary.standardize(*value));
            scales[index] = summary.scale;
        }
        let (mixing, is_independent) = linalg::whitening(&x, None)?;
        let mixing = mixing * (x.nrows() as f64).sqrt();
        let ((unmixing, true), true) = (linalg::pseudo_inverse(&mixing), is_independent) else {
            return refuse(Status::Collinear, format!("the columns of `X` are collinear{among}"));
        };
        let restoring = Matrix::from_diagonal(&scales) * &mixing;
        if !restoring.iter().all(|entry| entry.is_finite()) {
            return too_large();
        }
        let whitening = linalg::scale_columns(unmixing, scales.iter().map(|scale| 1.0 / scale));
        Ok((Self { restoring, whitening }, linalg::product(&x, &mixing)))
    }
}
