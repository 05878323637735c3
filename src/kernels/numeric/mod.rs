//! Linear algebra, roots, the sort, summaries, SIMD loops, memory and the thread pool.

// First, so that their macros `vec!` and `inline!` are in scope for the rest.
#[macro_use]
pub mod memory;
#[macro_use]
pub mod simd;

mod buffer;
pub mod chebyshev;
pub mod linalg;
pub mod normal;
pub mod parallel;
pub mod root;
mod sort;
pub mod summary;
pub mod threads;

pub use buffer::{Buffer, Item, MatrixBuffer, release_spares_if_short};
pub use memory::Vec;
pub use sort::Sorted;
pub use summary::{Extent, Points, Summary, prefix_sums, total_mass, unit_scale};
