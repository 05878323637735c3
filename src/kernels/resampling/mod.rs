//! The bootstrap: random streams, the ways to draw rows, and the loops over replicates.

pub mod autoregressive;
pub mod calibration;
pub mod replicates;
mod scheme;
pub mod shuffle;
mod stream;
mod totals;

pub use scheme::Scheme;
pub use stream::Stream;
pub use totals::TotalsTable;
