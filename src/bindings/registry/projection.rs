//! Principal components and partial least squares.

use super::{Fields, Found};
use crate::kernels::statistics::projection::{Pca, Pls, Projection};

pub fn kernel(name: &str, fields: &Fields) -> Found {
    if !matches!(name, "PCA" | "PLS") {
        return Ok(None);
    }
    let (components, scale) = (fields.get("n_components")?, fields.get("scale")?);
    let alignment = fields.choice("align")?;
    Ok(Some(if name == "PCA" {
        let pca = Pca { components, output: fields.choice("output")?, alignment };
        Box::new(Projection::new(pca, scale, alignment))
    } else {
        let pls = Pls { components, output: fields.choice("output")? };
        Box::new(Projection::new(pls, scale, alignment))
    }))
}
