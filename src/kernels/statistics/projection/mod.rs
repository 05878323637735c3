//! Methods that project the columns of X on a few directions.

mod align;
mod frame;
mod lanczos;
mod model;
mod moments;
mod pca;
mod pls;
mod spectrum;

pub use model::Projection;
pub use pca::Pca;
pub use pls::Pls;
