//! U-statistics of the user's kernel.

mod compiled;
mod unraisable;

use std::sync::Arc;

use pyo3::prelude::*;

use super::{Fields, Found};
use crate::kernels::statistics::u_statistic::{Kernel, UStatistic, Vectorized};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    if name != "UStatistic" {
        return Ok(None);
    }
    let kernel: Arc<dyn Kernel> = match fields.get::<Option<Bound<PyAny>>>("compiled")? {
        Some(compiled) => Arc::new(compiled::Compiled::new(&compiled)?),
        None => Arc::new(Vectorized(fields.function("function")?)),
    };
    let (degrees, components) = (fields.get("degrees")?, fields.get("components")?);
    Ok(Some(Box::new(UStatistic { kernel, degrees, components })))
}
