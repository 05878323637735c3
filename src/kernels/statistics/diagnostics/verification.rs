//! Sensitivity and specificity when disease is verified for only some rows.
//!
//! Two logistic models may be fitted: of disease, on the verified rows, and of verification. A
//! deletion is defined as one Newton step from the full solution on the stacked equations, which
//! survives a deletion that would separate the data.

use std::borrow::Cow;

use super::logistic::{Failure, Logistic, Predictors, decompose};
use crate::kernels::design::{self, Counts};
use crate::kernels::numeric::linalg::{self, Matrix, Vector, add_scaled, dot};
use crate::kernels::numeric::simd::add;
use crate::kernels::shared::floors::{self, Floor};
use crate::kernels::statistic::prelude::*;

/// If a verified row's probability of verification is below this, the rates get floors.
const SMALL_PROBABILITY: f64 = 0.1;
/// A floor's standard error is this many times the effect of one more verified row. At the level 0.95
/// that allows for 4.9 rows, between the Poisson bounds for a count of 0 and of 1.
const UNSEEN_ROWS: f64 = 2.5;
const DISEASE: usize = 0;
const VERIFICATION: usize = 1;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
pub enum Method {
    #[strum(serialize = "dr")]
    DoublyRobust,
    #[strum(serialize = "ipw")]
    InverseProbability,
    #[strum(serialize = "msi")]
    MeanScore,
    #[strum(serialize = "fi")]
    FullImputation,
}

#[derive(Clone, Copy)]
pub struct SensitivitySpecificity {
    pub cutoff: f64,
    pub method: Method,
    /// Whether the last argument holds each row's probability of verification.
    pub known_probability: bool,
}

impl Statistic for SensitivitySpecificity {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 4, fixed_cost: 20_000, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, mut data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let known = self.known_probability.then(|| data.pop()).flatten().map(|array| array.values);
        let disease = data.remove(1).values;
        if let Some(value) = disease.iter().find(|&&d| d != 0.0 && d != 1.0 && !d.is_nan()) {
            let message =
                format!("`disease` must be 1, 0, or NaN where it was not verified, not {value}");
            return refuse(Status::Invalid, message);
        }
        if [0.0, 1.0].iter().any(|&class| disease.iter().filter(|&&d| d == class).count() < 2) {
            return refuse(
                Status::TooFewRows,
                "`disease` needs at least 2 verified rows in each class",
            );
        }
        if known.iter().flat_map(|known| known.iter()).any(|&p| p <= 0.0 || p > 1.0) {
            return refuse(
                Status::Invalid,
                "each known `probability` of verification must lie in (0, 1]",
            );
        }
        let is_positive: Vec<bool> =
            data[0].values.iter().map(|&score| score >= self.cutoff).collect();
        if is_positive.iter().all(|&positive| positive == is_positive[0]) {
            return refuse(Status::NoVariation, "no `score` lies on one side of the `cutoff`");
        }
        let predictors =
            Predictors::new(&data.iter().flat_map(|array| array.columns()).collect::<Vec<_>>());
        let study = Study { method: self.method, disease, is_positive, known, predictors };
        let full = study.fit(None, None)?;
        let terms = parallel::collect(study.disease.len(), |row| study.terms(row, &full));
        Ok(Box::new(Verified { study, full, terms }))
    }
}

struct Study<'a> {
    method: Method,
    disease: Cow<'a, [f64]>,
    is_positive: Vec<bool>,
    known: Option<Cow<'a, [f64]>>,
    predictors: Predictors,
}

struct Models {
    /// The logistic models of disease and of verification.
    fits: [Option<Logistic>; 2],
    is_complete: bool,
}

/// One row's share of the equations.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
struct Terms {
    /// Its weight as a case and as a control.
    weights: [f64; 2],
    /// By model: the fitted probability, and each weight's derivative in the linear predictor.
    fitted: [f64; 2],
    derivatives: [[f64; 2]; 2],
}

