//! Methods that project the columns of X on a few directions.

mod align;
mod frame;
mod lanczos;
mod model;
mod moments;
mod pca;
mod pls;
mod spectrum;

pub use align::Alignment;
pub use model::Projection;
pub use pca::{Pca, PcaOutput};
pub use pls::{Pls, PlsOutput};
