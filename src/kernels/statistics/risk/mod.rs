//! Risk measures of losses, each of them alone or relative to the mean.

mod distortion;
mod shortfall;

pub use distortion::{Distortion, DistortionRisk, tabulate};
pub use shortfall::ExpectedShortfall;

use crate::kernels::shared::relative::Relative;
use crate::kernels::statistic::prelude::*;

/// The measure itself, or over the mean.
pub fn measure(numerator: impl Statistic + 'static, relative: bool) -> Box<dyn Statistic> {
    let numerator = Box::new(numerator);
    if relative { Box::new(Relative { numerator, multiple: 1.0 }) } else { numerator }
}
