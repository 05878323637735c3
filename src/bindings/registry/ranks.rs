//! Rank correlations and copulas.

use super::{Fields, Found};
use crate::kernels::statistics::ranks::{Copula, CopulaParameter, KENDALL, SPEARMAN, TailCopula};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "Kendall" => Box::new(KENDALL),
        "Spearman" => Box::new(SPEARMAN),
        "Copula" => {
            Box::new(Copula { points: fields.get("_points")?, bandwidth: fields.get("bandwidth")? })
        }
        "TailCopula" => Box::new(TailCopula {
            points: fields.get("_points")?,
            k: fields.get("k")?,
            bandwidth: fields.get("bandwidth")?,
            tail: fields.choice("tail")?,
        }),
        "CopulaParameter" => {
            Box::new(CopulaParameter { family: fields.choice("family")?, is_resample: false })
        }
        _ => return Ok(None),
    }))
}
