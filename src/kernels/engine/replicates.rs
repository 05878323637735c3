//! The loops over bootstrap replicates. A replicate that is refused, or is not finite, is NaN.

use super::autoregressive::Autoregressive;
use super::fit::Fit;
use super::pseudo_values;
use super::variance::Parts;
use crate::kernels::design::Design;
use crate::kernels::error::{Result, contain};
use crate::kernels::numeric::parallel;
use crate::kernels::sampling::Resample;
use crate::kernels::sampling::{Scheme, Stream};
use crate::kernels::statistic::{Array, Data, Statistic};

/// The replicates numbered `first..first + count`.
#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    pub first: usize,
    pub count: usize,
}

impl Plan {
    /// Fills `out`, a row of replicates for each component, by `each(state, stream, components)`.
    pub fn fill<S: Default>(
        self,
        out: &mut [f64],
        cost_each: usize,
        each: impl Fn(&mut S, Stream, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<()> {
        parallel::fill(out, self.count, 50 + cost_each, 1, |state, replicate, values| {
            if contain(each(state, Stream::new(self.seed, self.first + replicate), values))?
                .is_err()
            {
                values.fill(f64::NAN);
            }
            Ok(())
        })
    }
}

/// Fills `out` with the replicates of drawn units or blocks.
pub fn of_rows(fit: &Fit, is_only_column: bool, plan: Plan, out: &mut [f64]) -> Result<()> {
    let (mut scheme, rows) = (Scheme::new(&fit.design), fit.design.row_count());
    scheme.serves_one_column = is_only_column;
    let shortcut = fit.fitted.shortcut(&scheme);
    let cost_each = if shortcut.is_some() { rows / 2 } else { 2 * rows * fit.estimate.len() };
    plan.fill(out, cost_each, |counts, stream, values| match &shortcut {
        Some(shortcut) if shortcut(stream.clone(), values) => Ok(()),
        _ => fit.fitted.estimate(scheme.draw_counts(stream, counts), values),
    })?;
    drop_infinite(out);
    Ok(())
}

/// Fills `out` with the statistic of series rebuilt from an autoregression's drawn residuals.
pub fn of_residuals(
    statistic: &dyn Statistic,
    fit: &Fit,
    series: &[f64],
    order: usize,
    plan: Plan,
    out: &mut [f64],
) -> Result<()> {
    let (model, frozen) = (Autoregressive::fit(series, order)?, fit.fitted.frozen());
    let statistic = frozen.as_deref().unwrap_or(statistic);
    plan.fill(out, 10 * series.len(), |drawn: &mut Vec<f64>, stream, values| {
        drawn.resize(series.len(), 0.0);
        model.simulate(stream, drawn);
        let fitted = statistic.prepare(vec![Array::vector(drawn.as_slice())], &fit.design)?;
        fitted.estimate(fit.design.all_rows(), values)
    })?;
    drop_infinite(out);
    Ok(())
}

fn drop_infinite(values: &mut [f64]) {
    values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
}

/// Fills `out` with the jackknife standard error within each replicate of `of_rows`.
pub fn standard_errors(
    statistic: &dyn Statistic,
    fit: &Fit,
    data: &Data,
    plan: Plan,
    out: &mut [f64],
) -> Result<()> {
    let (scheme, frozen) = (Scheme::new(&fit.design), fit.fitted.frozen());
    let statistic = frozen.as_deref().unwrap_or(statistic);
    let cost_each = 5 * fit.design.row_count() * fit.estimate.len();
    plan.fill(out, cost_each, |table: &mut Vec<f64>, stream, errors| {
        let resample = scheme.resample(stream);
        let design = &resample.design;
        let fitted = statistic.prepare(gather(data, &fit.design, &resample), design)?;
        fitted.estimate(design.all_rows(), errors)?;
        table.resize(errors.len() * design.unit_count(), 0.0);
        let elements = pseudo_values::fill(fitted.as_ref(), design, errors, table)?;
        let members = design.strata.members();
        for ((error, element), values) in
            errors.iter_mut().zip(elements).zip(table.chunks(design.unit_count()))
        {
            let parts = Parts::new(
                values,
                element.estimate - element.origin,
                &design.strata,
                members.as_ref(),
            );
            *error = if element.flat.is_some() { 0.0 } else { parts.spread().standard_error };
        }
        Ok(())
    })
}

fn gather(data: &Data, design: &Design, resample: &Resample) -> Data<'static> {
    let argument = |(index, array): (usize, &Array)| {
        let first = design.argument_rows(index).start;
        let rows = &resample.rows[resample.design.argument_rows(index)];
        array.take(rows.iter().map(|&row| row as usize - first))
    };
    data.iter().enumerate().map(argument).collect()
}
