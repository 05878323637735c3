//! A statistic prepared on one column.

use std::sync::Arc;

use super::batch::Column;
use crate::kernels::design::Design;
use crate::kernels::error::{Error, Result, too_large};
use crate::kernels::statistic::{Fitted, Statistic};

pub struct Fit<'a> {
    pub fitted: Box<dyn Fitted + 'a>,
    /// Without the column's missing rows.
    pub design: Arc<Design>,
    /// If rows were dropped, the number that each remaining unit has in the whole design.
    pub former_units: Option<Vec<u32>>,
    /// NaN for a component that is refused on its own.
    pub estimate: Vec<f64>,
}

/// What remains of a column that lost rows.
pub struct Census {
    pub sizes: Vec<usize>,
    pub present: Vec<bool>,
    /// The units of positive weight.
    pub live: Vec<bool>,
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

    /// `None` if the column has the whole design.
    pub fn census(&self, whole: &Arc<Design>) -> Option<Census> {
        (!Arc::ptr_eq(&self.design, whole)).then(|| {
            let [present, live] =
                [vec![true; self.design.unit_count()], self.design.positive_weight_units()].map(
                    |flags| {
                        let mut all = vec![false; whole.unit_count()];
                        self.widen(&flags, &mut all);
                        all
                    },
                );
            Census { sizes: self.design.sizes.clone(), present, live }
        })
    }

    /// Puts a value for each remaining unit at that unit's place in the whole design.
    pub fn widen<T: Copy>(&self, values: &[T], out: &mut [T]) {
        match &self.former_units {
            None => out[..values.len()].copy_from_slice(values),
            Some(former) => {
                values.iter().zip(former).for_each(|(&value, &unit)| out[unit as usize] = value)
            }
        }
    }

    /// Has `fill` write rows of the remaining units, and lays them out over the whole design's, with
    /// NaN for the omitted ones.
    pub fn fill_rows<T>(
        &self,
        rows: usize,
        out: &mut [f64],
        fill: impl FnOnce(&mut [f64]) -> Result<T>,
    ) -> Result<T> {
        let Some(former) = &self.former_units else { return fill(out) };
        let mut compact = vec![0.0; rows * former.len()];
        let found = fill(&mut compact).map_err(|error| renumber(error, &self.former_units))?;
        out.fill(f64::NAN);
        let pairs = compact.chunks(former.len()).zip(out.chunks_mut(out.len() / rows));
        pairs.for_each(|(values, out)| self.widen(values, out));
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
