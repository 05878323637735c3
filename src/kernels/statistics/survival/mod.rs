//! Right-censored data. An event is 1 where the failure was seen, and 0 where the row was censored.

mod aft;
mod basis;
mod censored_likelihood;
mod gehan;
mod kaplan_meier;
mod ordered_pairs;
mod regression;
mod transformation;

pub use aft::Aft;
pub use kaplan_meier::SurvivalProbability;
pub use transformation::TransformationModel;

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::Sorted;

fn check_events(events: &[f64]) -> Result<()> {
    match events.iter().find(|&&event| event != 0.0 && event != 1.0) {
        None => Ok(()),
        Some(value) => refuse(
            Status::Invalid,
            format!("`event` must be 1 for a failure and 0 for a censored row, but holds {value}"),
        ),
    }
}

/// The rows by time, with failures before the rows that are censored at the same time.
fn timeline(times: &[f64], events: &[f64]) -> Result<Sorted> {
    let mut sorted = Sorted::new(&[times])?;
    let mut rows = sorted.rows.as_mut_slice();
    for tied in sorted.values.chunk_by(|a, b| a == b) {
        let tied = rows.split_off_mut(..tied.len()).expect("each value has a row");
        let mut failures = 0;
        for place in 0..if tied.len() > 1 { tied.len() } else { 0 } {
            if events[tied[place] as usize] == 1.0 {
                tied.swap(failures, place);
                failures += 1;
            }
        }
    }
    Ok(sorted)
}
