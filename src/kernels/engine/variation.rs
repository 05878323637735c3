//! Finds a sample that has the same values in all its rows, which no verb may take as known exactly.
//!
//! Only rows of positive weight count. The first rows of ordinary data settle the question.

use crate::kernels::statistic::prelude::*;

#[derive(Clone, Copy)]
pub struct ConstantSample {
    pub sample: usize,
    /// Whether all samples hold only 0 and 1.
    pub is_binary: bool,
}

impl ConstantSample {
    /// The first, if there is one.
    pub fn find(data: &Data, design: &Design) -> Option<Self> {
        let is_constant = |argument| all(data, design, argument, |first, value| value == first);
        let is_binary = |argument| all(data, design, argument, |_, v| v == 0.0 || v == 1.0);
        let sample = match design.sizes.len() {
            1 => (0..data.len()).all(is_constant).then_some(0)?,
            _ => (0..data.len()).position(is_constant)?,
        };
        Some(Self { sample, is_binary: (0..data.len()).all(is_binary) })
    }
}

/// Whether `holds(its column's first value, value)` for all values of an argument.
fn all(data: &Data, design: &Design, argument: usize, holds: impl Fn(f64, f64) -> bool) -> bool {
    let (rows, first_row) = (design.all_rows(), design.argument_rows(argument).start);
    data[argument].columns().all(|column| {
        let mut counted = column.iter().zip(first_row..).filter(|&(_, row)| rows.weight(row) > 0.0);
        let mut first = None;
        counted.all(|(&value, _)| holds(*first.get_or_insert(value), value))
    })
}
