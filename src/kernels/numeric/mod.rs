//! Linear algebra, roots, the sort, summaries, SIMD loops and the thread stratum.

pub mod algebra;
pub mod chebyshev;
pub mod dense;
pub mod gram;
pub mod normal;
pub mod parallel;
pub mod root;
pub mod simd;
pub mod sort;
pub mod summary;
