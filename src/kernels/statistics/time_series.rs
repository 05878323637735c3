//! Autocorrelations and autoregression coefficients.
//!
//! A row keeps its neighbours from the original series whichever rows are deleted or drawn, so both
//! are functions of sums over rows. The mean is estimated again from the rows that remain.

use std::borrow::Cow;

use crate::kernels::design::{self, AddTerms, Counts};
use crate::kernels::numeric::linalg::{self, Correlation, Vector};
use crate::kernels::numeric::total_mass;
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// Rows with less than this share of a sum of squares are centred afresh.
const NARROW: f64 = 1e-3;
/// The most numbers that a table of prefix sums may hold.
const LARGEST_TABLE: usize = 1 << 24;

/// The rows are summed in at most this many parts.
const MOST_PARTS: usize = 64;

#[derive(Clone)]
pub enum Lagged {
    Autocorrelation { lags: Vec<usize> },
    Autoregression { order: usize },
}

impl Statistic for Lagged {
    fn tags(&self) -> Tags {
        Tags {
            minimum_rows: 4 * match self {
                Self::Autocorrelation { lags } => lags.iter().copied().max().unwrap_or(1),
                Self::Autoregression { order } => *order,
            },
            ..Tags::DEFAULT
        }
    }

    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [values] = arguments(data);
        if self.width() > LARGEST_TABLE / MOST_PARTS {
            memory::require([MOST_PARTS + 8, self.width()], "the sums of lagged products");
        }
        let full = self.measure(&values, None)?;
        let spreads = self.spreads(&full.totals).collect();
        Ok(Box::new(Series { kind: self.clone(), values, full, spreads }))
    }
}

/// The series, centred and scaled to suit some rows, and their totals.
///
/// The totals begin with the number of rows and their sum. For autocorrelations there follow the sum
/// of squares and, for each lag, the pairs' number, sum and sum of products. For an autoregression:
/// the number of complete rows, the sum at each lag from 0, and the lower triangle of products.
struct Measured {
    centred: Vec<f64>,
    totals: Vec<f64>,
}

impl Lagged {
    fn width(&self) -> usize {
        match self {
            Self::Autocorrelation { lags } => 3 + 3 * lags.len(),
            Self::Autoregression { order } => 3 + (order + 1) * (order + 4) / 2,
        }
    }

    fn add_terms(&self, z: &[f64]) -> impl AddTerms {
        move |t: usize, copies: f64, _: f64, totals: &mut [f64]| {
            totals[0] += copies;
            totals[1] += copies * z[t];
            match self {
                Self::Autocorrelation { lags } => {
                    totals[2] += copies * z[t] * z[t];
                    for (lag, sums) in lags.iter().zip(totals[3..].chunks_exact_mut(3)) {
                        if let Some(later) = z.get(t + lag) {
                            sums[0] += copies;
                            sums[1] += copies * (z[t] + later);
                            sums[2] += copies * z[t] * later;
                        }
                    }
                }
                &Self::Autoregression { order } if t >= order => {
                    totals[2] += copies;
                    let (sums, products) = totals[3..].split_at_mut(order + 1);
                    for (j, sum) in sums.iter_mut().enumerate() {
                        *sum += copies * z[t - j];
                        for (k, product) in products[j * (j + 1) / 2..][..=j].iter_mut().enumerate()
                        {
                            *product += copies * z[t - j] * z[t - k];
                        }
                    }
                }
                Self::Autoregression { .. } => {}
            }
        }
    }

    fn measure(&self, values: &[f64], counts: Counts) -> Result<Measured> {
        let masses = Rows::new(counts, None).masses(0..values.len());
        let extent = Extent::weighted(values, masses.as_deref());
        let count = total_mass(values.len(), masses.as_deref());
        if extent.width() == 0.0 {
            return refuse(Status::Constant, "the series is constant");
        }
        let (centre, scale) = (extent.centre(count), unit_scale(extent.width()));
        let mut centred = vec![0.0; values.len()];
        simd::fill(&mut centred, [values], inline!(move |[value]| (value - centre) * scale));
        let width = self.width();
        let length = parallel::items_per_task(width).max(values.len().div_ceil(MOST_PARTS));
        let parts =
            parallel::try_map(parallel::ranges(values.len(), length), length * width, |times| {
                let (add, mut totals) = (self.add_terms(&centred), vec![0.0; width]);
                for t in times {
                    if width > 1000 {
                        parallel::check()?;
                    }
                    add(t, design::copies(counts, t), 1.0, &mut totals);
                }
                Ok(totals)
            })?;
        let totals = (0..width).map(|k| parts.iter().map(|part| part[k]).sum()).collect();
        Ok(Measured { centred, totals })
    }

