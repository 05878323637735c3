//! The deletions and resamples of any function of one least-squares fit.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::least_squares::LeastSquares;
use super::update::Update;
use crate::kernels::design::{AddTerms, FullSample};
use crate::kernels::numeric::linalg::{dot, multiply};
use crate::kernels::sampling::{Scheme, Stream, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// A row whose leverage is this near 1 determines a coefficient alone.
pub const ALONE: f64 = 1e-10;
/// The most entries in a table of every unit's totals.
const LARGEST_TABLE: usize = 1 << 23;
const CACHED_TABLE: usize = 1 << 20;

pub struct Sample<'a> {
    pub y: Array<'a>,
    pub x: Array<'a>,
    pub intercept: bool,
}

impl Sample<'_> {
    pub fn fit(&self, rows: Rows) -> Result<LeastSquares> {
        let masses = rows.masses(0..self.y.rows).map(Vec::from);
        LeastSquares::new(&self.y.values, &self.x, self.intercept, masses)
    }
}

/// A function of a regression, on some rows.
pub trait Target: Sized + Send + Sync + 'static {
    /// What the rows that enter the fit are called.
    const ROWS: &str = "rows";
    const TAKES_WEIGHTS: bool = true;

    fn new(sample: &Sample, rows: Rows) -> Result<Self>;

    fn fit(&self) -> &LeastSquares;

    fn write(&self, out: &mut [f64]);

    /// Further checks of the full fit, which a deletion or a resample need not pass.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Columns whose sums `write_change` needs beside the cross-products.
    fn terms(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Writes `factor` times the change of the value, given that of the sums of the `terms`.
    /// Returns false if only a refit would be accurate.
    fn write_change(&self, update: &Update, sums: &[f64], factor: f64, out: &mut [f64]) -> bool;

    /// `Fitted::deletions` of single rows, from each one's mass * residual / (1 - leverage).
    /// NaN asks for a refit.
    fn delete_rows(&self, design: &Design, press_residuals: &[f64], out: &mut [f64]) -> Result<()>;

    /// The rounding error of the deletions. It may also zero those that are only rounding error.
    fn tolerance(&self, design: &Design, deletions: &mut [f64]) -> Tolerance;

    /// By-products of deleting single rows.
    fn extras(&self, _sample: &Sample, _design: &Design, _leverages: &[f64]) -> Result<FitInfo> {
        Ok(FitInfo::default())
    }
}

pub struct Regression<T> {
    intercept: bool,
    target: PhantomData<T>,
}

impl<T> Regression<T> {
    pub fn new(intercept: bool) -> Self {
        Self { intercept, target: PhantomData }
    }
}

impl<T: Target> Statistic for Regression<T> {
    fn tags(&self) -> Tags {
        Tags { fixed_cost: 5000, takes_weights: T::TAKES_WEIGHTS, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [y, x] = arrays(data);
        let (rows, width) = (design.all_rows(), x.columns().len() + usize::from(self.intercept));
        let counts = |&row: &usize| rows.weight(row) > 0.0 && !y.values[row].is_nan();
        let count = (0..y.rows).filter(counts).take(width + 2).count();
        if count < width + 2 {
            let (name, needed) = (T::ROWS, width + 2);
            let which = if rows.weights().is_some() { " of positive weight" } else { "" };
            let message = format!(
                "too few {name}: {width} coefficients need at least {needed} {name}{which}, and there are {count}"
            );
            return refuse(Status::TooFewRows, message);
        }
        let sample = Sample { y, x, intercept: self.intercept };
        let full = parallel::enter(sample.x.values.len() * width, || T::new(&sample, rows))?;
        full.check()?;
        let prepared_on = design.full_sample();
        Ok(Box::new(Model { sample, prepared_on, full, leverages: OnceLock::new() }))
    }
}

struct Model<'a, T> {
    sample: Sample<'a>,
    prepared_on: FullSample,
    full: T,
    /// Set once single rows have been deleted.
    leverages: OnceLock<Vec<f64>>,
}

