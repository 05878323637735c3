//! Inequality, risk, ranks and U-statistics.

mod compiled;

use std::sync::{Arc, OnceLock};

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Fields, Found};
use crate::kernels::shared::relative::Relative;
use crate::kernels::statistics::inequality::{
    GiniMeanDifference, MeanAbsoluteDeviation, ProbabilityWeightedMoments, RankedSetMean,
};
use crate::kernels::statistics::ranks::{self, Family};
use crate::kernels::statistics::risk::{self, Distortion, DistortionRisk, ExpectedShortfall};
use crate::kernels::statistics::u_statistic::{Kernel, UStatistic, Vectorized};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    let distorted = |distortion| {
        PyResult::Ok(risk::measure(DistortionRisk::new(distortion), fields.get("relative")?))
    };
    Ok(Some(match name {
        "MeanAbsoluteDeviation" => Box::new(MeanAbsoluteDeviation),
        "GiniMeanDifference" => Box::new(GiniMeanDifference::default()),
        "Gini" => {
            Box::new(Relative { numerator: Box::new(GiniMeanDifference::default()), multiple: 2.0 })
        }
        "ProbabilityWeightedMoment" => {
            Box::new(ProbabilityWeightedMoments::new(&fields.list("order")?))
        }
        "RankedSetMean" => Box::new(RankedSetMean { set_size: fields.get("set_size")? }),
        "ProportionalHazardsTransform" => {
            distorted(Distortion::ProportionalHazards { r: fields.get("r")? })?
        }
        "RightTailDeviation" => distorted(Distortion::RightTail { r: fields.get("r")? })?,
        "WangTransform" => distorted(Distortion::Wang { shift: fields.get("shift")? })?,
        "DistortionRisk" => {
            let tables: Vec<PyReadonlyArray1<f64>> = fields.get("tables")?;
            distorted(match tables.is_empty() {
                true => Distortion::User {
                    function: fields.function("function")?,
                    at_one: OnceLock::new(),
                },
                false => Distortion::Tabulated(
                    tables.iter().map(|table| table.to_vec()).collect::<Result<_, _>>()?,
                ),
            })?
        }
        "ExpectedShortfall" => {
            let shortfall =
                ExpectedShortfall::new(fields.get("level")?, fields.get("_holds_quantile")?);
            risk::measure(shortfall, fields.get("relative")?)
        }
        "Kendall" => Box::new(ranks::Kendall),
        "Spearman" => Box::new(ranks::Spearman),
        "Copula" => Box::new(ranks::Copula {
            points: fields.get("_points")?,
            bandwidth: fields.get("bandwidth")?,
        }),
        "TailCopula" => Box::new(ranks::TailCopula {
            points: fields.get("_points")?,
            k: fields.get("k")?,
            bandwidth: fields.get("bandwidth")?,
            upper: fields.get::<String>("tail")? == "upper",
        }),
        "CopulaParameter" => {
            Box::new(ranks::CopulaParameter(match fields.get::<String>("family")?.as_str() {
                "gaussian" => Family::Gaussian,
                "clayton" => Family::Clayton,
                "gumbel" => Family::Gumbel,
                _ => Family::Frank,
            }))
        }
        "UStatistic" => {
            let kernel: Arc<dyn Kernel> = match fields.get::<Option<Bound<PyAny>>>("compiled")? {
                Some(compiled) => Arc::new(compiled::Compiled::new(&compiled)?),
                None => Arc::new(Vectorized(fields.function("function")?)),
            };
            let (degrees, components) = (fields.get("degrees")?, fields.get("components")?);
            Box::new(UStatistic { kernel, degrees, components })
        }
        _ => return Ok(None),
    }))
}
