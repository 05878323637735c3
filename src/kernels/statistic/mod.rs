//! What a statistic must provide, and what it may provide to be fast.

mod deletions;
mod window;

use std::borrow::Cow;

use ndarray::{ArrayView2, ShapeBuilder};

pub use deletions::*;
pub use window::Window;

/// What every statistic's file needs.
pub mod prelude {
    pub use super::*;
    pub use crate::kernels::design::{Design, Rows};
    pub use crate::kernels::error::{Result, Status, refuse};
    pub use crate::kernels::numeric::{
        Buffer, Extent, Sorted, Summary, Vec, memory, parallel, simd, unit_scale,
    };
}

use super::design::{Design, Rows};
use super::error::{Refusal, Result, Status, refuse};
use super::likelihood::equation::Likelihood;
use super::numeric::linalg::{Matrix, take_rows};
use super::sampling::{Scheme, Stream};
use crate::kernels::numeric::Vec;

/// One argument of a statistic. It holds no NaN or infinity unless its Python class allows them.
pub struct Array<'a> {
    /// Column after column.
    pub values: Cow<'a, [f64]>,
    pub rows: usize,
}

impl<'a> Array<'a> {
    pub fn vector(values: impl Into<Cow<'a, [f64]>>) -> Self {
        let values = values.into();
        Self { rows: values.len(), values }
    }

    pub fn columns(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.rows.max(1))
    }

    /// These rows, in this order.
    pub fn take(&self, rows: impl ExactSizeIterator<Item = usize> + Clone) -> Array<'static> {
        Array { rows: rows.len(), values: take_rows(self.columns(), rows).into() }
    }

    pub fn into_owned(self) -> Array<'static> {
        Array { values: Vec::from(self.values).into(), rows: self.rows }
    }
}

impl Clone for Array<'_> {
    fn clone(&self) -> Self {
        let values = match &self.values {
            Cow::Borrowed(values) => Cow::Borrowed(*values),
            Cow::Owned(values) => Vec::from(&values[..]).into(),
        };
        Self { values, rows: self.rows }
    }
}

/// Columns of this many rows, which lie one after another, as a matrix.
pub fn as_view(columns: &[f64], rows: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((rows, columns.len() / rows).f(), columns)
        .expect("the columns are whole")
}

/// The user's part of a built-in statistic, such as a kernel or an estimating function.
pub trait UserFunction: Send + Sync {
    fn call(&self, arguments: &[ArrayView2<f64>]) -> Result<Matrix>;
}

/// What a fit reports besides its estimate.
#[derive(Clone, Default)]
pub struct FitInfo {
    /// Components that have no answer, though others may. One whose estimate is a number keeps it
    /// where that is all that the user asks for.
    pub refusals: Vec<(usize, Refusal)>,
    /// By-products that the statistic's Python class makes members of the result.
    pub extras: Vec<(&'static str, Vec<f64>)>,
}

impl FitInfo {
    pub fn is_empty(&self) -> bool {
        self.refusals.is_empty() && self.extras.is_empty()
    }
}

/// The arguments, in order: independent samples, or columns of the same rows.
pub type Data<'a> = Vec<Array<'a>>;

/// What the engine must know of a statistic before it has any data.
pub struct Tags {
    /// The fewest rows that each sample must have.
    pub minimum_rows: usize,
    /// About how many nanoseconds one column takes, beyond a few for each row.
    pub fixed_cost: usize,
    /// Whether it has a weighted form. Weights, and strata that reweight a deletion, both need one.
    pub takes_weights: bool,
    /// A statistic that calls back into Python runs on the calling thread alone.
    pub calls_python: bool,
}

impl Tags {
    pub const DEFAULT: Self =
        Self { minimum_rows: 3, fixed_cost: 300, takes_weights: false, calls_python: false };
}

pub trait Statistic: Send + Sync {
    fn tags(&self) -> Tags {
        Tags::DEFAULT
    }

    /// Does once what every deletion and resample can share, such as sorting.
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>>;
}

/// Writes one replicate. It returns false if that would be inaccurate, and `estimate` is then used.
pub type Shortcut<'a> = Box<dyn Fn(Stream, &mut [f64]) -> bool + Sync + 'a>;

pub trait Fitted: Send + Sync {
    /// Writes each component's value on these rows. A statistic without a weighted form reads them
    /// through `Rows::unweighted`, and one with it checks `Rows::is` before it returns a cached value.
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()>;

    /// Writes `pv_scale * (T - T(-unit))`, a row of units for each component. `pv_scale` is
    /// `design.pseudo_value_scale()`, and is included because the bare differences can underflow.
    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        refit_deletions(self, design, estimate, out)
    }

    /// If the statistic is the mean of one term for each row, those terms. They are its
    /// pseudo-values with no rounding, so a test at the edge of their range is exact.
    fn row_terms(&self) -> Option<&[f64]> {
        None
    }

    /// A scalar statistic's own curvature, beyond that of unequal weights, if its interval needs one.
    /// `influence` has each unit's pseudo-value minus the estimate. The units do not overlap.
    fn curvature(&self, _design: &Design, _influence: &[f64]) -> Option<f64> {
        None
    }

    /// A way to a bootstrap replicate that is faster than `estimate` on its counts.
    fn shortcut<'a>(&'a self, _scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        None
    }

    /// The statistic with its bandwidths and alignment fixed at this sample's, if it has any.
    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        None
    }

    /// One point of a grid as a statistic of its own, so that a long grid need not store its
    /// pseudo-values.
    fn point(&self, _component: usize) -> Option<&dyn Fitted> {
        None
    }

    /// A scalar statistic's `deletions`, sample by sample, where the design lets them be windows.
    fn windows(&self, _design: &Design, _estimate: f64) -> Option<(Vec<Window<'_>>, Tolerance)> {
        None
    }

    /// The likelihood that `jel` uses, for a statistic that is defined by an estimating equation.
    fn likelihood<'a>(&'a self, _design: &'a Design) -> Result<Box<dyn Likelihood + 'a>> {
        refuse(Status::Undefined, "this statistic has no estimating equation")
    }

    /// Called after the deletions, so that it can report their by-products.
    fn info(&self, _design: &Design) -> FitInfo {
        FitInfo::default()
    }

    /// The status, and the likely cause, of pseudo-values that are all equal.
    fn degeneracy(&self, _design: &Design, _estimate: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as for constant data")
    }
}

/// A statistic's `N` arguments.
pub fn arrays<const N: usize>(data: Data<'_>) -> [Array<'_>; N] {
    data.into_std().try_into().ok().expect("the statistic's Python class counts the arguments")
}

/// The values of a statistic's `N` arguments.
pub fn arguments<const N: usize>(data: Data<'_>) -> [Cow<'_, [f64]>; N] {
    arrays(data).map(|array| array.values)
}
