//! Quantiles and diagnostic accuracy.

use super::{Fields, Found};
use crate::kernels::shared::smooth_step::Scale;
use crate::kernels::shared::smoothing::Kernel;
use crate::kernels::statistics::diagnostics::{
    Auc, Method, PartialAuc, Roc, SensitivitySpecificity, Vus,
};
use crate::kernels::statistics::quantiles::{Contrast, Quantile, SmoothCdf, SmoothQuantiles};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    let smooth = |contrast| -> pyo3::PyResult<_> {
        Ok(Box::new(SmoothQuantiles::new(&fields.list("q")?, fields.get("bandwidth")?, contrast)))
    };
    Ok(Some(match name {
        "SmoothCDF" => Box::new(SmoothCdf {
            at: fields.list("at")?,
            bandwidth: fields.get("bandwidth")?,
            kernel: match fields.get::<String>("kernel")?.as_str() {
                "epanechnikov" => Kernel::Epanechnikov,
                "triweight" => Kernel::Triweight,
                "gaussian" => Kernel::Gaussian,
                _ => Kernel::Biweight,
            },
        }),
        "Quantile" | "Median" => {
            Box::new(Quantile { qs: fields.list("q")?, bandwidth: fields.get("bandwidth")? })
        }
        "SmoothQuantile" => smooth(Contrast::None)?,
        "QuantileRange" | "IQR" => smooth(Contrast::Range)?,
        "QuantileDifference" => smooth(Contrast::Samples)?,
        "AUC" => Box::new(Auc),
        "ROC" => {
            let bandwidth = fields.get("bandwidth")?;
            Box::new(Roc {
                points: fields.list("fpr")?.into_iter().map(|fpr| (fpr, bandwidth)).collect(),
                scale: if fields.get::<String>("scale")? == "linear" {
                    Scale::Linear
                } else {
                    Scale::Logit
                },
            })
        }
        "PartialAUC" => {
            let (low, high) = fields.get("fpr")?;
            Box::new(PartialAuc { low, high, normalize: fields.get("normalize")? })
        }
        "VUS" => Box::new(Vus),
        "SensitivitySpecificity" => Box::new(SensitivitySpecificity {
            cutoff: fields.get("cutoff")?,
            known_probability: fields.get("known_probability")?,
            method: match fields.get::<String>("method")?.as_str() {
                "ipw" => Method::InverseProbability,
                "msi" => Method::MeanScore,
                "fi" => Method::FullImputation,
                _ => Method::DoublyRobust,
            },
        }),
        _ => return Ok(None),
    }))
}
