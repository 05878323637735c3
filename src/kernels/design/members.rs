//! The items that carry each label.

use crate::kernels::numeric::{Buffer, Vec};

#[derive(Clone)]
pub struct Members {
    starts: Vec<u32>,
    items: Buffer<u32>,
}

impl Members {
    /// `labels` are below `count`.
    pub fn new(labels: &[u32], count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        for &label in labels {
            starts[label as usize + 1] += 1;
        }
        for label in 0..count {
            starts[label + 1] += starts[label];
        }
        let mut next = starts.clone();
        let mut items = Buffer::stale(labels.len());
        for (item, &label) in labels.iter().enumerate() {
            items[next[label as usize] as usize] = item as u32;
            next[label as usize] += 1;
        }
        Self { starts, items }
    }

    /// In rising order.
    #[inline]
    pub fn of(&self, label: usize) -> &[u32] {
        &self.items[self.starts[label] as usize..self.starts[label + 1] as usize]
    }
}
