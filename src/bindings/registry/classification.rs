//! Metrics of a confusion matrix, and the calibration curve.

use std::sync::Arc;

use super::{Fields, FoundFormula};
use crate::kernels::statistics::classification::{CalibrationCurve, Confusion, Predictions};

pub fn formula(name: &str, fields: &Fields) -> FoundFormula {
    Ok(Some(match name {
        "Confusion" => Arc::new(Confusion {
            metric: fields.choice("metric")?,
            average: fields.choice("average")?,
            beta: fields.get("beta")?,
            classes: fields.list("levels")?[0],
            predictions: Predictions {
                ranks: fields.get("ranks")?,
                positive: fields.get("positive")?,
                outputs: fields.get("outputs")?,
            },
        }),
        "CalibrationCurve" => Arc::new(CalibrationCurve(fields.get("bins")?)),
        _ => return Ok(None),
    }))
}
