//! Runs a statistic on every column of its arguments, after dealing with NaN and infinity.

use std::sync::Arc;

use ndarray::{ArrayViewMut2, Axis};

use super::argument::Argument;
use super::omission::{Omission, take_rows};
use crate::kernels::error::{Error, Refusal, contain, no_weighted_form};
use crate::kernels::statistic::prelude::*;

/// Columns that are strided in memory are gathered this many at a time, a few cache lines wide.
const TILE: usize = 32;

pub struct Batch<'a> {
    pub statistic: &'a dyn Statistic,
    pub arguments: Vec<Argument<'a>>,
    pub design: &'a Arc<Design>,
    pub components: usize,
    /// Whether rows with NaN are omitted. Otherwise they end the call.
    pub omit: bool,
}

/// One column's data and design, without its missing rows.
pub struct Column<'a> {
    /// Its place in the batch.
    pub index: usize,
    pub data: Data<'a>,
    pub design: Arc<Design>,
    /// If rows were dropped, the number that each remaining unit has in the whole design.
    pub former_units: Option<Vec<u32>>,
}

pub type Outcome<T> = std::result::Result<T, Refusal>;

impl Batch<'_> {
    /// Calls `work` on each column and its rows of `out`, which has a row for each element.
    /// A refused column's rows are NaN.
    pub fn map<T: Send>(
        &self,
        mut out: ArrayViewMut2<f64>,
        cost_each: usize,
        work: impl Fn(Column, ArrayViewMut2<f64>) -> Result<T> + Sync,
    ) -> Result<Vec<Outcome<T>>> {
        let is_weighted = self.design.weights.is_some() || self.design.strata.any_reweighted();
        if is_weighted && !self.statistic.tags().takes_weights {
            return no_weighted_form();
        }
        let count = out.nrows() / self.components;
        let least = parallel::items_per_task(cost_each).min(TILE);
        let is_strided = self.arguments.iter().any(Argument::is_strided);
        let width = if is_strided { (count / 8).clamp(least, TILE) } else { least };
        let tiles = parallel::ranges(count, width)
            .zip(out.axis_chunks_iter_mut(Axis(0), width * self.components));
        let tile_cost = cost_each.saturating_mul(width.min(count));
        let outcomes = parallel::tracked_map(tiles, tile_cost, |(columns, mut out)| {
            let gathered: Vec<_> =
                self.arguments.iter().map(|argument| argument.gather(columns.clone())).collect();
            let progress = parallel::Progress::over(columns.len());
            let each = |(place, mut out): (usize, ArrayViewMut2<f64>)| {
                parallel::check()?;
                let index = columns.start + place;
                let arrays = self.arguments.iter().zip(&gathered);
                let data = arrays.map(|(array, tile)| array.column(index, tile, place)).collect();
                let run = || work(self.clean(index, data)?, out.view_mut());
                Ok(contain(progress.step(run))?.inspect_err(|_| out.fill(f64::NAN)))
            };
            let shares = out.axis_chunks_iter_mut(Axis(0), self.components);
            shares.enumerate().map(each).collect::<Result<Vec<_>>>()
        })?;
        let mut all = Vec::with_capacity(count);
        outcomes.into_iter().for_each(|tile| all.extend(tile));
        Ok(all)
    }

    fn clean<'d>(&self, index: usize, data: Data<'d>) -> Result<Column<'d>> {
        let mut column = Column { index, data, design: self.design.clone(), former_units: None };
        if !column.data.iter().all(|array| Extent::of(&array.values).sum.is_finite()) {
            if let Some(complete) = self.complete_rows(&column.data) {
                if !self.omit {
                    return Err(Error::Missing);
                }
                let Omission { design, rows, former_units } =
                    Omission::new(self.design, &complete)?;
                let data = take_rows(&column.data, self.design, &rows, &design);
                column = Column { index, data, design: design.into(), former_units };
            }
            for (array, Argument { role, .. }) in column.data.iter().zip(&self.arguments) {
                if !role.accepts_infinity
                    && let Some(place) = array.values.iter().position(|value| value.is_infinite())
                {
                    let mut message = format!("`{}` holds an infinite value", role.name);
                    if array.columns().len() > 1 {
                        message += &format!(" in column {}", place / array.rows);
                    }
                    return refuse(Status::Infinite, message);
                }
            }
        }
        self.require_rows(&column.design).map(|()| column)
    }

    fn require_rows(&self, design: &Design) -> Result<()> {
        let needed = self.statistic.tags().minimum_rows;
        for (sample, argument) in self.arguments.iter().enumerate().take(design.sizes.len()) {
            let rows = design.sample_rows(sample);
            let (count, which) = match &design.weights {
                None => (rows.len(), ""),
                Some(weights) => {
                    (weights[rows].iter().filter(|&&w| w > 0.0).count(), " of positive weight")
                }
            };
            if count < needed {
                let message = format!(
                    "too few rows: `{}` needs at least {needed} rows{which}, and has {count}",
                    argument.role.name
                );
                return refuse(Status::TooFewRows, message);
            }
        }
        Ok(())
    }

    /// Which rows hold no NaN, or `None` if all are complete.
    fn complete_rows(&self, data: &Data) -> Option<Vec<bool>> {
        let mut kept = vec![true; self.design.row_count()];
        for (index, array) in data.iter().enumerate() {
            if self.arguments[index].role.keeps_nan {
                continue;
            }
            let kept = &mut kept[self.design.argument_rows(index)];
            for column in array.columns() {
                kept.iter_mut().zip(column).for_each(|(kept, value)| *kept &= !value.is_nan());
            }
        }
        kept.contains(&false).then_some(kept)
    }
}
