//! Means, central moments, covariance and correlation.

use super::{Fields, Found};
use crate::kernels::shared::weighted_sums::OfSums;
use crate::kernels::statistics::moments::{
    Covariance, Kurtosis, Means, Pearson, Skewness, Std, Variance,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Mean" | "MeanDifference" => Box::new(Means),
        "Variance" => Box::new(OfSums(Variance { ddof: fields.get("ddof")? })),
        "Std" => Box::new(OfSums(Std(Variance { ddof: fields.get("ddof")? }))),
        "Skewness" => Box::new(OfSums(Skewness)),
        "Kurtosis" => Box::new(OfSums(Kurtosis)),
        "Covariance" => Box::new(OfSums(Covariance { ddof: fields.get("ddof")? })),
        "Pearson" => Box::new(OfSums(Pearson)),
        _ => return Ok(None),
    }))
}
