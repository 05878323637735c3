//! Regressions and projections.

use pyo3::PyResult;

use super::{Fields, Found};
use crate::kernels::statistic::Statistic;
use crate::kernels::statistics::projection::{
    Alignment, Pca, PcaOutput, Pls, PlsOutput, Projection,
};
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
        "PLS" | "PCA" => projection(name, fields)?,
        _ => return Ok(None),
    }))
}

fn projection(name: &str, fields: &Fields) -> PyResult<Box<dyn Statistic>> {
    let (components, scale) = (fields.get("n_components")?, fields.get("scale")?);
    let alignment = match fields.get::<String>("align")?.as_str() {
        "sign" => Alignment::Sign,
        _ => Alignment::Rotation,
    };
    let pca = |output| Box::new(Projection::new(Pca { components, output }, scale, alignment));
    let pls = |output| Box::new(Projection::new(Pls { components, output }, scale, alignment));
    Ok(match (name, fields.get::<String>("output")?.as_str()) {
        ("PCA", "variances") => pca(PcaOutput::Variances),
        ("PCA", _) => pca(PcaOutput::Loadings(alignment)),
        (_, "coefficients") => pls(PlsOutput::Coefficients),
        (_, "weights") => pls(PlsOutput::Weights),
        _ => pls(PlsOutput::Loadings),
    })
}
