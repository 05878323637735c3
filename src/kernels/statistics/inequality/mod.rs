//! Spread, inequality and other statistics of one sorted sample.

mod absolute_deviation;
mod mean_difference;
mod moments;
mod ranked_sets;

pub use absolute_deviation::MeanAbsoluteDeviation;
pub use mean_difference::{GiniMeanDifference, gini};
pub use moments::ProbabilityWeightedMoments;
pub use ranked_sets::RankedSetMean;
