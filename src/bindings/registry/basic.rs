//! Moments, covariances and time series.

use super::{Fields, Found};
use crate::kernels::statistics::moments;
use crate::kernels::statistics::time_series::Lagged;

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Mean" | "MeanDifference" => Box::new(moments::Means),
        "Variance" => Box::new(moments::Variance { ddof: fields.get("ddof")? }),
        "Std" => Box::new(moments::Std(moments::Variance { ddof: fields.get("ddof")? })),
        "Skewness" => Box::new(moments::Skewness),
        "Kurtosis" => Box::new(moments::Kurtosis),
        "Covariance" => Box::new(moments::Covariance { ddof: fields.get("ddof")? }),
        "Pearson" => Box::new(moments::Pearson),

        "Autocorrelation" => Box::new(Lagged::Autocorrelation { lags: fields.list("lag")? }),
        "Autoregression" => Box::new(Lagged::Autoregression { order: fields.get("order")? }),
        _ => return Ok(None),
    }))
}
