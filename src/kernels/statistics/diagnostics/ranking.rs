//! Ranking metrics of labels and scores: one class against the rest, or each of several in turn.

use std::sync::Arc;

use super::auc::Scores;
use super::average_precision::Precisions;
use super::ranked::Ranked;
use crate::kernels::design::{FullSample, Remainder};
use crate::kernels::error::Error;
use crate::kernels::statistic::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    RocAuc,
    AveragePrecision,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Average {
    Macro,
    /// Each class counts by its share of the weight.
    Weighted,
}

/// Its arguments are each row's class, and a column of scores for each class. Of two classes only
/// the second has one.
#[derive(Clone)]
pub struct Ranking {
    pub metric: Metric,
    /// `None` gives a component for each column.
    pub average: Option<Average>,
    /// What a message calls each class.
    pub classes: Arc<[String]>,
}

impl Statistic for Ranking {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 2, takes_weights: true, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let [labels, scores] = arrays(data);
        let (first, rows) = (self.classes.len() - scores.columns().len(), labels.rows);
        let rank = |(column, scores): (usize, &[f64])| {
            let (class, labels) = ((first + column) as f64, labels.values.as_ref());
            // Bytes stay in the cache while they are read in the order of the scores.
            let mut negatives = Buffer::stale(rows);
            let negatives = negatives.as_mut_slice();
            simd::dispatch(inline!(|| {
                negatives.iter_mut().zip(labels).for_each(|(flag, &label)| *flag = label != class);
            }));
            let ranked = Ranked::new(&[scores], |row| negatives[row as usize])?;
            let sums = match &design.weights {
                None => ranked.counts.map(|count| [count as f64; 2]),
                Some(weights) => weight_sums(labels, class, weights),
            };
            let fitted: Box<dyn Fitted> = match self.metric {
                Metric::RocAuc => Box::new(Scores(ranked)),
                Metric::AveragePrecision => Box::new(Precisions(ranked)),
            };
            let value = value_of(fitted.as_ref(), design.all_rows()).ok();
            Ok(Class { fitted, value, sums })
        };
        let ranked = parallel::try_map(scores.columns().enumerate(), 15 * rows, rank)?;
        let ranking = Self { average: self.average.filter(|_| ranked.len() > 1), ..self.clone() };
        Ok(Box::new(Classes { ranking, labels, ranked, sample: design.full_sample() }))
    }
}

fn value_of(fitted: &dyn Fitted, rows: Rows) -> Result<f64> {
    let mut value = [0.0];
    fitted.estimate(rows, &mut value).map(|()| value[0])
}

/// `Class::sums` for weighted rows.
fn weight_sums(labels: &[f64], class: f64, weights: &[f64]) -> [[f64; 2]; 2] {
    let [own, own_squares, rest, rest_squares] = simd::sums(
        [labels, weights],
        inline!(move |[label, weight]| {
            let own = if label == class { weight } else { 0.0 };
            [own, own * own, weight - own, (weight - own) * weight]
        }),
    );
    [[own, own_squares], [rest, rest_squares]]
}

/// One class against the rest.
struct Class {
    fitted: Box<dyn Fitted>,
    /// On the full sample, unless that is refused.
    value: Option<f64>,
    /// The sums of the weights and of their squares, in the class and in the rest.
    sums: [[f64; 2]; 2],
}

impl Class {
    /// Kish's size of the smaller side.
    fn fewest_rows(&self) -> f64 {
        let [own, rest] = self.sums.map(|[sum, squares]| sum * (sum / squares));
        own.min(rest)
    }

    /// About how far the value would fall with one more row on the smaller side, ranked by chance.
    fn one_more_row(&self, metric: Metric) -> f64 {
        let [[own, _], [rest, _]] = self.sums;
        let chance = if metric == Metric::RocAuc { 0.5 } else { own / (own + rest) };
        (self.value.unwrap_or(chance) - chance) / self.fewest_rows()
    }
}

struct Classes<'a> {
    ranking: Ranking,
    labels: Array<'a>,
    ranked: Vec<Class>,
    sample: FullSample,
}

