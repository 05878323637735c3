//! The loops over bootstrap replicates. A replicate that is refused, or is not finite, is NaN.

use super::autoregressive::Autoregressive;
use super::scheme::Resample;
use super::{Scheme, Stream};
use crate::kernels::batch::Column;
use crate::kernels::design::Design;
use crate::kernels::error::{Result, contain};
use crate::kernels::spread::Parts;
use crate::kernels::statistics::{Array, Data, Statistic};
use crate::kernels::{parallel, pseudo_values};

#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    pub count: usize,
    /// The order of the autoregression whose residuals are drawn, in place of rows.
    pub residual_order: Option<usize>,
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
            if contain(each(state, Stream::new(self.seed, replicate), values))?.is_err() {
                values.fill(f64::NAN);
            }
            Ok(())
        })
    }
}

/// Fills `out` with the replicates, and returns the estimate.
pub fn estimates(
    statistic: &dyn Statistic,
    column: Column,
    plan: Plan,
    out: &mut [f64],
) -> Result<Vec<f64>> {
    let (design, components) = (column.design.as_ref(), out.len() / plan.count);
    let model = plan
        .residual_order
        .map(|order| Autoregressive::fit(&column.data[0].values, order))
        .transpose()?;
    let fitted = statistic.prepare(column.data, design)?;
    let estimate = pseudo_values::estimate(fitted.as_ref(), design, components)?;
    let rows = design.row_count();
    if let Some(model) = model {
        plan.fill(out, 10 * rows, |series: &mut Vec<f64>, stream, values| {
            series.resize(rows, 0.0);
            model.simulate(stream, series);
            let fitted =
                statistic.prepare(vec![Array { values: series.as_slice().into() }], design)?;
            fitted.estimate(design.all_rows(), values)
        })?;
    } else {
        let scheme = Scheme::new(design);
        let shortcut = fitted.shortcut(&scheme);
        let cost_each = if shortcut.is_some() { rows / 2 } else { 2 * rows * components };
        plan.fill(out, cost_each, |counts, stream, values| match &shortcut {
            Some(shortcut) if shortcut(stream.clone(), values) => Ok(()),
            _ => fitted.estimate(scheme.draw_counts(stream, counts), values),
        })?;
    }
    out.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = f64::NAN);
    Ok(estimate)
}

/// Fills `out` with the jackknife standard error within each of the same replicates.
pub fn standard_errors(
    statistic: &dyn Statistic,
    column: Column,
    plan: Plan,
    out: &mut [f64],
) -> Result<()> {
    let scheme = Scheme::new(&column.design);
    let cost_each = 5 * column.design.row_count() * (out.len() / plan.count);
    plan.fill(out, cost_each, |table: &mut Vec<f64>, stream, errors| {
        let resample = scheme.resample(stream);
        let design = &resample.design;
        let fitted = statistic.prepare(gather(&column.data, &column.design, &resample), design)?;
        table.resize(errors.len() * design.unit_count(), 0.0);
        let elements = pseudo_values::fill(fitted.as_ref(), design, errors.len(), table)?;
        let members = design.pools.members();
        for ((error, element), values) in
            errors.iter_mut().zip(elements).zip(table.chunks(design.unit_count()))
        {
            let parts = Parts::new(
                values,
                element.estimate - element.origin,
                &design.pools,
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
        Array { values: rows.iter().map(|&row| array.values[row as usize - first]).collect() }
    };
    data.iter().enumerate().map(argument).collect()
}
