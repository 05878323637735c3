//! The losses of predicted probabilities.
//!
//! With one column of them, the truth is 1 for its class and 0 for the other. With a column for each
//! class, it is the number of the true column.

use super::by_row;
use crate::kernels::statistic::prelude::*;

/// Each class's probability may have been rounded to two decimals.
const ROUNDING: f64 = 0.005;

pub fn brier_scores([truth, prediction]: [Array; 2]) -> Result<Data> {
    if class_columns(&prediction)? == 1 {
        return Ok(vec![by_row(&truth, &prediction, inline!(|[y, p]| (y - p) * (y - p)))]);
    }
    let mut scores = vec![0.0; truth.rows];
    for (class, column) in prediction.columns().enumerate() {
        simd::update(
            &mut scores,
            [&truth.values, column],
            inline!(move |score, [y, p]| {
                let error = f64::from(y == class as f64) - p;
                score + error * error
            }),
        );
    }
    Ok(vec![Array::vector(scores)])
}

pub fn log_losses([truth, prediction]: [Array; 2]) -> Result<Data> {
    // scikit-learn's clipping, which keeps the loss of a certain mistake finite.
    let loss = |chance: f64| -chance.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln();
    if class_columns(&prediction)? == 1 {
        // This is p or 1 - p, with no branch to mispredict.
        return Ok(vec![by_row(
            &truth,
            &prediction,
            inline!(move |[y, p]| loss((1.0 - y - p).abs())),
        )]);
    }
    let chance = |(row, &y): (usize, &f64)| prediction.values[y as usize * truth.rows + row];
    let mut losses: Vec<f64> = truth.values.iter().enumerate().map(chance).collect();
    simd::map(&mut losses, loss);
    Ok(vec![Array::vector(losses)])
}

/// The number of columns, once they are known to be probabilities.
fn class_columns(prediction: &Array) -> Result<usize> {
    let Extent { min, max, .. } = Extent::of(&prediction.values);
    if min < 0.0 || max > 1.0 {
        let message = format!(
            "`y_pred` must hold probabilities, from 0 to 1, but holds {:?}: pass those of \
             `predict_proba`, not scores or percentages",
            if min < 0.0 { min } else { max }
        );
        return refuse(Status::OutsideRange, message);
    }
    let count = prediction.columns().len();
    if count > 1 {
        let mut sums = Buffer::zeros(prediction.rows);
        for column in prediction.columns() {
            simd::update(&mut sums, [column], inline!(|sum, [p]| sum + p));
        }
        let Extent { min, max, .. } = Extent::of(&sums);
        let worst = if 1.0 - min > max - 1.0 { min } else { max };
        if (worst - 1.0).abs() > ROUNDING * count as f64 {
            let message = format!(
                "the classes' probabilities in a row of `y_pred` must sum to 1, but one row's sum to \
                 {worst:.4}: divide each row by its sum"
            );
            return refuse(Status::Invalid, message);
        }
    }
    Ok(count)
}