impl Classes<'_> {
    fn masses(&self, rows: Rows) -> Vec<f64> {
        let mut masses = vec![0.0; self.ranking.classes.len()];
        let labels = self.labels.values.iter().enumerate();
        labels.for_each(|(row, &class)| masses[class as usize] += rows.mass(row));
        masses
    }

    /// Names the class that these rows lack, if that is why they were refused.
    fn explained(&self, mut error: Error, rows: Rows) -> Error {
        if let Error::Refused(refusal) = &mut error
            && let Some(class) = self.masses(rows).iter().position(|&mass| mass == 0.0)
        {
            let name = &self.ranking.classes[class];
            refusal.message = match refusal.unit {
                None => format!("`y_true` has no complete row of {name} with a positive weight"),
                Some(_) => format!(
                    "no row of {name} remains: each class must be found in at least two units \
                     (rows, clusters or blocks)"
                ),
            };
        }
        error
    }

    /// Writes each ranked class's own value.
    fn estimates(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        for (class, out) in self.ranked.iter().zip(out) {
            *out = match class.value.filter(|_| rows.is(self.sample)) {
                Some(value) => value,
                None => {
                    value_of(class.fitted.as_ref(), rows).map_err(|e| self.explained(e, rows))?
                }
            };
        }
        Ok(())
    }

    fn deletions_of(
        &self,
        class: usize,
        design: &Design,
        estimate: f64,
        out: &mut [f64],
    ) -> Result<Tolerance> {
        self.ranked[class].fitted.deletions(design, &[estimate], out).map_err(|error| match error {
            Error::Refused(ref refusal) if refusal.unit.is_some() => {
                let mut remainder = Remainder::default();
                let rows = design.delete(refusal.unit.unwrap_or_default(), &mut remainder);
                self.explained(error, rows)
            }
            _ => error,
        })
    }

    /// Turns one class's deletions into its part of those of the weighted average. `excess` is the
    /// class's value minus that average, and `masses` those of the class and of all rows.
    fn weigh(
        &self,
        class: usize,
        design: &Design,
        excess: f64,
        masses: [f64; 2],
        deletions: &mut Buffer<f64>,
    ) -> Result<()> {
        let add = |row: usize, copies: f64, weight: f64, totals: &mut [f64]| {
            totals[0] += copies * weight * f64::from(self.labels.values[row] == class as f64);
            totals[1] += copies * weight;
        };
        let (mut parts, pv_scale) = (Buffer::stale(deletions.len()), design.pseudo_value_scale());
        design.for_each_change(2, add, &mut parts, |unit, change, part| {
            let (own, all) = (masses[0] + change[0], masses[1] + change[1]);
            // The classes' masses times their excesses sum to zero, so only the change is left.
            let sum = own * deletions[unit] - pv_scale * change[0] * excess;
            part[0] = if all < KEPT * masses[1] { f64::NAN } else { sum / all };
            Ok(())
        })?;
        *deletions = parts;
        Ok(())
    }
}

impl Fitted for Classes<'_> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let Some(average) = self.ranking.average else { return self.estimates(rows, out) };
        let mut values = vec![0.0; self.ranked.len()];
        self.estimates(rows, &mut values)?;
        let shares = match average {
            Average::Macro => vec![1.0; values.len()],
            Average::Weighted => self.masses(rows),
        };
        let sum: f64 = values.iter().zip(&shares).map(|(value, share)| value * share).sum();
        out[0] = sum / shares.iter().sum::<f64>();
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (units, count) = (design.unit_count(), self.ranked.len());
        let Some(average) = self.ranking.average else {
            let each = out.chunks_mut(units).enumerate();
            let tolerances = parallel::try_map(each, 5 * design.row_count(), |(class, out)| {
                self.deletions_of(class, design, estimate[class], out)
            })?;
            return Ok(tolerances[0]);
        };
        let (mut values, mut deletions) = (vec![0.0; count], Buffer::stale(units));
        self.estimates(design.all_rows(), &mut values)?;
        let masses = (average == Average::Weighted).then(|| self.masses(design.all_rows()));
        let share = if masses.is_some() { 1.0 } else { 1.0 / count as f64 };
        let mut tolerance = Tolerance::COPIED;
        out.fill(0.0);
        for (class, value) in values.into_iter().enumerate() {
            tolerance = self.deletions_of(class, design, value, &mut deletions)?;
            if let Some(masses) = &masses {
                let masses = [masses[class], masses.iter().sum()];
                self.weigh(class, design, value - estimate[0], masses, &mut deletions)?;
            }
            simd::update(out, [&deletions], inline!(move |sum, [part]| sum + share * part));
        }
        refit_gaps(self, design, estimate, out)?;
        Ok(tolerance)
    }

    fn info(&self, _: &Design) -> FitInfo {
        let Ranking { metric, average, .. } = self.ranking;
        let classes = || self.ranked.iter();
        let (name, mut counts): (_, Vec<f64>) = match metric {
            Metric::RocAuc => ("independent_pairs", classes().map(Class::fewest_rows).collect()),
            Metric::AveragePrecision => {
                ("positives", classes().map(|own| own.sums[0][0]).collect())
            }
        };
        let mut falls: Vec<f64> = classes().map(|class| class.one_more_row(metric)).collect();
        if let Some(average) = average {
            // Some class is no better than the average, so the smallest class's bound holds for it.
            counts = counts.into_iter().reduce(f64::min).into_iter().collect();
            let share = |class: &Class| match (average, class.sums) {
                (Average::Macro, _) => 1.0 / self.ranked.len() as f64,
                (Average::Weighted, [[own, _], [rest, _]]) => own / (own + rest),
            };
            let parts = classes().zip(falls).map(|(class, fall)| share(class) * fall);
            falls = parts.max_by(|a, b| a.abs().total_cmp(&b.abs())).into_iter().collect();
        }
        FitInfo { extras: vec![(name, counts), ("one_more_row", falls)], ..FitInfo::default() }
    }

    fn degeneracy(&self, design: &Design, estimate: f64) -> (Status, &'static str) {
        self.ranked[0].fitted.degeneracy(design, estimate)
    }
}
