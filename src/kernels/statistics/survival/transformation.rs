//! Proportional hazards and proportional odds, by comparing each failure with the later rows.
//!
//! U is minus the mean of the terms of `ordered_pairs`, each over its failure's divisor K_i. Under
//! "hazards" that is the share of rows still at risk, and under "odds" the chance of not yet being
//! censored.

use std::ops::Range;

use super::ordered_pairs::OrderedPairs;
use super::regression::{self, Model, Regression, Sample, Search};
use super::timeline;
use crate::kernels::design::Units;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::statistic::prelude::*;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Link {
    Hazards,
    Odds,
}

pub struct TransformationModel {
    pub link: Link,
}

impl Statistic for TransformationModel {
    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let Sample { times, events, x, basis } = Sample::new(data)?;
        let sorted = timeline(&times, &events)?;
        let rows: Vec<usize> = sorted.rows.iter().map(|&row| row as usize).collect();
        let fails: Vec<bool> = rows.iter().map(|&row| events[row] == 1.0).collect();
        let (x, counts) = (linalg::take(&x, &rows), vec![1.0; rows.len()]);
        let model = Comparisons::new(self.link, rows, sorted.values, fails, x, counts);
        let beta = model.solve(Vector::zeros(basis.whitening.nrows()))?;
        Ok(Box::new(Regression::new(model, basis, beta)))
    }
}

/// The places of the rows that share a time. Those that fail come first.
struct Tie {
    places: Range<usize>,
    failures: usize,
}

/// Vectors have an entry for each place in time, unless they are by failure.
struct Comparisons {
    link: Link,
    /// The row at each place, and how many copies of it there are.
    rows: Vec<usize>,
    counts: Vec<f64>,
    times: Buffer<f64>,
    fails: Vec<bool>,
    ties: Vec<Tie>,
    pairs: OrderedPairs,
    /// 1 / K.
    weights: Vec<f64>,
    /// 1 / K without one row that is at least as late.
    reweighted: Vec<f64>,
    /// What deleting the row multiplies the weights of later failures by.
    tails: Vec<f64>,
}

impl Comparisons {
    fn new(
        link: Link,
        rows: Vec<usize>,
        times: Buffer<f64>,
        fails: Vec<bool>,
        x: Matrix,
        counts: Vec<f64>,
    ) -> Self {
        let (total, mut earlier) = (counts.iter().sum::<f64>(), 0.0);
        let (mut ties, mut keys, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for tied in times.chunk_by(|a, b| a == b) {
            let places = keys.len()..keys.len() + tied.len();
            for place in places.clone() {
                keys.push(match link {
                    Link::Hazards => (2 * ties.len() + usize::from(!fails[place])) as f64,
                    Link::Odds => earlier / total,
                });
                weights.push(total / (total - earlier));
            }
            earlier += counts[places.clone()].iter().sum::<f64>();
            ties.push(Tie {
                failures: fails[places.clone()].partition_point(|&fails| fails),
                places,
            });
        }
        // Under "hazards", two failures at one time are each the earlier by half.
        let offset = if link == Link::Hazards { 0.5 } else { 0.0 };
        let failures = (0..fails.len()).filter(|&place| fails[place]).collect();
        let pairs = OrderedPairs::new(x, keys, offset, failures);
        let (reweighted, tails) = (weights.clone(), vec![1.0; fails.len()]);
        let mut model =
            Self { link, rows, counts, times, fails, ties, pairs, weights, reweighted, tails };
        if link == Link::Odds {
            model.weights = model.uncensored(&model.counts, 0.0);
            model.reweighted = model.uncensored(&model.counts, 1.0);
            for Tie { places, failures } in &model.ties {
                let at_risk = (model.rows.len() - places.start - failures) as f64;
                for place in places.clone() {
                    let own = if model.fails[place] { 1.0 } else { (at_risk - 1.0) / at_risk };
                    model.tails[place] = own * model.reweighted[place] / model.weights[place];
                }
            }
        }
        model
    }

    /// 1 / K under "odds", for these counts and with `fewer` rows at risk. It is 0 where K is.
    fn uncensored(&self, counts: &[f64], fewer: f64) -> Vec<f64> {
        let (mut left, mut weight) = (counts.iter().sum::<f64>() - fewer, 1.0);
        let mut weights = Vec::with_capacity(counts.len());
        for Tie { places, failures } in &self.ties {
            weights.resize(places.end, weight);
            let (failed, censored) = counts[places.clone()].split_at(*failures);
            let (at_risk, censored) =
                (left - failed.iter().sum::<f64>(), censored.iter().sum::<f64>());
            left = at_risk - censored;
            if censored > 0.0 {
                weight *= if left > 0.0 { at_risk / left } else { 0.0 };
            }
        }
        weights
    }

    fn solve(&self, start: Vector) -> Result<Vector> {
        match regression::newton(self, start)? {
            Search::Root(root) => Ok(root),
            Search::SingularStart => refuse(
                Status::Collinear,
                "the coefficients are not identified: a combination of the columns of `X` is equal in every pair of a failure and a later row",
            ),
            Search::SingularEnd => refuse(
                Status::SeparatedTimes,
                "there is no finite root: a combination of the columns of `X` orders every pair of a failure and a later row correctly",
            ),
        }
    }

    /// The sums that each row's deletion leaves, by place, from the sums for each failure.
    fn rest_of_rows(&self, by_failure: &Matrix, by_row: Matrix, total: &Vector) -> Matrix {
        let mut rest = -by_row;
        for ((rest, sums), total) in
            linalg::columns_mut(&mut rest).zip(linalg::columns(by_failure)).zip(total)
        {
            let (mut so_far, mut later, mut sums) = (0.0, *total, sums);
            for Tie { places, failures } in &self.ties {
                let own = sums.split_off(..*failures).expect("each failure has a sum");
                let (sum, reweighted) = (own.iter().sum::<f64>(), self.reweighted[places.start]);
                so_far += sum * reweighted;
                later -= sum * self.weights[places.start];
                for (index, place) in places.clone().enumerate() {
                    rest[place] += so_far - own.get(index).unwrap_or(&0.0) * reweighted
                        + self.tails[place] * later;
                }
            }
        }
        rest
    }

    fn places(&self) -> Vec<usize> {
        let mut places = vec![0; self.rows.len()];
        self.rows.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        places
    }
}

impl Model for Comparisons {
    fn reach(&self) -> f64 {
        1.0
    }

