//! Diagnostic accuracy. A higher score points to disease.

mod auc;
mod logistic;
mod pooled;
mod roc;
mod verification;
mod vus;

pub use auc::Auc;
pub use roc::{PartialAuc, Roc};
pub use verification::SensitivitySpecificity;
pub use vus::Vus;
