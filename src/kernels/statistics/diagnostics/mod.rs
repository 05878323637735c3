//! Diagnostic accuracy. A higher score points to disease.

mod auc;
mod average_precision;
mod block_rows;
mod logistic;
mod pooled;
mod precision_curve;
mod precision_deletions;
mod ranked;
mod ranking;
mod roc;
mod verification;
mod vus;

pub use auc::Auc;
pub use ranking::{Metric, Ranking};
pub use roc::{PartialAuc, Roc};
pub use verification::SensitivitySpecificity;
pub use vus::Vus;
