//! The terms of a smoothed distribution function, of which few are neither 0 nor 1.

use crate::kernels::shared::smoothing::Kernel;
use crate::kernels::statistic::prelude::*;

/// A sorted sample's K((at - value) / bandwidth): 1 before `first`, then `values`, and then 0.
pub struct Steps {
    pub first: usize,
    pub values: Vec<f64>,
}

impl Steps {
    /// `at` is anchor + shift, in two parts so that a large offset loses no precision.
    pub fn smooth(sorted: &[f64], kernel: Kernel, anchor: f64, shift: f64, bandwidth: f64) -> Self {
        let reach = bandwidth * kernel.reach();
        let first = sorted.partition_point(|value| anchor - value + shift >= reach);
        let end = sorted.partition_point(|value| anchor - value + shift > -reach);
        Self { first, values: kernel.steps(&sorted[first..end], anchor, shift, bandwidth) }
    }

    pub fn sum(&self) -> f64 {
        self.first as f64 + Extent::of(&self.values).sum
    }

    /// The steps minus `level`.
    pub fn into_window(mut self, order: &[u32], level: f64) -> Window<'_> {
        simd::map(&mut self.values, inline!(move |step| step - level));
        Window {
            order,
            start: self.first,
            before: 1.0 - level,
            values: self.values,
            after: 0.0 - level,
        }
    }
}
