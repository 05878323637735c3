//! Means, central moments, covariance and correlation.

use super::{Fields, Found};
use crate::kernels::statistics::moments::{
    Covariance, Kurtosis, Means, Pearson, Skewness, Std, Variance,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Mean" | "MeanDifference" => Box::new(Means),
        "Variance" => Box::new(Variance { ddof: fields.get("ddof")? }),
        "Std" => Box::new(Std(Variance { ddof: fields.get("ddof")? })),
        "Skewness" => Box::new(Skewness),
        "Kurtosis" => Box::new(Kurtosis),
        "Covariance" => Box::new(Covariance { ddof: fields.get("ddof")? }),
        "Pearson" => Box::new(Pearson),
        _ => return Ok(None),
    }))
}
