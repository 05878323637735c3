//! The losses of a model's predictions.

use super::{Fields, Found};
use crate::kernels::shared::means::Means;
use crate::kernels::shared::weighted_sums::OfSums;
use crate::kernels::statistics::losses::{
    Mse, OfLosses, R2, Rmse, absolute_errors, brier_scores, errors, log_losses, truths_and_errors,
};

pub fn kernel(name: &str, _: &Fields) -> Found {
    Ok(Some(match name {
        "BrierScore" => Box::new(OfLosses(brier_scores, Means)),
        "LogLoss" => Box::new(OfLosses(log_losses, Means)),
        "MAE" => Box::new(OfLosses(absolute_errors, Means)),
        "MSE" => Box::new(OfLosses(errors, OfSums(Mse))),
        "RMSE" => Box::new(OfLosses(errors, OfSums(Rmse))),
        "R2" => Box::new(OfLosses(truths_and_errors, OfSums(R2))),
        _ => return Ok(None),
    }))
}
