//! Diagnostic accuracy.

use super::{Fields, Found};
use crate::kernels::numeric::Vec;
use crate::kernels::statistics::diagnostics::{
    Auc, Metric, PartialAuc, Ranking, Roc, SensitivitySpecificity, Vus,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "AUC" => Box::new(Auc),
        "ROC" => {
            let bandwidth = fields.get("bandwidth")?;
            let points = fields.list("fpr")?.into_iter().map(|fpr| (fpr, bandwidth)).collect();
            Box::new(Roc { points, scale: fields.choice("scale")? })
        }
        "PartialAUC" => {
            let (low, high) = fields.get("fpr")?;
            Box::new(PartialAuc { low, high, normalize: fields.get("normalize")? })
        }
        "RocAuc" | "AveragePrecision" => {
            let is_averaged = fields.get::<Option<String>>("average")?.is_some();
            Box::new(Ranking {
                metric: if name == "RocAuc" { Metric::RocAuc } else { Metric::AveragePrecision },
                average: is_averaged.then(|| fields.choice("average")).transpose()?,
                classes: fields.get::<Vec<String>>("_class_names")?.into_std().into(),
            })
        }
        "VUS" => Box::new(Vus),
        "SensitivitySpecificity" => Box::new(SensitivitySpecificity {
            cutoff: fields.get("cutoff")?,
            known_probability: fields.get("known_probability")?,
            method: fields.choice("method")?,
        }),
        _ => return Ok(None),
    }))
}
