//! One element as a function of its cells' counts, and its interval and test.

use std::sync::Arc;

use ndarray::{Array2, aview2};

use crate::kernels::likelihood::score::{Allowance, CountFunction, Score, Share, deviation};
use crate::kernels::numeric::linalg;
use crate::kernels::numeric::linalg::dot;
use crate::kernels::shared::counts::{Counted, Terms, add_terms};
use crate::kernels::shared::cross_table::ABSENT;
use crate::kernels::shared::tape::Tape;
use crate::kernels::statistic::prelude::*;

/// A central difference steps this share of the leaf's standard error.
const STEP: f64 = 1e-4;
/// The fit copes with a jackknife variance up to this multiple of its own, and with a bias of up to
/// this many standard errors.
const TOLERATED_VARIANCE: f64 = 1.15;
const TOLERATED_BIAS: f64 = 0.25;

/// How the values of the leaves give that of an element.
pub enum Combination {
    Signs(Vec<f64>),
    /// It gets rows of the leaves' values and the element's number, and gives a value for each row.
    Function(Arc<dyn UserFunction>),
}

/// A leaf on the element's cells.
pub struct Part {
    pub formula: Arc<dyn Counted>,
    pub component: usize,
    pub terms: Vec<Terms>,
}

impl Part {
    fn add_up(&self, counts: &[f64], totals: &mut Vec<f64>) {
        totals.clear();
        totals.resize(self.formula.width(), 0.0);
        self.terms.iter().zip(counts).for_each(|(&terms, &count)| add_terms(terms, count, totals));
    }

    fn totals(&self, counts: &[f64]) -> Vec<f64> {
        let mut totals = Vec::new();
        self.add_up(counts, &mut totals);
        totals
    }
}

pub struct Element {
    pub parts: Arc<[Part]>,
    pub counts: Vec<f64>,
    pub estimate: f64,
    /// The variance in the design, over that of as many independent rows as the counts add up to.
    pub design_effect: f64,
    allowance: Allowance,
    /// What a `Combination::Function` knows it by.
    pub number: usize,
}

impl Element {
    pub fn new(
        parts: Arc<[Part]>,
        counts: Vec<f64>,
        combination: &Combination,
        number: usize,
    ) -> Result<Self> {
        let values = parts.iter().map(|part| {
            let totals = part.totals(&counts);
            part.formula.value(part.component, &totals, &totals)
        });
        let estimate = match combination {
            Combination::Signs(signs) => values.zip(signs).map(|(value, sign)| sign * value).sum(),
            Combination::Function(function) => {
                let row =
                    Array2::from_shape_vec((1, parts.len()), Vec::from_iter(values).into_std());
                call(function.as_ref(), &row.expect("there is one row"), number)?[0]
            }
        };
        let allowance = Allowance::default();
        let mut element = Self { parts, counts, estimate, design_effect: 1.0, allowance, number };
        if let Combination::Function(_) = combination
            && element.score(combination).deviation()? == 0.0
        {
            let message = "no variation: the function does not change near the estimate";
            return refuse(Status::NoVariation, message);
        }
        if estimate.is_finite() && element.parts.iter().any(|part| part.formula.has_many_ratios()) {
            element.allowance = element.jackknife_allowance(combination)?;
        }
        Ok(element)
    }

