//! Spread, inequality and other statistics of one sorted sample.

mod absolute_deviation;
mod mean_difference;
mod moments;
mod order_sums;
mod ranked_sets;
mod relative;

pub use absolute_deviation::MeanAbsoluteDeviation;
pub use mean_difference::GiniMeanDifference;
pub use moments::ProbabilityWeightedMoments;
pub(super) use order_sums::OrderSums;
pub use ranked_sets::RankedSetMean;
pub use relative::Relative;
