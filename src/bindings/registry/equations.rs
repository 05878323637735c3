//! Estimating equations and maximum likelihood.

use super::{Fields, Found};
use crate::kernels::statistics::equations::{EstimatingEquations, MaximumLikelihood};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "EstimatingEquations" => {
            let has_method = fields.get::<Option<String>>("method")?.is_some();
            Box::new(EstimatingEquations {
                g: fields.function("function")?,
                start: fields.get("start")?,
                interest: fields.get("interest")?,
                method: has_method.then(|| fields.choice("method")).transpose()?,
            })
        }
        "MaximumLikelihood" => Box::new(MaximumLikelihood {
            logpdf: fields.function("function")?,
            start: fields.get("start")?,
        }),
        _ => return Ok(None),
    }))
}
