//! Statistics of count data, which depend only on how many rows fall in each cell of a table.
//!
//! They are functions of weighted sums whose terms are 0 or 1, and whose number follows from the
//! data. A `CountFormula` says which totals a cell adds to, and what the value is. It then has every
//! verb and design, and the gradient that the score interval needs.

use std::sync::{Arc, Mutex, PoisonError};

use super::change::{Change, Number};
use super::cross_table::{ABSENT, CrossTable, Variable};
use super::tape::Tape;
use crate::kernels::error::{Refusal, contain};
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// The totals that a row adds 1 to. Spare places are `ABSENT`.
pub type Terms = [u32; 2];
pub const NO_TERMS: Terms = [ABSENT; 2];

/// A table with more cells than this is resampled row by row.
const FEW_CELLS: usize = 12;

pub fn one_term(total: impl Into<u32>) -> Terms {
    [total.into(), ABSENT]
}

/// Adds `mass` to each of the `totals` that a cell has a term in.
#[inline]
pub fn add_terms(terms: Terms, mass: f64, totals: &mut [f64]) {
    terms.into_iter().filter(|&term| term != ABSENT).for_each(|term| totals[term as usize] += mass);
}

/// Scikit-learn's rule for a metric: 0 / 0 is 0.
pub fn over<N: Number>(part: N, whole: N) -> N {
    if whole.is_zero() { N::from(0.0) } else { part / whole }
}

/// `over` for a part and the rest of the whole.
pub fn rate<N: Number>(part: N, rest: N) -> N {
    if part.is_zero() && rest.is_zero() { N::from(0.0) } else { part.share(rest) }
}

pub trait CountFormula: Send + Sync + 'static {
    /// The number of totals. If there are two, the value must be the second's share of both.
    fn width(&self) -> usize;

    /// `cell` has a level for each argument, which is `ABSENT` in the other argument's sample.
    fn terms(&self, component: usize, cell: [u32; 2]) -> Terms;

    /// `full` has the totals of the full sample, which fix the classes.
    fn value<N: Number>(&self, component: usize, totals: &[N], full: &[f64]) -> N;

    fn range(&self) -> [f64; 2] {
        [0.0, 1.0]
    }

    /// Whether it averages so many ratios that their biases may outweigh its standard error.
    fn has_many_ratios(&self) -> bool {
        false
    }
}

/// A `CountFormula` of any type.
pub trait Counted: Send + Sync {
    fn width(&self) -> usize;
    fn terms(&self, component: usize, cell: [u32; 2]) -> Terms;
    fn range(&self) -> [f64; 2];
    fn has_many_ratios(&self) -> bool;
    fn value(&self, component: usize, totals: &[f64], full: &[f64]) -> f64;
    fn change(&self, component: usize, totals: &[Change], full: &[f64]) -> f64;
    /// Returns the value too. `totals` are the point's and then the full sample's.
    fn gradient(&self, component: usize, totals: [&[f64]; 2], tape: &Tape, out: &mut [f64]) -> f64;
}

impl<F: CountFormula> Counted for F {
    fn width(&self) -> usize {
        CountFormula::width(self)
    }

    fn terms(&self, component: usize, cell: [u32; 2]) -> Terms {
        CountFormula::terms(self, component, cell)
    }

    fn range(&self) -> [f64; 2] {
        CountFormula::range(self)
    }

    fn has_many_ratios(&self) -> bool {
        CountFormula::has_many_ratios(self)
    }

    fn value(&self, component: usize, totals: &[f64], full: &[f64]) -> f64 {
        let [low, high] = CountFormula::range(self);
        CountFormula::value(self, component, totals, full).clamp(low, high)
    }

    fn change(&self, component: usize, totals: &[Change], full: &[f64]) -> f64 {
        CountFormula::value(self, component, totals, full).by
    }

    fn gradient(&self, component: usize, totals: [&[f64]; 2], tape: &Tape, out: &mut [f64]) -> f64 {
        let [point, full] = totals;
        tape.gradient(point, out, |totals| CountFormula::value(self, component, totals, full))
    }
}

/// The statistic that a formula defines. Its arguments hold the levels of its variables.
pub struct OfCounts {
    pub formula: Arc<dyn Counted>,
    /// The number of levels of each argument.
    pub levels: Vec<u32>,
    pub components: usize,
}

impl Statistic for OfCounts {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let variable = |(argument, (array, &levels)): (usize, (&Array, &u32))| {
            let sample = argument.min(design.sizes.len() - 1);
            Variable::new(array.rows, levels, sample, |row| array.values[row])
        };
        let variables: Vec<_> = data.iter().zip(&self.levels).enumerate().map(variable).collect();
        let table = Arc::new(CrossTable::new(&variables, design));
        let masses = table.masses(design.all_rows());
        let component = |component| {
            let (formula, table) = (self.formula.clone(), table.clone());
            let mut point = Component { formula, component, table, full: Vec::new() };
            point.full = point.totals(&masses);
            point
        };
        let points = (0..self.components).map(component).collect();
        Ok(Box::new(Components { points, refusals: Mutex::default() }))
    }
}

struct Component {
    formula: Arc<dyn Counted>,
    component: usize,
    table: Arc<CrossTable>,
    /// The totals of the full sample.
    full: Vec<f64>,
}

impl Component {
    fn terms(&self, cell: usize) -> Terms {
        let levels = self.table.cells.of(cell);
        self.formula.terms(self.component, [levels[0], levels[levels.len() - 1]])
    }

