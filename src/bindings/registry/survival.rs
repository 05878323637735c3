//! Right-censored data.

use super::{Fields, Found};
use crate::kernels::statistics::survival::{Aft, SurvivalProbability, TransformationModel};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "SurvivalProbability" => Box::new(SurvivalProbability { at: fields.list("at")? }),
        "AFT" => Box::new(Aft { smooth: fields.get("smooth")?, bandwidth: None }),
        "TransformationModel" => Box::new(TransformationModel { link: fields.choice("link")? }),
        _ => return Ok(None),
    }))
}
