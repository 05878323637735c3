//! Statistics that are smooth functions of sums of powers of centred variables.
//!
//! A `Formula` names its terms and its value. It then has weights, linear-time deletion in every
//! design, and replicates that cost one addition for each draw.

use std::borrow::Cow;

use super::change::{Change, Number};
use crate::kernels::design::{AddTerms, FullSample};
use crate::kernels::numeric::total_mass;
use crate::kernels::sampling::{Scheme, TotalsTable};
use crate::kernels::statistic::prelude::*;

/// A resample with less than this share of the sample's sum of squares is centred afresh.
const NARROW: f64 = 0.01;

/// Sums over the rows, of their weights, their squared weights and their weighted terms.
#[derive(Clone, Copy)]
pub struct Totals<N, const K: usize> {
    pub weight: N,
    pub squared_weight: N,
    pub terms: [N; K],
}

impl<N: Number, const K: usize> Totals<N, K> {
    /// The sum of products about the means, given the places of each factor and of their product.
    #[inline(always)]
    pub fn central(&self, first: usize, second: usize, product: usize) -> N {
        self.terms[product] - self.terms[first] * self.terms[second] * (N::from(1.0) / self.weight)
    }

    /// n - ddof. With weights and ddof = 1, dividing by it gives the mean over distinct pairs.
    #[inline(always)]
    pub fn divisor(&self, ddof: usize) -> N {
        self.weight - N::from(ddof as f64) * self.squared_weight / self.weight
    }
}

/// A statistic of `P` variables through `K` sums.
pub trait Formula<const P: usize, const K: usize>: Copy + Send + Sync + 'static {
    const FEWEST_ROWS: usize = 3;
    const TAKES_WEIGHTS: bool = true;
    /// Whether the value is undefined for a constant variable.
    const DIVIDES_BY_SPREAD: bool = false;
    const DEGENERACY: &str = "as for constant data";

    /// The variables, then their squares, then any other terms.
    fn terms(variables: [f64; P]) -> [f64; K];

    fn value<N: Number>(self, totals: Totals<N, K>) -> N;

    /// The unit of the value, given the unit of each variable.
    fn unit(_units: [f64; P]) -> f64 {
        1.0
    }

    fn ddof(self) -> usize {
        0
    }

    /// Brings a value that rounding has pushed out of its range back.
    fn confine(value: f64) -> f64 {
        value
    }
}

/// The statistic that a formula defines.
pub struct OfPowerSums<F, const P: usize, const K: usize>(pub F);

impl<F: Formula<P, K>, const P: usize, const K: usize> Statistic for OfPowerSums<F, P, K> {
    fn tags(&self) -> Tags {
        Tags {
            minimum_rows: F::FEWEST_ROWS.max(self.0.ddof() + 2),
            takes_weights: F::TAKES_WEIGHTS && self.0.ddof() <= 1,
            ..Tags::DEFAULT
        }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let (formula, variables) = (self.0, arguments(data));
        let full = Centring::new(formula, slices(&variables), design.all_rows())?;
        Ok(Box::new(PowerSums { formula, variables, prepared_on: design.full_sample(), full }))
    }
}

struct PowerSums<'a, F, const P: usize, const K: usize> {
    formula: F,
    variables: [Cow<'a, [f64]>; P],
    prepared_on: FullSample,
    full: Centring<P, K>,
}

/// The centres and scales that suit some rows, and the totals measured in them.
#[derive(Clone, Copy)]
struct Centring<const P: usize, const K: usize> {
    centres: [f64; P],
    scales: [f64; P],
    totals: Totals<f64, K>,
}

fn slices<'a, const P: usize>(variables: &'a [Cow<[f64]>; P]) -> [&'a [f64]; P] {
    simd::array(|p| variables[p].as_ref())
}

impl<const P: usize, const K: usize> Centring<P, K> {
    fn new<F: Formula<P, K>>(formula: F, variables: [&[f64]; P], rows: Rows) -> Result<Self> {
        let count = variables[0].len();
        let masses = rows.masses(0..count);
        let masses = masses.as_deref();
        let (weight, squared_weight) = match (masses, rows.weights()) {
            (None, _) | (_, None) => [total_mass(count, masses); 2].into(),
            (Some(masses), Some(weights)) => {
                simd::sums([masses, weights], inline!(|[mass, weight]| [mass, mass * weight]))
                    .into()
            }
        };
        let totals = Totals { weight, squared_weight, terms: [0.0; K] };
        if !(weight > 0.0 && totals.divisor(formula.ddof()) > 1e-13 * weight) {
            return refuse(Status::TooFewRows, "too few rows with a positive weight remain");
        }
        let extents = variables.map(|values| Extent::weighted(values, masses));
        if let Some(p) =
            extents.iter().position(|extent| F::DIVIDES_BY_SPREAD && extent.width() == 0.0)
        {
            return refuse(Status::Constant, format!("`{}` is constant", ["x", "y"][p]));
        }
        let centres = extents.map(|extent| extent.centre(weight));
        let centring =
            Self { centres, scales: extents.map(|extent| unit_scale(extent.width())), totals };
        let terms = match masses {
            None => simd::sums(variables, inline!(move |row| centring.terms::<F>(row, 1.0))),
            Some(masses) => {
                let columns = [variables[0], variables[P - 1], masses];
                simd::sums(
                    columns,
                    inline!(move |row| centring.terms::<F>(simd::array(|p| row[p]), row[2])),
                )
            }
        };
        Ok(Self { totals: Totals { terms, ..totals }, ..centring })
    }