    fn cost(&self) -> usize {
        self.pairs.cost()
    }

    fn score(&self, beta: &Vector) -> Result<(Vector, Matrix)> {
        let (risks, count) = (self.pairs.at(beta), self.counts.iter().sum::<f64>());
        let share = 1.0 / (count * (count - 1.0));
        let weights =
            self.pairs.by_failure(|place| share * self.counts[place] * self.weights[place]);
        let score = -linalg::weighted_totals(&risks.sums(&weights)?.1, &self.counts);
        Ok((score, risks.jacobian(&self.pairs.by_failure(|_| 0.0), &weights, &self.counts)?))
    }

    fn refit(&self, counts: &[u32], start: &Vector) -> Result<Vector> {
        let kept: Vec<usize> =
            (0..self.rows.len()).filter(|&place| counts[self.rows[place]] > 0).collect();
        let rows: Vec<usize> = kept.iter().map(|&place| self.rows[place]).collect();
        let counts = rows.iter().map(|&row| counts[row].into()).collect();
        let times = kept.iter().map(|&place| self.times[place]).collect();
        let fails = kept.iter().map(|&place| self.fails[place]).collect();
        Self::new(self.link, rows, times, fails, linalg::take(&self.pairs.x, &kept), counts)
            .solve(start.clone())
    }

    fn rows(&self, beta: &Vector, design: &Design) -> Result<Matrix> {
        let (risks, failures, places) = (self.pairs.at(beta), &self.pairs.failures, self.places());
        let (by_failure, by_row) =
            risks.sums(&self.pairs.by_failure(|place| self.reweighted[place]))?;
        let total_with =
            |weights: &[f64]| linalg::weighted_totals(&by_failure, &weights[..failures.len()]);
        let total = total_with(&self.pairs.by_failure(|place| self.weights[place]));
        if matches!(design.units, Units::Rows) {
            let rest = linalg::take(&self.rest_of_rows(&by_failure, by_row, &total), &places);
            return Ok(-regression::pseudo_values(design, &total, rest)?);
        }
        let mut rest = linalg::zeros(design.unit_count(), total.len());
        let cost = 5 * places.len() + self.cost() / design.unit_count();
        design.for_each_unit(rest.as_mut_slice(), cost, 1, |scratch, unit, rest| {
            let mut counts = self.counts.clone();
            design.for_each_row(unit, |row| counts[places[row]] = 0.0);
            let afresh = (self.link == Link::Odds).then(|| self.uncensored(&counts, 0.0));
            let weights = afresh.as_ref().unwrap_or(&self.weights);
            let weights = self.pairs.by_failure(|place| counts[place] * weights[place]);
            rest.copy_from_slice(total_with(&weights).as_slice());
            design
                .for_each_row(unit, |row| risks.subtract_row(places[row], &weights, scratch, rest));
            Ok(())
        })?;
        Ok(-regression::pseudo_values(design, &total, rest)?)
    }

    /// `rest_of_rows` is linear in the pairs' terms, and this is its transpose.
    fn jacobian(&self, beta: &Vector, weights: &[f64]) -> Result<Matrix> {
        let count = weights.len() as f64;
        let later: Vec<f64> = self.rows.iter().map(|&row| weights[row] / (count - 2.0)).collect();
        let all: f64 = later.iter().sum();
        let (mut own, mut from_here, mut earlier) = (vec![0.0; later.len()], all, 0.0);
        for Tie { places, .. } in &self.ties {
            for place in places.clone() {
                own[place] = (all * (count - 2.0) / (count - 1.0) - earlier) * self.weights[place]
                    - (from_here - later[place]) * self.reweighted[place];
            }
            for place in places.clone() {
                from_here -= later[place];
                earlier += later[place] * self.tails[place];
            }
        }
        let by_failure = |values: &[f64]| self.pairs.by_failure(|place| values[place]);
        self.pairs.at(beta).jacobian(&by_failure(&own), &by_failure(&self.reweighted), &later)
    }
}
