//! Ratios and standardized effects.

use super::{Fields, Found};
use crate::kernels::shared::weighted_sums::OfSums;
use crate::kernels::statistics::effect_sizes::{
    CoefficientOfVariation, CohensD, MeanRatio, Ratio, SharpeRatio,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Ratio" => Box::new(OfSums(Ratio)),
        "MeanRatio" => Box::new(OfSums(MeanRatio)),
        "SharpeRatio" => Box::new(OfSums(SharpeRatio {
            risk_free: fields.get("risk_free")?,
            periods: fields.get("periods")?,
        })),
        "CoefficientOfVariation" => {
            Box::new(OfSums(CoefficientOfVariation { ddof: fields.get("ddof")? }))
        }
        "CohensD" => Box::new(OfSums(CohensD)),
        _ => return Ok(None),
    }))
}
