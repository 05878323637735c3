//! Random streams, and the ways to draw a design's rows.

mod scheme;
mod stream;
mod totals;

pub use scheme::{Resample, Scheme};
pub use stream::{Stream, Uniform};
pub use totals::TotalsTable;
