//! What several families of statistics stand on.

pub mod change;
pub mod grid;
pub mod l_statistic;
pub mod means;
pub mod order_sums;
pub mod power_sums;
pub mod relative;
pub mod smooth_step;
pub mod smoothing;
