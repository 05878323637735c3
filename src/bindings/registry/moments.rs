//! Means, central moments, covariance and correlation.

use super::{Fields, Found};
use crate::kernels::shared::power_sums::OfPowerSums;
use crate::kernels::statistics::moments::{
    Covariance, Kurtosis, Means, Pearson, Skewness, Std, Variance,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Mean" | "MeanDifference" => Box::new(Means),
        "Variance" => Box::new(OfPowerSums(Variance { ddof: fields.get("ddof")? })),
        "Std" => Box::new(OfPowerSums(Std(Variance { ddof: fields.get("ddof")? }))),
        "Skewness" => Box::new(OfPowerSums(Skewness)),
        "Kurtosis" => Box::new(OfPowerSums(Kurtosis)),
        "Covariance" => Box::new(OfPowerSums(Covariance { ddof: fields.get("ddof")? })),
        "Pearson" => Box::new(OfPowerSums(Pearson)),
        _ => return Ok(None),
    }))
}
