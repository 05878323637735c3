//! Risk measures of losses.

use numpy::PyReadonlyArray1;
use pyo3::PyResult;

use super::{Fields, Found};
use crate::kernels::statistics::risk::{self, Distortion, DistortionRisk, ExpectedShortfall};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    let distortion = match name {
        "ProportionalHazardsTransform" => Distortion::ProportionalHazards { r: fields.get("r")? },
        "RightTailDeviation" => Distortion::RightTail { r: fields.get("r")? },
        "WangTransform" => Distortion::Wang { shift: fields.get("shift")? },
        "DistortionRisk" => user_distortion(fields)?,
        "ExpectedShortfall" => {
            let shortfall =
                ExpectedShortfall::new(fields.get("level")?, fields.get("_holds_quantile")?);
            return Ok(Some(risk::measure(shortfall, fields.get("relative")?)));
        }
        _ => return Ok(None),
    };
    Ok(Some(risk::measure(DistortionRisk::new(distortion), fields.get("relative")?)))
}

fn user_distortion(fields: &Fields) -> PyResult<Distortion> {
    let tables: Vec<PyReadonlyArray1<f64>> = fields.get("tables")?;
    if tables.is_empty() {
        let function = fields.function("function")?;
        return Ok(Distortion::User { function, at_one: Default::default() });
    }
    let copy = |table: &PyReadonlyArray1<f64>| Ok(table.as_slice()?.iter().copied().collect());
    Ok(Distortion::Tabulated(tables.iter().map(copy).collect::<PyResult<_>>()?))
}
