//! The share of events in one sample, and comparisons of two such shares.

use std::sync::Arc;

use super::{Fields, FoundFormula};
use crate::kernels::statistics::proportions::{Proportion, TwoArms};

pub fn formula(name: &str, _: &Fields) -> FoundFormula {
    Ok(Some(match name {
        "Proportion" => Arc::new(Proportion),
        "RiskDifference" => Arc::new(TwoArms::RiskDifference),
        "RiskRatio" => Arc::new(TwoArms::RiskRatio),
        "OddsRatio" => Arc::new(TwoArms::OddsRatio),
        _ => return Ok(None),
    }))
}
