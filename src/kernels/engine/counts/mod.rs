//! Elements on count data, from their rows to what the score interval needs of them.
//!
//! An element combines one or more *leaves*. A leaf is one component of a count statistic on one
//! column. The element's cells are those of the cross-table of all its leaves' variables, merged
//! where no leaf tells them apart.

mod design_effect;
mod element;
mod tabulate;

pub use element::{Combination, Element};
pub use tabulate::{Codes, Elements, Leaf, Source, Tabulated};
