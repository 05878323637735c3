//! Counts the rows of many elements. Neighbours on the same columns share one pass.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ndarray::ArrayView2;

use super::design_effect::Scaled;
use super::element::{Combination, Element, Part};
use crate::kernels::engine::batch::Outcome;
use crate::kernels::engine::omission::{Omission, SampleSizes};
use crate::kernels::error::{Refusal, contain};
use crate::kernels::shared::counts::{Counted, NO_TERMS, Terms};
use crate::kernels::shared::cross_table::{
    ABSENT, Cells, CrossTable, Variable, number_combinations,
};
use crate::kernels::statistic::prelude::*;

/// Rows by columns. Among floats, NaN is a row that the variable does not cover.
pub enum Codes<'a> {
    Bytes(ArrayView2<'a, u8>),
    Floats(ArrayView2<'a, f64>),
}

/// Where each element finds one of its variables.
pub struct Source<'a> {
    pub codes: Codes<'a>,
    /// For each element.
    pub columns: &'a [isize],
    pub levels: u32,
    /// The sample of the design whose rows it has.
    pub sample: usize,
    /// The rows that it covers are scaled as one sample with all others that have this number.
    /// A true label has none, since it counts only beside a prediction.
    pub scaled_with: Option<u32>,
}

pub struct Leaf<'a> {
    pub formula: Arc<dyn Counted>,
    /// The sources of its first and last argument.
    pub sources: [usize; 2],
    /// For each element.
    pub components: &'a [isize],
}

/// Elements that combine their leaves in the same way.
pub struct Elements<'a> {
    pub design: &'a Design,
    pub sources: Vec<Source<'a>>,
    pub leaves: Vec<Leaf<'a>>,
    pub combination: &'a Combination,
    pub numbers: &'a [isize],
}

#[derive(Default)]
pub struct Tabulated {
    /// `None` for a refused element.
    pub elements: Vec<Option<Element>>,
    pub refusals: Vec<(usize, Refusal)>,
    /// The first element of each run that lost rows.
    pub omitted: Vec<(usize, SampleSizes)>,
}

impl Tabulated {
    fn add(&mut self, element: usize, outcome: Outcome<Element>) {
        self.elements.push(outcome.map_err(|refusal| self.refusals.push((element, refusal))).ok());
    }
}

/// An element's cells, which the next column's element can nearly always reuse.
struct Merged {
    /// `ABSENT` for a cell of the table that no leaf reads.
    of_cell: Vec<u32>,
    count: usize,
    parts: Arc<[Part]>,
}

#[derive(Default)]
struct Layout {
    cells: Option<Cells>,
    sample_of_cell: Vec<u32>,
    merged: Vec<Merged>,
}

