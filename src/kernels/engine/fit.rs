//! A statistic prepared on one column.

use std::sync::Arc;

use ndarray::ArrayViewMut2;

use super::batch::Column;
use super::entries;
use super::omission::{SampleSizes, scatter};
use crate::kernels::error::{Error, too_large};
use crate::kernels::numeric::memory;
use crate::kernels::statistic::prelude::*;

pub struct Fit<'a> {
    pub fitted: Box<dyn Fitted + 'a>,
    /// Without the column's missing rows.
    pub design: Arc<Design>,
    /// If rows were dropped, the number that each remaining unit has in the whole design.
    pub former_units: Option<Vec<u32>>,
    /// NaN for a component that is refused on its own.
    pub estimate: Vec<f64>,
}

impl<'a> Fit<'a> {
    pub fn new(statistic: &dyn Statistic, column: Column<'a>, components: usize) -> Result<Self> {
        let Column { data, design, former_units, .. } = column;
        let fitted =
            statistic.prepare(data, &design).map_err(|error| renumber(error, &former_units))?;
        let mut estimate = vec![0.0; components];
        fitted.estimate(design.all_rows(), &mut estimate)?;
        if !estimate.iter().all(|value| value.is_finite()) {
            let refusals = fitted.info(&design).refusals;
            let is_refused = |component| refusals.iter().any(|(refused, _)| *refused == component);
            if (0..components)
                .any(|component| !estimate[component].is_finite() && !is_refused(component))
            {
                return too_large();
            }
        }
        Ok(Self { fitted, design, former_units, estimate })
    }

    /// `None` if the column lost no rows.
    pub fn sample_sizes(&self, whole: &Arc<Design>) -> Option<SampleSizes> {
        (!Arc::ptr_eq(&self.design, whole))
            .then(|| SampleSizes::new(whole, &self.design, self.former_units.as_deref()))
    }

    /// If the column lost rows, the `cluster_weights` that remain, laid out as those of `whole`.
    pub fn remaining_cluster_weights(&self, whole: &Design) -> Option<Vec<f64>> {
        let (former, own) = (self.former_units.as_deref()?, self.design.cluster_weights()?);
        let mut all = vec![0.0; whole.sizes.len() * whole.unit_count()];
        let samples = own.chunks(former.len()).zip(all.chunks_mut(whole.unit_count()));
        samples.for_each(|(own, all)| scatter(own, Some(former), all));
        Some(all)
    }

    /// Lets `fill` write rows with an entry for each remaining unit. In `out`, which has an entry
    /// for each unit of the whole design, the omitted units get NaN.
    pub fn fill_rows<T>(
        &self,
        mut out: ArrayViewMut2<f64>,
        fill: impl FnOnce(&mut [f64]) -> Result<T>,
    ) -> Result<T> {
        let Some(former) = &self.former_units else { return fill(entries(out)) };
        let mut remaining = memory::table(0.0, (out.nrows(), former.len()));
        let found = fill(entries(remaining.view_mut()))
            .map_err(|error| renumber(error, &self.former_units))?;
        out.fill(f64::NAN);
        for (values, out) in remaining.rows_mut().into_iter().zip(out.rows_mut()) {
            scatter(entries(values), Some(former), entries(out));
        }
        Ok(found)
    }
}

/// Makes a refusal name its unit as the user numbers it.
fn renumber(error: Error, former_units: &Option<Vec<u32>>) -> Error {
    let unit = if let Error::Refused(refusal) = &error { refusal.unit } else { None };
    match (unit, former_units) {
        (Some(unit), Some(former)) => error.without(former[unit] as usize),
        _ => error,
    }
}