    /// From the change when one row of a cell is deleted, in the leaves that have many ratios.
    fn jackknife_allowance(&self, combination: &Combination) -> Result<Allowance> {
        let (mut function, mut scores) = (self.score(combination).function, self.counts.clone());
        function.at(&self.filled(), &mut scores)?;
        let mut changes = vec![0.0; scores.len()];
        for (leaf, part) in function.leaves.iter_mut().zip(self.parts.iter()) {
            if part.formula.has_many_ratios() {
                let (full, value) = (&leaf.full, |totals: &[f64]| {
                    part.formula.value(part.component, totals, &leaf.full)
                });
                let whole = value(full);
                leaf.slopes = parallel::try_map(0..full.len(), 3 * full.len(), |total| {
                    let (mut left, step) = (full.clone(), full[total].min(1.0));
                    left[total] -= step;
                    Ok(if step > 0.0 { (whole - value(&left)) / step } else { 0.0 })
                })?;
            }
            leaf.add_gradient(part, &mut changes);
        }
        let bias = -dot(&self.counts, &changes);
        let variance = deviation(&self.counts, &changes).powi(2)
            - bias * bias / self.counts.iter().sum::<f64>();
        Ok(Allowance {
            variance: (variance - TOLERATED_VARIANCE * deviation(&self.counts, &scores).powi(2))
                .max(0.0),
            bias: bias.signum() * (bias.abs() - TOLERATED_BIAS * variance.max(0.0).sqrt()).max(0.0),
        })
    }

    /// `critical` is that of X^2 over the design effect.
    pub fn interval(&self, combination: &Combination, critical: f64) -> Result<[f64; 2]> {
        let root = (critical * self.design_effect).sqrt();
        match self.share(combination) {
            Some(share) => Ok(share.interval(root)),
            None => self.score(combination).interval(root),
        }
    }

    /// X^2 over the design effect, negative where the data lie below the value.
    pub fn signed_statistic(&self, combination: &Combination, value: f64) -> Result<f64> {
        let root = match self.share(combination) {
            Some(share) => share.root(value),
            None => self.score(combination).root(value)?,
        };
        let statistic = root * root / self.design_effect;
        Ok(if self.estimate < value { -statistic } else { statistic })
    }

    /// The gradient at the `filled` counts.
    pub fn scores(&self, combination: &Combination) -> Result<Vec<f64>> {
        let mut scores = vec![0.0; self.counts.len()];
        self.score(combination).function.at(&self.filled(), &mut scores)?;
        Ok(scores)
    }

    /// The counts, with a little mass in each empty cell.
    fn filled(&self) -> Vec<f64> {
        let little = 0.01 / self.counts.len() as f64;
        self.counts.iter().map(|&count| if count > 0.0 { count } else { little }).collect()
    }

    /// Whether `interval` and `signed_statistic` are closed forms.
    pub fn is_share(&self, combination: &Combination) -> bool {
        matches!((combination, self.parts.as_ref()), (Combination::Signs(_), [part]) if part.formula.width() == 2)
    }

    /// Equal for two elements of one call only if they have the same answer for this input.
    pub fn fingerprint(&self, input: f64) -> Vec<u64> {
        let numbers = self.counts.iter().copied().chain([self.design_effect, input]);
        let mut words: Vec<u64> = numbers.map(f64::to_bits).collect();
        for Part { component, terms, .. } in self.parts.iter() {
            words.push(*component as u64);
            words.extend(terms.iter().map(|&[a, b]| u64::from(a) << 32 | u64::from(b)));
        }
        words
    }

    fn share(&self, combination: &Combination) -> Option<Share> {
        self.is_share(combination).then(|| {
            let (mut totals, cells) = ([0.0; 2], self.parts[0].terms.iter().zip(&self.counts));
            cells.for_each(|(&terms, &count)| add_terms(terms, count, &mut totals));
            Share(totals)
        })
    }

    fn score<'a>(&'a self, combination: &'a Combination) -> Score<'a, Function<'a>> {
        let leaf = |part: &Part| LeafState {
            full: part.totals(&self.counts),
            totals: Vec::new(),
            slopes: vec![0.0; part.formula.width()],
            value: f64::NAN,
            factor: 1.0,
        };
        let leaves = self.parts.iter().map(leaf).collect();
        let function = Function { element: self, combination, leaves, tape: Tape::default() };
        Score { counts: &self.counts, estimate: self.estimate, function, allowance: self.allowance }
    }
}

