//! Diagnostic accuracy.

use super::{Fields, Found};
use crate::kernels::statistics::diagnostics::{Auc, PartialAuc, Roc, SensitivitySpecificity, Vus};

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
        "VUS" => Box::new(Vus),
        "SensitivitySpecificity" => Box::new(SensitivitySpecificity {
            cutoff: fields.get("cutoff")?,
            known_probability: fields.get("known_probability")?,
            method: fields.choice("method")?,
        }),
        _ => return Ok(None),
    }))
}