    /// A sum of products about the rows' own mean, from the factors' number, sum and products.
    fn central(totals: &[f64], [count, sum, products]: [f64; 3]) -> f64 {
        let mean = totals[1] / totals[0];
        products - mean * (sum - mean * count)
    }

    /// The central sum of products of the series at two lags of an autoregression.
    fn lag_product(order: usize, totals: &[f64], j: usize, k: usize) -> f64 {
        let product = totals[4 + order + j.max(k) * (j.max(k) + 1) / 2 + j.min(k)];
        Self::central(totals, [totals[2], totals[3 + j] + totals[3 + k], product])
    }

    /// The central sums of squares that the value rests on.
    fn spreads(&self, totals: &[f64]) -> impl Iterator<Item = f64> {
        let last = if let Self::Autoregression { order } = *self { order } else { 0 };
        (0..=last).map(move |lag| match *self {
            Self::Autocorrelation { .. } => {
                Self::central(totals, [totals[0], 2.0 * totals[1], totals[2]])
            }
            Self::Autoregression { order } => Self::lag_product(order, totals, lag, lag),
        })
    }

    fn value(&self, totals: &[f64], out: &mut [f64]) -> Result<()> {
        let &Self::Autoregression { order } = self else {
            let spread: f64 = self.spreads(totals).sum();
            for (value, &sums) in out.iter_mut().zip(totals[3..].as_chunks().0) {
                *value = Self::central(totals, sums) / spread;
            }
            return Ok(());
        };
        let product = |j, k| Self::lag_product(order, totals, j, k);
        if order == 1 && product(1, 1) > 0.0 {
            out[0] = product(1, 0) / product(1, 1);
            return Ok(());
        }
        let products = linalg::from_fn(order, order, |j, k| product(j + 1, k + 1));
        let target = Vector::from_fn(order, |j, _| product(j + 1, 0));
        let Some(coefficients) = Correlation::new(products).solve(target, 1e-6) else {
            return refuse(Status::Collinear, "the lagged series are collinear: lower `order`");
        };
        out.copy_from_slice(coefficients.as_slice());
        Ok(())
    }
}

struct Series<'a> {
    kind: Lagged,
    values: Cow<'a, [f64]>,
    full: Measured,
    spreads: Vec<f64>,
}

impl Series<'_> {
    /// Writes the value from totals about the whole series' centre. False if they have cancelled.
    fn trusted_value(&self, totals: &[f64], out: &mut [f64]) -> bool {
        self.kind.spreads(totals).zip(&self.spreads).all(|(spread, full)| spread > NARROW * full)
            && self.kind.value(totals, out).is_ok()
    }
}

impl Fitted for Series<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        match rows.unweighted()? {
            None => self.kind.value(&self.full.totals, out),
            counts => self.kind.value(&self.kind.measure(&self.values, counts)?.totals, out),
        }
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (add, pv_scale) =
            (self.kind.add_terms(&self.full.centred), design.pseudo_value_scale());
        design.for_each_change(self.kind.width(), add, out, |_, change, values| {
            let totals: Vec<f64> =
                self.full.totals.iter().zip(change).map(|(a, b)| a + b).collect();
            if !self.trusted_value(&totals, values) {
                values[0] = f64::NAN;
            }
            as_deletions(values, estimate, pv_scale);
            Ok(())
        })?;
        refit_gaps(self, design, estimate, out)?;
        Ok(Tolerance::refitted(design))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let width = self.kind.width();
        if width * self.values.len() > LARGEST_TABLE {
            return None;
        }
        let table = TotalsTable::new(scheme, width, self.kind.add_terms(&self.full.centred));
        Some(Box::new(move |stream, out| {
            let mut totals = vec![0.0; width];
            table.draw(stream, &mut totals);
            self.trusted_value(&totals, out)
        }))
    }
}
