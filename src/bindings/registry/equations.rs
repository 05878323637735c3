//! Estimating equations, maximum likelihood and censored data.

use super::{Fields, Found};
use crate::kernels::statistics::equations::{EstimatingEquations, MaximumLikelihood, Method};
use crate::kernels::statistics::survival::{Aft, Link, SurvivalProbability, TransformationModel};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "EstimatingEquations" => Box::new(EstimatingEquations {
            g: fields.function("function")?,
            start: fields.get("start")?,
            interest: fields.get("interest")?,
            method: fields.get::<Option<String>>("method")?.map(|method| match method.as_str() {
                "jackknife" => Method::Jackknife,
                "one-step" => Method::OneStep,
                _ => Method::Profile,
            }),
        }),
        "MaximumLikelihood" => Box::new(MaximumLikelihood {
            logpdf: fields.function("function")?,
            start: fields.get("start")?,
        }),
        "SurvivalProbability" => Box::new(SurvivalProbability { at: fields.list("at")? }),
        "AFT" => Box::new(Aft { smooth: fields.get("smooth")?, bandwidth: None }),
        "TransformationModel" => Box::new(TransformationModel {
            link: if fields.get::<String>("link")? == "odds" { Link::Odds } else { Link::Hazards },
        }),
        _ => return Ok(None),
    }))
}