impl<T: Target> Model<'_, T> {
    fn delete_rows(&self, design: &Design, out: &mut [f64]) -> Result<()> {
        let fit = self.full.fit();
        let leverages = fit.leverages()?;
        if let Some(row) = leverages.iter().position(|leverage| 1.0 - leverage <= ALONE) {
            let message = "the columns are collinear: that row alone determines a coefficient (its leverage is 1)";
            return refuse(Status::Collinear, message).map_err(|error| error.without(row));
        }
        let mut press_residuals = vec![0.0; fit.rows];
        simd::fill(
            &mut press_residuals,
            [fit.residuals(), &leverages],
            inline!(|[residual, leverage]| residual / (1.0 - leverage)),
        );
        fit.masses.iter().for_each(|masses| multiply(&mut press_residuals, masses));
        self.full.delete_rows(design, &press_residuals, out)?;
        for (deletion, leverage) in out.iter_mut().zip(&leverages) {
            if 1.0 - leverage < KEPT {
                *deletion = f64::NAN;
            }
        }
        self.leverages.get_or_init(|| leverages);
        Ok(())
    }

    fn delete_units(&self, design: &Design, out: &mut [f64]) -> Result<()> {
        let (terms, factor) = (self.full.terms(), -design.pseudo_value_scale());
        let width = self.total_count(&terms);
        memory::require([design.strata.sizes.len(), width], "the cross-products of the strata");
        design.for_each_change(width, self.add_terms(&terms), out, |_, change, values| {
            if !self.write_change(change, factor, values) {
                values[0] = f64::NAN;
            }
            Ok(())
        })
    }

    fn total_count(&self, terms: &[f64]) -> usize {
        self.full.fit().product_count() + terms.len() / self.full.fit().rows
    }

    /// Lays the totals out as the cross-products and then the sums of the terms.
    fn add_terms(&self, terms: &[f64]) -> impl AddTerms {
        let fit = self.full.fit();
        move |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            let (products, sums) = totals.split_at_mut(fit.product_count());
            fit.add_products(row, copies * weight, products);
            for (term, sum) in sums.iter_mut().enumerate() {
                *sum += copies * weight * terms[term * fit.rows + row];
            }
        }
    }

    fn write_change(&self, change: &[f64], factor: f64, out: &mut [f64]) -> bool {
        let fit = self.full.fit();
        let (products, sums) = change.split_at(fit.product_count());
        fit.update(products)
            .is_some_and(|update| self.full.write_change(&update, sums, factor, out))
    }

    /// The totals of a resample, by a vectorized pass over all rows.
    fn sum_resample(
        &self,
        scheme: &Scheme,
        stream: Stream,
        terms: &[f64],
        totals: &mut [f64],
    ) -> Result<()> {
        let fit = self.full.fit();
        let mut masses = vec![0.0; fit.rows];
        scheme.draw_rows(stream, |_, _, row| masses[row] += 1.0);
        scheme.weights().iter().for_each(|weights| multiply(&mut masses, weights));
        let (products, sums) = totals.split_at_mut(fit.product_count());
        sums.iter_mut()
            .zip(terms.chunks(fit.rows))
            .for_each(|(sum, term)| *sum = dot(term, &masses));
        fit.write_products(&masses, products)
    }
}

impl<T: Target> Fitted for Model<'_, T> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        match rows.is(self.prepared_on) {
            true => self.full.write(out),
            false => T::new(&self.sample, rows)?.write(out),
        }
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        match design.deletes_single_rows() {
            true => self.delete_rows(design, out)?,
            false => self.delete_units(design, out)?,
        }
        refit_gaps(self, design, estimate, out)?;
        Ok(self.full.tolerance(design, out))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let (design, fit) = (scheme.design, self.full.fit());
        let terms = self.full.terms();
        let weights: Vec<f64> = (0..fit.rows).map(|row| design.all_rows().weight(row)).collect();
        let mut own = fit.own_products();
        own.extend(terms.chunks(fit.rows).map(|term| dot(term, &weights)));
        let lines = if scheme.draws_blocks() { fit.rows } else { design.unit_count() };
        // A table of totals pays if each line stands for several rows, or it fits in the cache.
        let is_small = own.len() <= 16 && lines * own.len() <= CACHED_TABLE;
        let pays = scheme.draws_blocks() || 4 * lines <= fit.rows || is_small;
        let table = (pays && lines * own.len() <= LARGEST_TABLE)
            .then(|| TotalsTable::new(scheme, own.len(), self.add_terms(&terms)));
        Some(Box::new(move |stream, out| {
            let mut totals = vec![0.0; own.len()];
            if let Some(table) = &table {
                table.draw(stream, &mut totals);
            } else if self.sum_resample(scheme, stream, &terms, &mut totals).is_err() {
                return false;
            }
            totals.iter_mut().zip(&own).for_each(|(total, own)| *total -= own);
            let is_accurate = self.write_change(&totals, 1.0, out);
            let estimate = &mut totals[..out.len()];
            self.full.write(estimate);
            out.iter_mut().zip(estimate).for_each(|(change, full)| *change += *full);
            is_accurate
        }))
    }

    fn info(&self, design: &Design) -> FitInfo {
        // The deletions have made the same refits, so only a stopped job can fail here.
        let extras = |leverages: &Vec<f64>| self.full.extras(&self.sample, design, leverages).ok();
        self.leverages.get().and_then(extras).unwrap_or_default()
    }

    fn degeneracy(&self, _design: &Design, _estimate: f64) -> (Status, &'static str) {
        (Status::NoVariation, "as for an exact fit or a constant response")
    }
}
