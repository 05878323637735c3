//! Statistics of the midranks of two columns.

mod copula;
mod correlation;
mod dominance;
mod families;
mod pairs;
mod parameter;
mod sweep;

pub use copula::{Copula, TailCopula};
pub use correlation::{KENDALL, SPEARMAN};

pub use parameter::CopulaParameter;