impl Study<'_> {
    /// A row's response in a model, and whether it enters that model.
    fn observation(&self, model: usize, row: usize) -> (f64, f64) {
        let verified = f64::from(!self.disease[row].is_nan());
        if model == DISEASE {
            (f64::from(self.disease[row] == 1.0), verified)
        } else {
            (verified, 1.0)
        }
    }

    fn fit(&self, counts: Counts, start: Option<&Models>) -> Result<Models> {
        let is_complete = (0..self.disease.len())
            .all(|row| design::copies(counts, row) == 0.0 || !self.disease[row].is_nan());
        let uses_ipw = matches!(self.method, Method::DoublyRobust | Method::InverseProbability);
        let wanted = [self.method != Method::InverseProbability, uses_ipw && self.known.is_none()];
        let fit = |model: usize| {
            if is_complete || !wanted[model] {
                return Ok(None);
            }
            let (width, rows) = (self.predictors.width, self.disease.len());
            if width > rows {
                let message = format!(
                    "too few rows: the models have {width} coefficients, for an intercept, `score` and each column of `X`, and there are {rows} rows. Use fewer columns"
                );
                return refuse(Status::TooFewRows, message);
            }
            let start = match start.and_then(|models| models.fits[model].as_ref()) {
                Some(fit) => fit.coefficients.clone(),
                None => Vector::zeros(self.predictors.width),
            };
            let observation = |row| {
                let (response, enters) = self.observation(model, row);
                (response, enters * design::copies(counts, row))
            };
            match self.predictors.fit(start, observation)? {
                Ok(fit) => Ok(Some(fit)),
                Err(Failure::Collinear) => refuse(
                    Status::Collinear,
                    "`score` and the columns of `X` are constant or collinear",
                ),
                Err(Failure::Separated) => separated(model),
            }
        };
        Ok(Models { fits: [fit(DISEASE)?, fit(VERIFICATION)?], is_complete })
    }

    fn terms(&self, row: usize, models: &Models) -> Terms {
        let (diseased, verified) = self.observation(DISEASE, row);
        let probability = |model: usize| {
            models.fits[model]
                .as_ref()
                .map(|fit| self.predictors.probability(row, &fit.coefficients))
        };
        let rho = probability(DISEASE);
        let known = self.known.as_ref().filter(|_| !models.is_complete).map(|known| known[row]);
        let pi = probability(VERIFICATION).or(known).unwrap_or(1.0);
        let ignores_outcome = self.method == Method::FullImputation && !models.is_complete;
        let ipw = if ignores_outcome || verified == 0.0 { 0.0 } else { 1.0 / pi };
        let (seen, imputed) =
            ([diseased, 1.0 - diseased], rho.map_or([0.0; 2], |rho| [rho, 1.0 - rho]));
        let curvature = (1.0 - ipw) * imputed[0] * imputed[1];
        Terms {
            weights: [0, 1].map(|k| ipw * seen[k] + (1.0 - ipw) * imputed[k]),
            fitted: [imputed[0], pi],
            derivatives: [
                [curvature, -curvature],
                [0, 1].map(|k| -ipw * (1.0 - pi) * (seen[k] - imputed[k])),
            ],
        }
    }

    /// Whether the test is right if the row is a case, and if it is a control.
    fn hits(&self, row: usize) -> [f64; 2] {
        [self.is_positive[row], !self.is_positive[row]].map(f64::from)
    }

    fn rates(
        &self,
        counts: Counts,
        terms: impl Fn(usize) -> Terms,
        out: &mut [f64],
    ) -> Result<[f64; 2]> {
        let (mut hits, mut totals) = ([0.0; 2], [0.0; 2]);
        for row in (0..self.disease.len()).filter(|&row| design::copies(counts, row) > 0.0) {
            for (k, weight) in terms(row).weights.into_iter().enumerate() {
                let mass = design::copies(counts, row) * weight;
                totals[k] += mass;
                hits[k] += mass * self.hits(row)[k];
            }
        }
        (0..2).for_each(|k| out[k] = hits[k] / totals[k]);
        if totals[0] > 0.0 && totals[1] > 0.0 { Ok(totals) } else { no_weight() }
    }
}

