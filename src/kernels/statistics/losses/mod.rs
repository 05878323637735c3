//! How far a model's predictions are from the truth. Every statistic takes `(y_true, y_pred)`.

mod probabilities;
mod regression;

pub use probabilities::{brier_scores, log_losses};
pub use regression::{Mse, R2, Rmse, absolute_errors, errors, truths_and_errors};

use crate::kernels::statistic::prelude::*;

/// A statistic of variables that are first made from each row, such as the mean of its losses.
pub struct OfLosses<T>(pub for<'a> fn([Array<'a>; 2]) -> Result<Data<'a>>, pub T);

impl<T: Statistic> Statistic for OfLosses<T> {
    fn tags(&self) -> Tags {
        self.1.tags()
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        self.1.prepare(self.0(arrays(data))?, design)
    }
}

/// `loss([truth, prediction])` for each row.
#[inline]
fn by_row(
    truth: &Array,
    prediction: &Array,
    loss: impl Fn([f64; 2]) -> f64 + Sync + Copy,
) -> Array<'static> {
    let mut losses = vec![0.0; truth.rows];
    simd::fill(&mut losses, [&truth.values, &prediction.values], loss);
    Array::vector(losses)
}