fn call(function: &dyn UserFunction, rows: &Array2<f64>, number: usize) -> Result<Vec<f64>> {
    function.call(&[rows.view(), aview2(&[[number as f64]])]).map(linalg::into_entries)
}

struct LeafState {
    full: Vec<f64>,
    totals: Vec<f64>,
    /// The gradient in the totals.
    slopes: Vec<f64>,
    value: f64,
    /// The element's slope in this leaf.
    factor: f64,
}

impl LeafState {
    fn add_gradient(&self, part: &Part, gradient: &mut [f64]) {
        for (slope, terms) in gradient.iter_mut().zip(&part.terms) {
            let terms = terms.iter().filter(|&&term| term != ABSENT);
            *slope += self.factor * terms.map(|&term| self.slopes[term as usize]).sum::<f64>();
        }
    }
}

struct Function<'a> {
    element: &'a Element,
    combination: &'a Combination,
    leaves: Vec<LeafState>,
    tape: Tape,
}

impl Function<'_> {
    /// The user's function, and its slope in each leaf by central differences.
    fn differentiate(
        &self,
        function: &dyn UserFunction,
        fitted: &[f64],
        scratch: &mut [f64],
    ) -> Result<(f64, Vec<f64>)> {
        let (count, least) = (self.leaves.len(), 0.1 / fitted.iter().sum::<f64>());
        let mut rows = Array2::from_shape_fn((1 + 2 * count, count), |(_, k)| self.leaves[k].value);
        for (k, (leaf, part)) in self.leaves.iter().zip(self.element.parts.iter()).enumerate() {
            scratch.fill(0.0);
            leaf.add_gradient(part, scratch);
            let step = STEP * deviation(fitted, scratch).max(least);
            let [low, high] = part.formula.range();
            rows[(1 + 2 * k, k)] -= step.min((leaf.value - low) / 2.0);
            rows[(2 + 2 * k, k)] += step.min((high - leaf.value) / 2.0);
        }
        let values = call(function, &rows, self.element.number)?;
        let slope = |k: usize| {
            (values[2 + 2 * k] - values[1 + 2 * k]) / (rows[(2 + 2 * k, k)] - rows[(1 + 2 * k, k)])
        };
        Ok((values[0], (0..count).map(slope).collect()))
    }
}

impl CountFunction for Function<'_> {
    fn at(&mut self, fitted: &[f64], gradient: &mut [f64]) -> Result<f64> {
        for (leaf, part) in self.leaves.iter_mut().zip(self.element.parts.iter()) {
            part.add_up(fitted, &mut leaf.totals);
            leaf.factor = 1.0;
            let totals = [leaf.totals.as_slice(), &leaf.full];
            leaf.value =
                part.formula.gradient(part.component, totals, &self.tape, &mut leaf.slopes);
        }
        let differences;
        let (value, factors) = match self.combination {
            Combination::Signs(signs) => {
                (self.leaves.iter().zip(signs).map(|(leaf, sign)| sign * leaf.value).sum(), signs)
            }
            Combination::Function(function) => {
                differences = self.differentiate(function.as_ref(), fitted, gradient)?;
                (differences.0, &differences.1)
            }
        };
        gradient.fill(0.0);
        for ((leaf, part), &factor) in
            self.leaves.iter_mut().zip(self.element.parts.iter()).zip(factors)
        {
            leaf.factor = factor;
            leaf.add_gradient(part, gradient);
        }
        Ok(value)
    }

    fn range(&self) -> [f64; 2] {
        let Combination::Signs(signs) = self.combination else {
            return [f64::NEG_INFINITY, f64::INFINITY];
        };
        let signed = self.element.parts.iter().zip(signs).map(|(part, &sign)| {
            let [low, high] = part.formula.range();
            if sign > 0.0 { [low, high] } else { [-high, -low] }
        });
        signed.fold([0.0; 2], simd::add)
    }

    fn may_have_pole(&self) -> bool {
        matches!(self.combination, Combination::Function(_))
    }
}