fn no_weight<T>() -> Result<T> {
    refuse(
        Status::Undefined,
        "the weights of the cases or of the controls do not sum to a positive number",
    )
}

fn separated<T>(model: usize) -> Result<T> {
    let message = match model {
        DISEASE => {
            "the disease model has no finite fit (separation): `score` and `X` order the verified rows perfectly"
        }
        _ => {
            "the verification model has no finite fit (separation). If the design fixed who was verified, use `known_probability`"
        }
    };
    refuse(Status::NotConverged, message)
}

struct Verified<'a> {
    study: Study<'a>,
    full: Models,
    terms: Buffer<Terms>,
}

/// A fitted model, and the derivative of each rate's equation in its coefficients.
struct Linearized<'a> {
    model: usize,
    information: &'a Matrix,
    inverse: Matrix,
    gradients: [Vector; 2],
}

impl Verified<'_> {
    fn misses(&self, row: usize, estimate: &[f64]) -> [f64; 2] {
        [0, 1].map(|k| self.study.hits(row)[k] - estimate[k])
    }

    fn linearize(&self, estimate: &[f64]) -> Result<Vec<Linearized<'_>>> {
        let (predictors, mut linearized) = (&self.study.predictors, Vec::new());
        for (model, fit) in self.full.fits.iter().enumerate() {
            let Some(Logistic { information, .. }) = fit else { continue };
            let mut gradients = [0, 1].map(|_| Vector::zeros(predictors.width));
            for (row, terms) in self.terms.iter().enumerate() {
                for (k, gradient) in gradients.iter_mut().enumerate() {
                    let factor = self.misses(row, estimate)[k] * terms.derivatives[model][k];
                    add_scaled(gradient.as_mut_slice(), factor, predictors.row(row));
                }
            }
            let Some(factor) = decompose(linalg::copy(information)) else {
                return separated(model);
            };
            let inverse = linalg::inverse(factor);
            linearized.push(Linearized { model, information, inverse, gradients });
        }
        Ok(linearized)
    }

    /// What the models' steps add to each rate's equation when one row goes, by a rank-one update.
    fn row_correction(
        &self,
        linear: &Linearized,
        row: usize,
        estimate: &[f64],
        direction: &mut Vec<f64>,
    ) -> Result<[f64; 2]> {
        let (model, z, terms) = (linear.model, self.study.predictors.row(row), self.terms[row]);
        let ((response, enters), fitted) =
            (self.study.observation(model, row), terms.fitted[model]);
        direction.clear();
        direction.extend(linear.inverse.as_slice().chunks(z.len()).map(|column| dot(column, z)));
        let reach = dot(direction, z);
        let slack = 1.0 - enters * fitted * (1.0 - fitted) * reach;
        if slack < 1e-10 {
            return separated(model);
        }
        let own = |k: usize| self.misses(row, estimate)[k] * terms.derivatives[model][k] * reach;
        let others = |k: usize| dot(linear.gradients[k].as_slice(), direction) - own(k);
        Ok([0, 1].map(|k| -others(k) * enters * (response - fitted) / slack))
    }

    /// The same for any unit, from what it takes out of the model's sums and gradients.
    fn unit_correction(&self, linear: &Linearized, change: &[f64]) -> Result<[f64; 2]> {
        let width = self.study.predictors.width;
        let (score, information) = self.study.predictors.unpack(change);
        let step = decompose(information + linear.information)
            .map_or_else(|| separated(linear.model), |c| Ok(c.solve(&score)))?;
        Ok([0, 1].map(|k| {
            linear.gradients[k].dot(&step)
                + dot(&change[width * (width + 1 + k)..][..width], step.as_slice())
        }))
    }
}