    fn totals(&self, masses: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.formula.width()];
        for (cell, &mass) in masses.iter().enumerate().filter(|(_, mass)| **mass != 0.0) {
            add_terms(self.terms(cell), mass, &mut totals);
        }
        totals
    }

    fn value(&self, totals: &[f64]) -> f64 {
        self.formula.value(self.component, totals, &self.full)
    }

    /// What adding `by` to the totals adds to the value, or NaN where that must be refitted.
    fn change(&self, by: &[f64]) -> f64 {
        if self.full.iter().zip(by).any(|(from, by)| from + by < KEPT * from) {
            return f64::NAN;
        }
        let change = |(&from, &by)| Change { from, by };
        let (mut few, width) = ([Change::default(); 8], by.len());
        let changes = self.full.iter().zip(by).map(change);
        if width > few.len() {
            return self.formula.change(self.component, &changes.collect::<Vec<_>>(), &self.full);
        }
        few.iter_mut().zip(changes).for_each(|(slot, change)| *slot = change);
        self.formula.change(self.component, &few[..width], &self.full)
    }
}

impl Fitted for Component {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        out[0] = self.value(&self.totals(&self.table.masses(rows)));
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (pv_scale, width) = (design.pseudo_value_scale(), self.full.len());
        let CrossTable { cells, cell_of_row, .. } = self.table.as_ref();
        let terms: Vec<Terms> = (0..cells.count()).map(|cell| self.terms(cell)).collect();
        if design.is_plain() && cells.count() <= out.len() {
            // All rows of a cell have one deletion.
            let of_cell = parallel::try_map(&terms, 10 * width, |&terms| {
                let mut by = vec![0.0; width];
                add_terms(terms, -1.0, &mut by);
                Ok(-pv_scale * self.change(&by))
            })?;
            parallel::overwrite(out, |row| of_cell[cell_of_row[row] as usize]);
        } else {
            let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
                add_terms(terms[cell_of_row[row] as usize], copies * weight, totals);
            };
            design.for_each_change(width, add, out, |_, by, value| {
                value[0] = -pv_scale * self.change(by);
                Ok(())
            })?;
        }
        refit_gaps(self, design, estimate, out)?;
        if !Extent::of(out).sum.is_finite() {
            let unit = out.iter().position(|value| !value.is_finite()).unwrap_or(0);
            return no_finite_value().map_err(|error| error.without(unit));
        }
        let refitted = Tolerance::refitted(design);
        Ok(Tolerance { absolute: refitted.relative, ..refitted })
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, NO_EVENTS)
    }
}

const NO_EVENTS: &str = "as with no events or no errors (the default of `jel` allows for those)";

fn no_finite_value<T>() -> Result<T> {
    let message = "a denominator is zero. The default of `jel` gives an interval all the same";
    refuse(Status::Undefined, message)
}

struct Components {
    points: Vec<Component>,
    /// Those whose deletions have failed.
    refusals: Mutex<Vec<(usize, Refusal)>>,
}

impl Components {
    fn values(&self, masses: &[f64], out: &mut [f64]) {
        for (point, out) in self.points.iter().zip(out) {
            *out = point.value(&point.totals(masses));
            // An infinite replicate is a value, but not one of a component that is refused.
            if !out.is_finite() && !point.value(&point.full).is_finite() {
                *out = f64::NAN;
            }
        }
    }
}

impl Fitted for Components {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        self.values(&self.points[0].table.masses(rows), out);
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let mut tolerance = Tolerance::COPIED;
        for (point, out) in self.points.iter().zip(out.chunks_mut(design.unit_count())) {
            let estimate = &estimate[point.component..][..1];
            if estimate[0].is_nan() {
                continue;
            }
            match contain(point.deletions(design, estimate, out))? {
                Ok(found) => tolerance = found,
                Err(refusal) => {
                    out.fill(0.0);
                    let mut refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
                    refusals.push((point.component, refusal));
                }
            }
        }
        Ok(tolerance)
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let CrossTable { cells, cell_of_row, .. } = self.points[0].table.as_ref();
        // Sums of weights can leave a trace in an empty cell, where sums of counts cannot.
        let is_exact = !scheme.draws_blocks() || scheme.weights().is_none();
        let count = Some(cells.count()).filter(|&count| count <= FEW_CELLS && is_exact)?;
        let totals = TotalsTable::new(scheme, count, |row, copies, weight, masses: &mut [f64]| {
            masses[cell_of_row[row] as usize] += copies * weight;
        });
        Some(Box::new(move |stream, out| {
            let masses = &mut [0.0; FEW_CELLS][..count];
            totals.draw(stream, masses);
            self.values(masses, out);
            true
        }))
    }

    fn point(&self, component: usize) -> Option<&dyn Fitted> {
        Some(&self.points[component])
    }

    fn info(&self, _: &Design) -> FitInfo {
        let mut refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for point in self.points.iter().filter(|point| !point.value(&point.full).is_finite()) {
            if let Ok(Err(refusal)) = contain::<()>(no_finite_value()) {
                refusals.push((point.component, refusal));
            }
        }
        FitInfo { refusals, extras: Vec::new() }
    }

    fn degeneracy(&self, design: &Design, estimate: f64) -> (Status, &'static str) {
        self.points[0].degeneracy(design, estimate)
    }
}
