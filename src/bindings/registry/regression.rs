//! Least squares, and functions of one regression.

use super::{Fields, Found};
use crate::kernels::statistics::regression::{
    Coefficients, ErrorVariance, ImputedMean, Regression, VaryingCoefficientErrorVariance,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    let intercept = || fields.get("intercept");
    Ok(Some(match name {
        "OLS" => Box::new(Regression::<Coefficients>::new(intercept()?)),
        "ErrorVariance" => Box::new(Regression::<ErrorVariance>::new(intercept()?)),
        "ImputedMean" => Box::new(Regression::<ImputedMean>::new(intercept()?)),
        "VaryingCoefficientErrorVariance" => Box::new(VaryingCoefficientErrorVariance {
            measurement_cov: fields.get("measurement_cov")?,
            pieces: fields.get("pieces")?,
            intercept: intercept()?,
        }),
        _ => return Ok(None),
    }))
}
