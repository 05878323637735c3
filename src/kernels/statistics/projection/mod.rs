//! Methods that project the columns of X on a few directions.

mod align;
mod lanczos;
mod model;
mod moments;
mod pca;
mod pls;
mod scaled_data;
mod spectrum;

pub use model::Projection;
pub use pca::Pca;
pub use pls::Pls;