impl Elements<'_> {
    pub fn tabulate(&self) -> Result<Tabulated> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for element in 0..self.numbers.len() {
            let continues =
                |source: &Source| source.columns[element] == source.columns[element - 1];
            match runs.last_mut() {
                Some(run) if self.sources.iter().all(continues) => run.end += 1,
                _ => runs.push(element..element + 1),
            }
        }
        let cost_each = 300 + self.design.row_count() * self.sources.len();
        let length = parallel::items_per_task(cost_each).max(runs.len() / 64);
        let tasks = parallel::tracked_map(runs.chunks(length), length * cost_each, |runs| {
            let (mut layout, mut found) = (Layout::default(), Tabulated::default());
            found.elements.reserve(runs.iter().map(Range::len).sum());
            for run in runs {
                parallel::check()?;
                if let Err(refusal) = contain(self.run(run.clone(), &mut layout, &mut found))? {
                    run.clone().for_each(|element| found.add(element, Err(refusal.clone())));
                }
            }
            Ok(found)
        })?;
        let mut all = Tabulated::default();
        all.elements.reserve(self.numbers.len());
        for task in tasks {
            all.elements.extend(task.elements);
            all.refusals.extend(task.refusals);
            all.omitted.extend(task.omitted);
        }
        Ok(all)
    }

    /// Adds a run of elements on the same columns, unless it refuses them all.
    fn run(&self, run: Range<usize>, layout: &mut Layout, found: &mut Tabulated) -> Result<()> {
        let mut variables: Vec<_> = self.sources.iter().map(|s| s.variable(run.start)).collect();
        let (design, sizes) = self.omit(&mut variables)?;
        found.omitted.extend(sizes.map(|sizes| (run.start, sizes)));
        let table = CrossTable::new(&variables, &design);
        drop(variables);
        if layout.cells.as_ref() != Some(&table.cells) {
            let sample = |cell: &[u32]| {
                let present = self.sources.iter().zip(cell).filter(|(_, level)| **level != ABSENT);
                present.filter_map(|(source, _)| source.scaled_with).max().unwrap_or(0)
            };
            let sample_of_cell = table.cells.iter().map(sample).collect();
            *layout =
                Layout { cells: Some(table.cells.clone()), sample_of_cell, merged: Vec::new() };
        }
        let is_plain = design.is_plain() && design.strata.of_unit.is_none();
        let scaled = (!is_plain).then(|| Scaled::new(&design, &table, &layout.sample_of_cell));
        let plain = if is_plain { table.masses(Rows::All) } else { Vec::new() };
        let of_cells = scaled.as_ref().map_or(&plain, |scaled| &scaled.counts);
        let element = |element: usize, merged: &Merged| {
            let mut counts = vec![0.0; merged.count];
            for (&own, count) in merged.of_cell.iter().zip(of_cells) {
                counts.get_mut(own as usize).into_iter().for_each(|total| *total += count);
            }
            let number = self.numbers[element] as usize;
            let mut own = Element::new(merged.parts.clone(), counts, self.combination, number)?;
            if let Some(scaled) = &scaled {
                let scores = own.scores(self.combination)?;
                let score = |&cell: &u32| scores.get(cell as usize).copied().unwrap_or(0.0);
                own.design_effect =
                    scaled.design_effect(merged.of_cell.iter().map(score).collect())?;
            }
            Ok(own)
        };
        let cell_count = table.cells.count();
        if cell_count * run.len() > simd::CHUNK {
            let each = |index| contain(element(index, &self.merge(index, &table.cells)));
            let outcomes = parallel::try_map(run.clone(), 30 * cell_count, each)?;
            run.zip(outcomes).for_each(|(index, outcome)| found.add(index, outcome));
            return Ok(());
        }
        for (place, index) in run.enumerate() {
            let is_same =
                |(part, leaf): (&Part, &Leaf)| part.component as isize == leaf.components[index];
            if !layout
                .merged
                .get(place)
                .is_some_and(|own| own.parts.iter().zip(&self.leaves).all(is_same))
            {
                layout.merged.truncate(place);
                layout.merged.push(self.merge(index, &table.cells));
            }
            found.add(index, contain(element(index, &layout.merged[place]))?);
        }
        Ok(())
    }

    /// Takes out the rows that no leaf covers.
    fn omit(&self, variables: &mut [Variable]) -> Result<(Cow<'_, Design>, Option<SampleSizes>)> {
        let whole = self.design;
        if !variables.iter().any(|variable| variable.has_gaps) {
            return Ok((Cow::Borrowed(whole), None));
        }
        let mut covered = vec![false; whole.row_count()];
        for (variable, source) in variables.iter().zip(&self.sources) {
            let rows = covered[whole.sample_rows(source.sample)].iter_mut().zip(&variable.codes);
            rows.for_each(|(flag, &code)| *flag |= code != ABSENT && source.scaled_with.is_some());
        }
        let counts = |row: usize| covered[row] && whole.all_rows().weight(row) > 0.0;
        if !(0..whole.sizes.len()).all(|sample| whole.sample_rows(sample).any(counts)) {
            return refuse(Status::TooFewRows, "too few rows: a sample has none that is complete");
        }
        let Omission { design, rows, former_units } = Omission::new(whole, &covered)?;
        for variable in variables {
            let (sample, first) = (variable.sample, whole.sample_rows(variable.sample).start);
            let codes = rows[design.sample_rows(sample)]
                .iter()
                .map(|&row| variable.codes[row as usize - first]);
            *variable = Variable::of_codes(codes.collect(), variable.levels, sample);
        }
        let sizes = covered
            .contains(&false)
            .then(|| SampleSizes::new(whole, &design, former_units.as_deref()));
        Ok((Cow::Owned(design), sizes))
    }

    fn merge(&self, element: usize, cells: &Cells) -> Merged {
        let of_leaf = |leaf: &Leaf| -> Vec<Terms> {
            let component = leaf.components[element] as usize;
            cells
                .iter()
                .map(|cell| leaf.formula.terms(component, leaf.sources.map(|own| cell[own])))
                .collect()
        };
        let terms: Vec<_> = self.leaves.iter().map(of_leaf).collect();
        let (mut of_cell, mut firsts) =
            number_combinations(cells.count(), 2 * terms.len(), |k, cell| {
                terms[k / 2][cell][k % 2]
            });
        let is_unread = |&cell: &u32| terms.iter().all(|terms| terms[cell as usize] == NO_TERMS);
        if let Some(unread) = firsts.iter().position(is_unread) {
            firsts.remove(unread);
            for own in &mut of_cell {
                *own = if *own as usize == unread {
                    ABSENT
                } else {
                    *own - u32::from(*own as usize > unread)
                };
            }
        }
        let part = |(leaf, terms): (&Leaf, &Vec<Terms>)| Part {
            formula: leaf.formula.clone(),
            component: leaf.components[element] as usize,
            terms: firsts.iter().map(|&cell| terms[cell as usize]).collect(),
        };
        Merged {
            of_cell,
            count: firsts.len(),
            parts: self.leaves.iter().zip(&terms).map(part).collect(),
        }
    }
}

impl Source<'_> {
    fn variable(&self, element: usize) -> Variable {
        let (column, levels, sample) = (self.columns[element] as usize, self.levels, self.sample);
        match &self.codes {
            Codes::Floats(codes) => {
                let codes = codes.column(column);
                Variable::new(codes.len(), levels, sample, |row| codes[row])
            }
            Codes::Bytes(codes) => {
                let codes = codes.column(column);
                let codes = match codes.as_slice() {
                    Some(codes) => codes.iter().map(|&code| code.into()).collect(),
                    None => (0..codes.len()).map(|row| codes[row].into()).collect(),
                };
                Variable { codes, levels, sample, has_gaps: false }
            }
        }
    }
}