impl Fitted for Verified<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let counts = rows.unweighted()?;
        if counts.is_none() {
            return self.study.rates(counts, |row| self.terms[row], out).map(drop);
        }
        let models = self.study.fit(counts, Some(&self.full))?;
        self.study.rates(counts, |row| self.study.terms(row, &models), out).map(drop)
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let totals = self.study.rates(None, |row| self.terms[row], &mut [0.0; 2])?;
        let (models, predictors, pv_scale) =
            (self.linearize(estimate)?, &self.study.predictors, design.pseudo_value_scale());
        let finish = |weights: [f64; 2], equations: [f64; 2], values: &mut [f64]| {
            (0..2).for_each(|k| values[k] = -pv_scale * equations[k] / (totals[k] + weights[k]));
            if (0..2).all(|k| totals[k] + weights[k] > 1e-10 * totals[k]) {
                Ok(())
            } else {
                no_weight()
            }
        };

        if design.is_plain() {
            let cost = 20 + 2 * predictors.width.pow(2);
            design.for_each_unit(out, cost, 1, |direction, row, values| {
                let (weights, misses) =
                    (self.terms[row].weights.map(|weight| -weight), self.misses(row, estimate));
                let mut equations = [0, 1].map(|k| weights[k] * misses[k]);
                for linear in &models {
                    equations =
                        add(equations, self.row_correction(linear, row, estimate, direction)?);
                }
                finish(weights, equations, values)
            })?;
            return Ok(Tolerance::direct(1.0));
        }
        // The weights and the equations, then for each model its sums and its two gradients.
        let (width, length) = (predictors.width, predictors.width * (predictors.width + 3));
        let add_terms = |row: usize, copies: f64, _: f64, sums: &mut [f64]| {
            let (terms, misses) = (self.terms[row], self.misses(row, estimate));
            for k in 0..2 {
                sums[k] += copies * terms.weights[k];
                sums[2 + k] += copies * terms.weights[k] * misses[k];
            }
            for (&Linearized { model, .. }, sums) in models.iter().zip(sums[4..].chunks_mut(length))
            {
                let (response, enters) = self.study.observation(model, row);
                predictors.add_terms(row, response, terms.fitted[model], copies * enters, sums);
                for (k, gradient) in sums[width * (width + 1)..].chunks_mut(width).enumerate() {
                    let factor = copies * misses[k] * terms.derivatives[model][k];
                    add_scaled(gradient, factor, predictors.row(row));
                }
            }
        };
        let sum_count = 4 + models.len() * length;
        design.for_each_change(sum_count, add_terms, out, |_, change, values| {
            let mut equations = [change[2], change[3]];
            for (linear, change) in models.iter().zip(change[4..].chunks(length)) {
                equations = add(equations, self.unit_correction(linear, change)?);
            }
            finish([change[0], change[1]], equations, values)
        })?;
        Ok(Tolerance::direct((design.row_count() as f64).sqrt()))
    }

    /// Where few rows are verified, a cell of the table of test and disease may be nearly empty by
    /// chance. The deletions then show none of the variance that its heavy weights bring.
    fn info(&self, _: &Design) -> FitInfo {
        let Study { disease, is_positive, .. } = &self.study;
        let mut verified = self.terms.iter().zip(disease.iter()).filter(|(_, d)| !d.is_nan());
        if !verified.any(|(terms, _)| terms.fitted[VERIFICATION] < SMALL_PROBABILITY) {
            return FitInfo::default();
        }
        let mut rates = [0.0; 2];
        let Ok(totals) = self.study.rates(None, |row| self.terms[row], &mut rates) else {
            return FitInfo::default();
        };
        // How many rows a verified one stands for, among those that test positive and negative.
        let weights = [true, false].map(|result| {
            let rows = || disease.iter().zip(is_positive).filter(|&(_, &own)| own == result);
            rows().count() as f64 / rows().filter(|(d, _)| !d.is_nan()).count().max(1) as f64
        });
        let floors = [0, 1].map(|k| {
            let [hit, miss] = [k, 1 - k].map(|side| weights[side] / (totals[k] + weights[side]));
            let rate = rates[k].clamp(0.0, 1.0);
            [rate * miss, (1.0 - rate) * hit].map(|effect| Floor::of_error(UNSEEN_ROWS * effect))
        });
        FitInfo { extras: Vec::from_iter(floors::as_extra(&floors)), ..FitInfo::default() }
    }
}
