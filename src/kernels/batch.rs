//! Runs a statistic on every column of its arguments, after dealing with NaN and infinity.

use std::borrow::Cow;
use std::ops::Range;

use super::design::Design;
use super::error::{Error, Refusal, Result, contain, refuse};
use super::parallel;
use super::statistics::{Array, Data, Statistic};
use super::summary::Extent;

/// Columns that are strided in memory are gathered this many at a time, a few cache lines wide.
const TILE: usize = 32;

/// An argument's numbers, with rows along the first axis and a batch along the others.
pub struct Source<'a> {
    pub name: String,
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

    fn is_strided(&self) -> bool {
        self.strides[0] != 1 && self.shape[0] > 1
    }

    /// These columns one after another, or nothing if they can be borrowed as they lie.
    fn gather(&self, columns: Range<usize>) -> Vec<f64> {
        if !self.is_strided() {
            return Vec::new();
        }
        let (rows, stride) = (self.shape[0], self.strides[0]);
        let starts: Vec<usize> = columns.map(|column| self.start_of(column)).collect();
        let mut tile = vec![0.0; starts.len() * rows];
        let (strips, rest) = (rows / 8, rows % 8);
        for strip in 0..strips {
            let lines: [&[f64]; 8] =
                std::array::from_fn(|row| &self.memory[(8 * strip + row) * stride..]);
            for (column, &start) in tile.chunks_exact_mut(rows).zip(&starts) {
                column[8 * strip..][..8].copy_from_slice(&lines.map(|line| line[start]));
            }
        }
        for (column, &start) in tile.chunks_exact_mut(rows).zip(&starts) {
            (rows - rest..rows).for_each(|row| column[row] = self.memory[start + row * stride]);
        }
        tile
    }

    fn column<'t>(&self, column: usize, tile: &'t [f64], place: usize) -> Array<'t>
    where
        'a: 't,
    {
        let start = if self.is_strided() {
            &tile[place * self.shape[0]..]
        } else {
            &self.memory[self.start_of(column)..]
        };
        Array { values: start[..self.shape[0]].into() }
    }
}

pub struct Batch<'a> {
    pub statistic: &'a dyn Statistic,
    pub sources: Vec<Source<'a>>,
    pub design: &'a Design,
    pub columns: usize,
    pub components: usize,
    pub omit: bool,
    pub accepts_infinity: bool,
}

/// One column's data and design, without its missing rows.
pub struct Column<'a> {
    pub data: Data<'a>,
    pub design: Cow<'a, Design>,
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
        let tiles = parallel::ranges(self.columns, width).zip(out.chunks_mut(width * share));
        let tile_cost = cost_each.saturating_mul(width.min(self.columns));
        let outcomes = parallel::try_map(tiles, tile_cost, |(columns, out)| {
            let tiles: Vec<_> =
                self.sources.iter().map(|source| source.gather(columns.clone())).collect();
            let each = |(place, (column, out)): (usize, (usize, &mut [f64]))| {
                let arrays = self.sources.iter().zip(&tiles);
                let data =
                    arrays.map(|(source, tile)| source.column(column, tile, place)).collect();
                let outcome = contain(self.clean(data).and_then(|column| work(column, out)))?;
                Ok(outcome.inspect_err(|_| out.fill(f64::NAN)))
            };
            columns.zip(out.chunks_mut(share)).enumerate().map(each).collect::<Result<Vec<_>>>()
        })?;
        let mut all = Vec::with_capacity(self.columns);
        outcomes.into_iter().for_each(|tile| all.extend(tile));
        Ok(all)
    }

    fn clean<'d>(&'d self, data: Data<'d>) -> Result<Column<'d>> {
        let mut column = Column { data, design: Cow::Borrowed(self.design), former_units: None };
        if !column.data.iter().all(|array| Extent::of(&array.values).sum.is_finite()) {
            if let Some(kept) = self.complete_rows(&column.data) {
                if !self.omit {
                    return Err(Error::Missing);
                }
                column = self.without_missing(column.data, &kept)?;
            }
            for (array, source) in column.data.iter().zip(&self.sources) {
                if !self.accepts_infinity && array.values.iter().any(|value| value.is_infinite()) {
                    return refuse(
                        "infinite",
                        format!("`{}` holds an infinite value", source.name),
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
                    source.name
                );
                return refuse("too_few_rows", message);
            }
        }
        Ok(column)
    }

    /// Which rows hold no NaN, or `None` if none does.
    fn complete_rows(&self, data: &Data) -> Option<Vec<bool>> {
        let mut kept = vec![true; self.design.row_count()];
        for (index, array) in data.iter().enumerate() {
            let kept = &mut kept[self.design.argument_rows(index)];
            kept.iter_mut()
                .zip(array.values.iter())
                .for_each(|(kept, value)| *kept &= !value.is_nan());
        }
        kept.contains(&false).then_some(kept)
    }

    fn without_missing<'d>(&self, mut data: Data<'d>, kept: &[bool]) -> Result<Column<'d>> {
        let (design, former_units) = self.design.omitting(kept)?;
        for (index, array) in data.iter_mut().enumerate() {
            let rows = array.values.iter().zip(&kept[self.design.argument_rows(index)]);
            array.values = match former_units {
                Some(_) => rows.filter(|(_, kept)| **kept).map(|(&value, _)| value).collect(),
                None => rows.map(|(&value, &kept)| if kept { value } else { 0.0 }).collect(),
            };
        }
        Ok(Column { data, design: Cow::Owned(design), former_units })
    }
}
