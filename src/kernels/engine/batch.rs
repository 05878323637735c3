//! Runs a statistic on every column of its arguments, after dealing with NaN and infinity.

use std::ops::Range;
use std::sync::Arc;

use crate::kernels::design::Design;
use crate::kernels::error::{Error, Refusal, Result, Status, contain, refuse};
use crate::kernels::numeric::parallel;
use crate::kernels::numeric::summary::Extent;
use crate::kernels::statistic::{Array, Data, Statistic};

/// Columns that are strided in memory are gathered this many at a time, a few cache lines wide.
const TILE: usize = 32;

pub struct Argument<'a> {
    pub name: &'a str,
    /// Whether its columns all go to the statistic at once, rather than one to each run.
    pub is_matrix: bool,
    pub keeps_nan: bool,
    pub accepts_infinity: bool,
}

/// An argument's numbers, with rows along the first axis and columns along the others.
pub struct Source<'a> {
    pub argument: Argument<'a>,
    pub memory: &'a [f64],
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
}

impl<'a> Source<'a> {
    fn start_of(&self, mut column: usize) -> usize {
        let mut start = 0;
        for (length, stride) in self.shape.iter().zip(&self.strides).skip(1).rev() {
            start += column % length * stride;
            column /= length;
        }
        start
    }

    fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    fn is_strided(&self) -> bool {
        self.strides[0] != 1 && self.shape[0] > 1 && !self.memory.is_empty()
    }

    /// The columns that these runs need, one after another, unless they can be borrowed as they lie.
    fn gather(&self, runs: Range<usize>) -> Vec<f64> {
        if !self.is_strided() {
            return Vec::new();
        }
        let columns = if self.argument.is_matrix { 0..self.width() } else { runs };
        let (rows, stride) = (self.shape[0], self.strides[0]);
        let starts: Vec<usize> = columns.map(|column| self.start_of(column)).collect();
        let mut tile = vec![0.0; starts.len() * rows];
        // Strips of eight rows, so that each column gets a whole cache line at a time.
        let whole = rows - rows % 8;
        for first in (0..whole).step_by(8) {
            let strip = &self.memory[first * stride..];
            for (column, &start) in tile.chunks_exact_mut(rows).zip(&starts) {
                let lines = &strip[start..=start + 7 * stride];
                for (row, slot) in column[first..first + 8].iter_mut().enumerate() {
                    *slot = lines[row * stride];
                }
            }
        }
        for (column, &start) in tile.chunks_exact_mut(rows).zip(&starts) {
            (whole..rows).for_each(|row| column[row] = self.memory[start + row * stride]);
        }
        tile
    }

    fn column<'t>(&self, column: usize, tile: &'t [f64], place: usize) -> Array<'t>
    where
        'a: 't,
    {
        let rows = self.shape[0];
        let values = match (self.argument.is_matrix, self.is_strided()) {
            (true, true) => tile,
            (true, false) => self.memory,
            (false, true) => &tile[place * rows..][..rows],
            (false, false) => &self.memory[self.start_of(column)..][..rows],
        };
        Array { values: values.into(), rows }
    }
}

