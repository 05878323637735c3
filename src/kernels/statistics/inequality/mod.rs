//! Spread, inequality and other statistics of one sorted sample.

mod absolute_deviation;
mod gini;
mod mean_difference;
mod moments;
mod ranked_sets;

pub use absolute_deviation::MeanAbsoluteDeviation;
pub use gini::Gini;
pub use mean_difference::GiniMeanDifference;
pub use moments::ProbabilityWeightedMoments;
pub use ranked_sets::RankedSetMean;
