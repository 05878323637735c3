//! The sums of some rows, measured so that no offset or unit costs digits, and their changes.

use std::ops::Range;

use super::formula::{Denominator, Formula, Totals, is_dominated};
use crate::kernels::numeric::total_mass;
use crate::kernels::shared::change::Change;
use crate::kernels::statistic::prelude::*;

/// A step so short that the change along it is the derivative, which `Change` finds exactly.
const STEP: f64 = 1e-60;

/// Sums of the terms, the weights and the squared weights, or what a deletion adds to them.
#[derive(Clone, Copy)]
pub struct Sums<const K: usize> {
    pub terms: [f64; K],
    pub weight: f64,
    pub squared_weight: f64,
}

impl<const K: usize> Sums<K> {
    pub const ZERO: Self = Self { terms: [0.0; K], weight: 0.0, squared_weight: 0.0 };
    /// The numbers that one sample takes in a flat list, in the order of the fields.
    pub const WIDTH: usize = K + 2;

    #[inline(always)]
    pub fn unpack<const S: usize>(flat: &[f64]) -> [Self; S] {
        each(inline!(|sample| {
            let own = &flat[sample * Self::WIDTH..][..Self::WIDTH];
            Self { terms: simd::array(|k| own[k]), weight: own[K], squared_weight: own[K + 1] }
        }))
    }
}

/// A value for each sample. Unlike `std::array::from_fn` it is always inlined.
#[inline(always)]
pub fn each<T: Copy, const S: usize>(of_sample: impl Fn(usize) -> T) -> [T; S] {
    let mut values = [of_sample(0); S];
    for (sample, value) in values.iter_mut().enumerate().skip(1) {
        *value = of_sample(sample);
    }
    values
}

/// The centres and scales that suit some rows of one sample, and the sums measured in them.
#[derive(Clone, Copy)]
pub struct Centring<const P: usize, const K: usize> {
    centres: [f64; P],
    scales: [f64; P],
    /// Each variable's range, once it is scaled.
    widths: [f64; P],
    pub sums: Sums<K>,
}

impl<const P: usize, const K: usize> Centring<P, K> {
    /// `span` has the sample's place among the `rows` of all samples.
    pub fn new<F: Formula<P, K, S>, const S: usize>(
        formula: F,
        variables: [&[f64]; P],
        rows: Rows,
        span: Range<usize>,
    ) -> Result<Self> {
        let masses = rows.masses(span.clone());
        let masses = masses.as_deref();
        let (weight, squared_weight) = match (masses, rows.weights()) {
            (None, _) | (_, None) => [total_mass(span.len(), masses); 2].into(),
            (Some(masses), Some(weights)) => {
                let columns = [masses, &weights[span]];
                simd::sums(columns, inline!(|[mass, weight]| [mass, mass * weight])).into()
            }
        };
        let divisor = weight - formula.ddof() as f64 * squared_weight / weight;
        if !(weight > 0.0 && divisor > 1e-13 * weight) {
            return refuse(Status::TooFewRows, "too few rows with a positive weight remain");
        }
        let extents = variables.map(|values| Extent::weighted(values, masses));
        if let Some(p) =
            extents.iter().position(|extent| F::DIVIDES_BY_SPREAD && extent.width() == 0.0)
        {
            return refuse(Status::Constant, format!("`{}` is constant", ["x", "y"][p]));
        }
        let size = if F::READS_MEANS { Extent::magnitude } else { Extent::width };
        let scales = extents.map(|extent| unit_scale(size(&extent)));
        // Without squares the point nearest to zero serves, and keeps sums of counts exact.
        let centre = |extent: Extent| match K > P {
            true => extent.centre(weight),
            false => 0f64.max(extent.min).min(extent.max),
        };
        let centring = Self {
            centres: extents.map(centre),
            scales,
            widths: simd::array(|p| extents[p].width() * scales[p]),
            sums: Sums { weight, squared_weight, ..Sums::ZERO },
        };
        let terms = match masses {
            None => simd::sums(variables, inline!(move |row| centring.terms::<F, S>(row, 1.0))),
            Some(masses) => simd::sums(
                beside(variables, masses),
                inline!(move |row| centring.terms::<F, S>(simd::array(|p| row[p]), row[2])),
            ),
        };
        Ok(Self { sums: Sums { terms, ..centring.sums }, ..centring })
    }

    /// A row of mass zero contributes exact zeros, even if its powers would overflow.
    #[inline(always)]
    pub fn terms<F: Formula<P, K, S>, const S: usize>(
        &self,
        mut row: [f64; P],
        mass: f64,
    ) -> [f64; K] {
        for (p, value) in row.iter_mut().enumerate() {
            *value = if mass == 0.0 { 0.0 } else { (*value - self.centres[p]) * self.scales[p] };
        }
        let mut terms = F::terms(row);
        for term in &mut terms {
            *term *= mass;
        }
        terms
    }

    /// These sums, which were measured as its own are, as a formula reads them.
    #[inline(always)]
    pub fn totals(&self, Sums { terms, weight, squared_weight }: Sums<K>) -> Totals<f64, P, K> {
        let centres = simd::array(inline!(|p| self.centres[p] * self.scales[p]));
        let units = simd::array(inline!(|p| self.scales[p].recip()));
        Totals { weight, squared_weight, terms, centres, units }
    }

