//! The user's kernel, evaluated on a batch of choices.

use std::sync::Arc;

use super::choices::Batch;
use crate::kernels::numeric::linalg;
use crate::kernels::statistic::prelude::*;

/// Memory that lasts from one batch to the next.
#[derive(Default)]
pub struct Workspace {
    /// The kernel's output: a row of the batch's values for each component.
    pub values: Vec<f64>,
    pub spare: Vec<f64>,
}

pub trait Kernel: Send + Sync {
    fn calls_python(&self) -> bool;

    /// The most choices in one batch, where a choice holds this many numbers.
    fn batch_size(&self, numbers: usize) -> usize;

    /// Fills `work.values`. `arguments` has the sample of each slot.
    fn evaluate(&self, arguments: &[&Array], batch: &Batch, work: &mut Workspace) -> Result<()>;
}

/// A Python kernel. It gets a matrix for each argument, with a row for each choice.
pub struct Vectorized(pub Arc<dyn UserFunction>);

impl Kernel for Vectorized {
    fn calls_python(&self) -> bool {
        true
    }

    fn batch_size(&self, numbers: usize) -> usize {
        ((1 << 21) / numbers).clamp(1 << 6, 1 << 14)
    }

    fn evaluate(&self, arguments: &[&Array], batch: &Batch, work: &mut Workspace) -> Result<()> {
        let Workspace { spare, values: out } = work;
        spare.clear();
        for (slot, sample) in arguments.iter().enumerate() {
            for column in sample.columns() {
                for (start, places) in batch.runs() {
                    let values = &column[start[slot] as usize..];
                    match slot {
                        0 => spare.extend_from_slice(&values[..places.len()]),
                        _ => spare.resize(spare.len() + places.len(), values[0]),
                    }
                }
            }
        }
        let mut rest = spare.as_slice();
        let lengths = arguments.iter().map(|sample| sample.columns().len() * batch.count);
        let columns = lengths.filter_map(|length| rest.split_off(..length));
        let matrices: Vec<_> = columns.map(|columns| as_view(columns, batch.count)).collect();
        *out = linalg::into_entries(self.0.call(&matrices)?);
        Ok(())
    }
}
