//! Linear algebra, roots, the sort, summaries, SIMD loops and the thread pool.

// First, so that its `inline!` macro is in scope for the rest.
#[macro_use]
pub mod simd;

pub mod buffer;
pub mod chebyshev;
pub mod linalg;
pub mod normal;
pub mod parallel;
pub mod root;
pub mod sort;
pub mod summary;
