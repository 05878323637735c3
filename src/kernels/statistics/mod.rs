//! One module for each family, named as in `jelrs.stats`. No family uses another.

pub mod classification;
pub mod diagnostics;
pub mod effect_sizes;
pub mod equations;
pub mod high_dimensional;
pub mod inequality;
pub mod losses;
pub mod moments;
pub mod projection;
pub mod proportions;
pub mod quantiles;
pub mod ranks;
pub mod regression;
pub mod risk;
pub mod survival;
pub mod time_series;
pub mod u_statistic;