    /// A row of mass zero contributes exact zeros, even if its powers would overflow.
    #[inline(always)]
    fn terms<F: Formula<P, K>>(&self, mut row: [f64; P], mass: f64) -> [f64; K] {
        for (p, value) in row.iter_mut().enumerate() {
            *value = if mass == 0.0 { 0.0 } else { (*value - self.centres[p]) * self.scales[p] };
        }
        let mut terms = F::terms(row);
        for term in &mut terms {
            *term *= mass;
        }
        terms
    }

    fn unit<F: Formula<P, K>>(&self) -> f64 {
        F::unit(self.scales.map(f64::recip))
    }

    /// The change of the value, in the scaled unit, or NaN where it must be refitted.
    #[inline(always)]
    fn change<F: Formula<P, K>>(&self, formula: F, by: Totals<f64, K>) -> f64 {
        let from = self.totals;
        let mut dominant = by.weight < -DOMINANT * from.weight;
        for square in P..2 * P {
            dominant |= by.terms[square] < -DOMINANT * from.terms[square];
        }
        let value = formula.value(Totals {
            weight: Change { from: from.weight, by: by.weight },
            squared_weight: Change { from: from.squared_weight, by: by.squared_weight },
            terms: simd::array(inline!(|k| Change { from: from.terms[k], by: by.terms[k] })),
        });
        if dominant { f64::NAN } else { value.by }
    }

    #[inline(always)]
    fn row_change<F: Formula<P, K>>(&self, formula: F, row: [f64; P], weight: f64) -> f64 {
        let terms = self.terms::<F>(row, -weight);
        self.change(formula, Totals { weight: -weight, squared_weight: -weight * weight, terms })
    }
}

impl<F: Formula<P, K>, const P: usize, const K: usize> PowerSums<'_, F, P, K> {
    /// Lays the totals out as the terms, the weight and the squared weight.
    fn add_terms(&self) -> impl AddTerms {
        let variables = slices(&self.variables);
        move |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            let terms = self.full.terms::<F>(variables.map(|values| values[row]), copies * weight);
            totals.iter_mut().zip(terms).for_each(|(total, term)| *total += term);
            totals[K] += copies * weight;
            totals[K + 1] += copies * weight * weight;
        }
    }

    fn unpack(totals: &[f64]) -> Totals<f64, K> {
        Totals {
            terms: simd::array(|k| totals[k]),
            weight: totals[K],
            squared_weight: totals[K + 1],
        }
    }
}

impl<F: Formula<P, K>, const P: usize, const K: usize> Fitted for PowerSums<'_, F, P, K> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let centring = match rows.is(self.prepared_on) {
            true => self.full,
            false => Centring::new(self.formula, slices(&self.variables), rows)?,
        };
        out[0] = F::confine(self.formula.value(centring.totals)) * centring.unit::<F>();
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (formula, full, variables) = (self.formula, self.full, slices(&self.variables));
        let (pv_scale, unit) = (design.pseudo_value_scale(), full.unit::<F>());
        match &design.weights {
            _ if !design.deletes_single_rows() => {
                design.for_each_change(K + 2, self.add_terms(), out, |_, change, value| {
                    value[0] = -pv_scale * full.change(formula, Self::unpack(change)) * unit;
                    Ok(())
                })?;
            }
            None => simd::fill(
                out,
                variables,
                inline!(move |row| -pv_scale * full.row_change(formula, row, 1.0) * unit),
            ),
            Some(weights) => {
                let columns = [variables[0], variables[P - 1], weights];
                simd::fill(
                    out,
                    columns,
                    inline!(move |row| {
                        -pv_scale * full.row_change(formula, simd::array(|p| row[p]), row[2]) * unit
                    }),
                );
            }
        }
        refit_gaps(self, design, estimate, out)?;
        let narrowest = full.totals.terms[P..2 * P].iter().fold(f64::INFINITY, |a, &b| a.min(b));
        Ok(Tolerance::direct(if F::DIVIDES_BY_SPREAD {
            full.totals.weight / narrowest
        } else {
            unit
        }))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        let table = TotalsTable::new(scheme, K + 2, self.add_terms());
        let unit = self.full.unit::<F>();
        Some(Box::new(move |stream, out| {
            let mut sums = [0.0; 8];
            table.draw(stream, &mut sums[..K + 2]);
            let totals = Self::unpack(&sums);
            out[0] = F::confine(self.formula.value(totals)) * unit;
            let squares = |p: usize| totals.terms[P + p].max(self.full.totals.terms[P + p]);
            (0..P).all(|p| totals.central(p, p, P + p) > NARROW * squares(p))
        }))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, F::DEGENERACY)
    }
}