pub struct Batch<'a> {
    pub statistic: &'a dyn Statistic,
    pub sources: Vec<Source<'a>>,
    pub design: &'a Arc<Design>,
    pub columns: usize,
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
    /// Calls `work` on each column and its equal share of `out`. A refused column's share is NaN.
    pub fn map<T: Send>(
        &self,
        out: &mut [f64],
        cost_each: usize,
        work: impl Fn(Column, &mut [f64]) -> Result<T> + Sync,
    ) -> Result<Vec<Outcome<T>>> {
        let share = out.len() / self.columns;
        let light = parallel::items_per_task(cost_each).min(TILE);
        let strided = self.sources.iter().any(Source::is_strided);
        let width = if strided { (self.columns / 8).clamp(light, TILE) } else { light };
        let mut rest = out;
        let tiles = parallel::ranges(self.columns, width).map(|columns| {
            let out = rest.split_off_mut(..columns.len() * share).expect("the shares are equal");
            (columns, out)
        });
        let tile_cost = cost_each.saturating_mul(width.min(self.columns));
        let outcomes = parallel::tracked_map(tiles, tile_cost, |(columns, out)| {
            let tiles: Vec<_> =
                self.sources.iter().map(|source| source.gather(columns.clone())).collect();
            let progress = parallel::Progress::over(columns.len());
            let each = |(place, column): (usize, usize)| {
                parallel::check()?;
                let out = &mut out[place * share..][..share];
                let arrays = self.sources.iter().zip(&tiles);
                let data =
                    arrays.map(|(source, tile)| source.column(column, tile, place)).collect();
                let run = || self.clean(column, data).and_then(|column| work(column, out));
                let outcome = contain(progress.step(run))?;
                Ok(outcome.inspect_err(|_| out.fill(f64::NAN)))
            };
            columns.enumerate().map(each).collect::<Result<Vec<_>>>()
        })?;
        let mut all = Vec::with_capacity(self.columns);
        outcomes.into_iter().for_each(|tile| all.extend(tile));
        Ok(all)
    }

    fn clean<'d>(&self, index: usize, data: Data<'d>) -> Result<Column<'d>> {
        let mut column = Column { index, data, design: self.design.clone(), former_units: None };
        if !column.data.iter().all(|array| Extent::of(&array.values).sum.is_finite()) {
            if let Some(kept) = self.complete_rows(&column.data) {
                if !self.omit {
                    return Err(Error::Missing);
                }
                column = self.without_missing(column, &kept)?;
            }
            for (array, source) in column.data.iter().zip(&self.sources) {
                if !source.argument.accepts_infinity
                    && array.values.iter().any(|value| value.is_infinite())
                {
                    return refuse(
                        Status::Infinite,
                        format!("`{}` holds an infinite value", source.argument.name),
                    );
                }
            }
        }
        let needed = self.statistic.minimum_rows();
        for (sample, source) in self.sources.iter().enumerate().take(self.design.sizes.len()) {
            let rows = column.design.sample_rows(sample);
            let (count, which) = match &column.design.weights {
                None => (rows.len(), ""),
                Some(weights) => {
                    (weights[rows].iter().filter(|&&w| w > 0.0).count(), " of positive weight")
                }
            };
            if count < needed {
                let message = format!(
                    "too few rows: `{}` needs at least {needed} rows{which}, and has {count}",
                    source.argument.name
                );
                return refuse(Status::TooFewRows, message);
            }
        }
        Ok(column)
    }

    /// Which rows hold no NaN, or `None` if none does.
    fn complete_rows(&self, data: &Data) -> Option<Vec<bool>> {
        let mut kept = vec![true; self.design.row_count()];
        for (index, array) in data.iter().enumerate() {
            if self.sources[index].argument.keeps_nan {
                continue;
            }
            let kept = &mut kept[self.design.argument_rows(index)];
            for column in array.columns() {
                kept.iter_mut().zip(column).for_each(|(kept, value)| *kept &= !value.is_nan());
            }
        }
        kept.contains(&false).then_some(kept)
    }

    fn without_missing<'d>(&self, mut column: Column<'d>, kept: &[bool]) -> Result<Column<'d>> {
        let (design, former_units) = self.design.omitting(kept)?;
        for (index, array) in column.data.iter_mut().enumerate() {
            let kept = &kept[self.design.argument_rows(index)];
            let mut rows: Vec<usize> = (0..kept.len()).filter(|&row| kept[row]).collect();
            if former_units.is_none() {
                // A row that stays with weight zero borrows a complete row's values: 0 * NaN is NaN.
                let stand_in = rows.first().copied().unwrap_or(0);
                rows = (0..kept.len()).map(|row| if kept[row] { row } else { stand_in }).collect();
            }
            *array = array.take(rows.into_iter());
        }
        Ok(Column { design: Arc::new(design), former_units, ..column })
    }
}
