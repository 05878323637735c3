//! Numbers labels in the order of their first appearance.

use std::collections::HashMap;

use crate::kernels::numeric::{Vec, memory};

const UNSEEN: u32 = u32::MAX;

/// Each item's number, and the first item with each number.
pub fn number(labels: &[i64]) -> (Vec<u32>, Vec<u32>) {
    let mut firsts = Vec::new();
    let mut assign = |slot: &mut u32, item: usize| {
        if *slot == UNSEEN {
            *slot = firsts.len() as u32;
            firsts.push(item as u32);
        }
        *slot
    };
    let lowest = labels.iter().copied().min().unwrap_or(0);
    let span = labels.iter().map(|label| label.abs_diff(lowest)).max().unwrap_or(0);
    let items = labels.iter().enumerate();
    let numbers = if span <= 4 * labels.len() as u64 {
        let mut slots = vec![UNSEEN; span as usize + 1];
        items
            .map(|(item, label)| assign(&mut slots[label.abs_diff(lowest) as usize], item))
            .collect()
    } else {
        let mut slots = HashMap::new();
        let each = |(item, label)| {
            memory::make_place(&mut slots);
            assign(slots.entry(label).or_insert(UNSEEN), item)
        };
        items.map(each).collect()
    };
    (numbers, firsts)
}
