//! Risk measures of losses.

use pyo3::PyResult;

use super::{Fields, Found};
use crate::kernels::numeric::Vec;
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
    let (function, sizes) = (fields.function("function")?, fields.get::<Vec<usize>>("sizes")?);
    if sizes.is_empty() {
        return Ok(Distortion::User { function, at_one: Default::default() });
    }
    let table = |&size| Ok(risk::tabulate(function.as_ref(), size)?.into_iter().collect());
    Ok(Distortion::Tabulated(sizes.iter().map(table).collect::<PyResult<_>>()?))
}
