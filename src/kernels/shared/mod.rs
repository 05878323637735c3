//! What several families of statistics stand on.

pub mod change;
pub mod counts;
pub mod cross_table;
pub mod floors;
pub mod grid;
pub mod l_statistic;
pub mod l_statistic_fit;
pub mod means;
pub mod relative;
pub mod smooth_step;
pub mod smoothing;
pub mod tape;
pub mod weighted_sums;
