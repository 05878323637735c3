//! The loop over resamples, and the bootstrap replicates that it makes.

use ndarray::ArrayViewMut2;

use super::autoregressive::Autoregressive;
use super::fit::Fit;
use super::omission::take_rows;
use super::{entries, pseudo_values, variance};
use crate::kernels::error::contain;
use crate::kernels::sampling::{Resample, Scheme, Stream};
use crate::kernels::statistic::prelude::*;

/// The resamples of one seed, from number `first` on. Each has a random stream of its own, so any
/// thread or process can make any of them.
#[derive(Clone, Copy)]
pub struct Resamples {
    pub seed: u64,
    pub first: usize,
}

impl Resamples {
    pub fn stream(self, offset: usize) -> Stream {
        Stream::new(self.seed, self.first + offset)
    }

    /// Fills a column of `out` for each resample, by `each(state, stream, column)`.
    /// A resample that is refused gets NaN.
    pub fn fill<S: Default>(
        self,
        out: ArrayViewMut2<f64>,
        cost_each: usize,
        each: impl Fn(&mut S, Stream, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        let count = out.ncols();
        parallel::fill(entries(out), count, 50 + cost_each, 1, |state, offset, values| {
            if contain(each(state, self.stream(offset), values))?.is_err() {
                values.fill(f64::NAN);
            }
            Ok(())
        })
    }

    /// Has `draw` write one resample's own data to each row of `out`, for the user's function.
    pub fn draw<T: Send>(
        self,
        mut out: ArrayViewMut2<T>,
        cost_each: usize,
        draw: impl Fn(Stream, &mut [T]) + Sync,
    ) {
        parallel::map(out.outer_iter_mut().enumerate(), cost_each, |(offset, out)| {
            draw(self.stream(offset), entries(out))
        });
    }
}

/// Fills `out` with the replicates of drawn units or blocks.
pub fn of_rows(
    fit: &Fit,
    is_only_column: bool,
    resamples: Resamples,
    out: ArrayViewMut2<f64>,
) -> Result<()> {
    let (mut scheme, rows) = (Scheme::new(&fit.design), fit.design.row_count());
    scheme.serves_one_column = is_only_column;
    let shortcut = fit.fitted.shortcut(&scheme);
    let cost_each = if shortcut.is_some() { rows / 2 } else { 2 * rows * fit.estimate.len() };
    resamples.fill(out, cost_each, |counts, stream, values| match &shortcut {
        Some(shortcut) if shortcut(stream.clone(), values) => Ok(()),
        _ => fit.fitted.estimate(scheme.draw_counts(stream, counts), values),
    })
}

/// Fills `out` with the statistic of series rebuilt from an autoregression's drawn residuals.
pub fn of_residuals(
    statistic: &dyn Statistic,
    fit: &Fit,
    series: &[f64],
    order: usize,
    resamples: Resamples,
    out: ArrayViewMut2<f64>,
) -> Result<()> {
    let (model, frozen) = (Autoregressive::fit(series, order)?, fit.fitted.frozen());
    let statistic = frozen.as_deref().unwrap_or(statistic);
    resamples.fill(out, 10 * series.len(), |drawn: &mut Vec<f64>, stream, values| {
        drawn.resize(series.len(), 0.0);
        model.simulate(stream, drawn);
        let fitted = statistic.prepare(vec![Array::vector(drawn.as_slice())], &fit.design)?;
        fitted.estimate(fit.design.all_rows(), values)
    })
}

/// Fills `out` with the jackknife standard error within each replicate of `of_rows`.
pub fn standard_errors(
    statistic: &dyn Statistic,
    fit: &Fit,
    data: &Data,
    resamples: Resamples,
    out: ArrayViewMut2<f64>,
) -> Result<()> {
    let (scheme, frozen) = (Scheme::new(&fit.design), fit.fitted.frozen());
    let statistic = frozen.as_deref().unwrap_or(statistic);
    let cost_each = 5 * fit.design.row_count() * fit.estimate.len();
    resamples.fill(out, cost_each, |scratch, stream, errors| {
        let Resample { rows, design } = scheme.resample(stream);
        let data = take_rows(data, &fit.design, &rows, &design);
        let standard_error = variance::standard_error(&design.strata);
        pseudo_values::summarize(statistic, data, &design, scratch, errors, standard_error)
    })
}
