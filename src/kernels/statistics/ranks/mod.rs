//! Statistics of the midranks of two columns.

mod copula;
mod correlation;
mod dominance;
mod families;
mod pairs;
mod parameter;
mod sweep;

pub use copula::{Copula, TailCopula};
pub use correlation::{Kendall, Spearman};
pub use families::Family;
pub use parameter::CopulaParameter;

use crate::kernels::{parallel, simd};

/// `value(index)` for each index below `count`, on all threads.
pub(super) fn collect<T: Copy + Default + Send>(
    count: usize,
    value: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); count];
    fill(&mut values, value);
    values
}

fn fill<T: Send>(out: &mut [T], value: impl Fn(usize) -> T + Sync) {
    if out.len() <= simd::CHUNK {
        return out.iter_mut().enumerate().for_each(|(index, slot)| *slot = value(index));
    }
    parallel::map(out.chunks_mut(simd::CHUNK).enumerate(), simd::CHUNK, |(chunk, out)| {
        out.iter_mut().zip(chunk * simd::CHUNK..).for_each(|(slot, index)| *slot = value(index));
    });
}
