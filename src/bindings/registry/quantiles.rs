//! The smoothed CDF, quantiles and their differences.

use super::{Fields, Found};
use crate::kernels::numeric::Vec;
use crate::kernels::statistics::quantiles::{Contrast, Quantile, SmoothCdf, SmoothQuantiles};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    let smooth = |contrast| -> pyo3::PyResult<_> {
        Ok(Box::new(SmoothQuantiles::new(&fields.list("q")?, fields.get("bandwidth")?, contrast)))
    };
    Ok(Some(match name {
        "SmoothCDF" => {
            let (at, bandwidth): (Vec<f64>, Option<f64>) =
                (fields.list("at")?, fields.get("bandwidth")?);
            let bandwidths = bandwidth.map(|bandwidth| vec![bandwidth; at.len()]);
            Box::new(SmoothCdf { at, bandwidths, kernel: fields.choice("kernel")? })
        }
        "Quantile" | "Median" => {
            Box::new(Quantile { qs: fields.list("q")?, bandwidth: fields.get("bandwidth")? })
        }
        "SmoothQuantile" => smooth(Contrast::None)?,
        "QuantileRange" | "IQR" => smooth(Contrast::Range)?,
        "QuantileDifference" => smooth(Contrast::Samples)?,
        _ => return Ok(None),
    }))
}