    #[inline(always)]
    fn changing(&self, by: Sums<K>) -> Totals<Change, P, K> {
        let from = self.totals(self.sums);
        Totals {
            weight: Change { from: from.weight, by: by.weight },
            squared_weight: Change { from: from.squared_weight, by: by.squared_weight },
            terms: simd::array(inline!(|k| Change { from: from.terms[k], by: by.terms[k] })),
            centres: from.centres,
            units: from.units,
        }
    }
}

/// The variables and one more column, which is the third whether there is one variable or two.
#[inline(always)]
pub fn beside<'a, const P: usize>(variables: [&'a [f64]; P], other: &'a [f64]) -> [&'a [f64]; 3] {
    const { assert!(P <= 2) };
    [variables[0], variables[P - 1], other]
}

/// A formula at the sums of each sample.
#[derive(Clone, Copy)]
pub struct Centred<F, const P: usize, const K: usize, const S: usize> {
    pub formula: F,
    pub samples: [Centring<P, K>; S],
}

impl<F: Formula<P, K, S>, const P: usize, const K: usize, const S: usize> Centred<F, P, K, S> {
    pub fn totals(&self) -> [Totals<f64, P, K>; S] {
        self.samples.map(|sample| sample.totals(sample.sums))
    }

    pub fn unit(&self) -> f64 {
        F::unit(self.totals().map(|totals| totals.units))
    }

    /// The formula's denominator, if it is zero at these totals.
    #[inline(always)]
    pub fn zero_denominator(totals: &[Totals<f64, P, K>; S]) -> Option<Denominator> {
        F::DENOMINATOR.filter(|denominator| denominator.is_zero(denominator.of(totals)))
    }

    /// Refuses a zero denominator.
    pub fn finite(self) -> Result<Self> {
        match Self::zero_denominator(&self.totals()).map(Denominator::refusal) {
            Some((status, cause)) => refuse(status, cause),
            None => Ok(self),
        }
    }

    pub fn value(&self) -> f64 {
        let totals = self.totals();
        let value = F::confine(self.formula.value(totals)) * self.unit();
        if Self::zero_denominator(&totals).is_some() { value * f64::INFINITY } else { value }
    }

    /// The change of the value, in its `unit`, or NaN where it must be refitted.
    #[inline(always)]
    pub fn change(&self, by: [Sums<K>; S]) -> f64 {
        let totals = each(inline!(|sample| self.samples[sample].changing(by[sample])));
        let mut is_unsafe = false;
        for own in totals {
            is_unsafe |= is_dominated(own.weight) | F::may_cancel(own);
        }
        // A spread cannot vanish unless the deletion dominates it, but a mean can.
        if let Some(denominator @ Denominator::Mean { .. }) = F::DENOMINATOR {
            let Change { from, by } = denominator.of(&totals);
            is_unsafe |= denominator.is_zero(((from + by).abs() - KEPT * from.abs()).max(0.0));
        }
        let value = self.formula.value(totals);
        if is_unsafe { f64::NAN } else { value.by }
    }

    /// That of deleting one row of the sample `SAMPLE`.
    #[inline(always)]
    pub fn row_change<const SAMPLE: usize>(&self, row: [f64; P], weight: f64) -> f64 {
        let terms = self.samples[SAMPLE].terms::<F, S>(row, -weight);
        let mut by = [Sums::ZERO; S];
        by[SAMPLE] = Sums { terms, weight: -weight, squared_weight: -weight * weight };
        self.change(by)
    }

    /// The totals, a very short way along this direction.
    fn along(&self, direction: [Sums<K>; S]) -> [Totals<Change, P, K>; S] {
        each(|sample| {
            let Sums { terms, weight, squared_weight } = direction[sample];
            self.samples[sample].changing(Sums {
                terms: terms.map(|term| STEP * term),
                weight: STEP * weight,
                squared_weight: STEP * squared_weight,
            })
        })
    }

    /// The second-order coefficient that the `noisy_denominator` D gives the value T, along the
    /// direction that is then asked for. It is -(dD / D) / dT.
    pub fn curvature(&self, direction: impl FnOnce() -> [Sums<K>; S]) -> Option<f64> {
        self.formula.noisy_denominator(self.totals())?;
        let totals = self.along(direction());
        let below = self.formula.noisy_denominator(totals)?;
        Some(-below.by / below.from / self.formula.value(totals).by / self.unit())
    }

    /// The size of the numbers whose rounding the deletions carry, in the value's `unit`.
    pub fn rounding_size(&self) -> f64 {
        if F::DIVIDES_BY_SPREAD {
            let Sums { terms, weight, .. } = self.samples[0].sums;
            return weight / terms[P..2 * P].iter().fold(f64::INFINITY, |a, &b| a.min(b));
        }
        if !F::READS_MEANS {
            return 1.0;
        }
        // What the value gains if each sum in turn is off by the size of its terms.
        let effect = |sample: usize, term: usize| {
            let (own, p) = (&self.samples[sample], term % P);
            let size = own.widths[p] + (own.centres[p] * own.scales[p]).abs() / 32.0;
            let mut direction = [Sums::ZERO; S];
            direction[sample].terms[term] =
                own.sums.weight * if term < P { size } else { size * own.widths[p] };
            self.formula.value(self.along(direction)).by.abs() / STEP
        };
        (0..S).flat_map(|sample| (0..K.min(2 * P)).map(move |term| effect(sample, term))).sum()
    }
}
