//! Autocorrelations and autoregression coefficients.

use super::{Fields, Found};
use crate::kernels::statistics::time_series::Lagged;

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Autocorrelation" => Box::new(Lagged::Autocorrelation { lags: fields.list("lag")? }),
        "Autoregression" => Box::new(Lagged::Autoregression { order: fields.get("order")? }),
        _ => return Ok(None),
    }))
}
