//! Spread, inequality and other statistics of one sorted sample.

use super::{Fields, Found};
use crate::kernels::statistics::inequality::{
    Gini, GiniMeanDifference, MeanAbsoluteDeviation, ProbabilityWeightedMoments, RankedSetMean,
};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    Ok(Some(match name {
        "MeanAbsoluteDeviation" => Box::new(MeanAbsoluteDeviation),
        "GiniMeanDifference" => Box::new(GiniMeanDifference::default()),
        "Gini" => Box::new(Gini::default()),
        "ProbabilityWeightedMoment" => {
            Box::new(ProbabilityWeightedMoments::new(&fields.list("order")?))
        }
        "RankedSetMean" => Box::new(RankedSetMean { set_size: fields.get("set_size")? }),
        _ => return Ok(None),
    }))
}
