//! Metrics of a confusion matrix, and the calibration curve. A cell is (true, predicted).

use crate::kernels::numeric::Vec;
use crate::kernels::shared::change::Number;
use crate::kernels::shared::counts::{CountFormula, NO_TERMS, Terms, one_term, over, rate};
use crate::kernels::shared::cross_table::ABSENT;

/// The plain score interval of an average covers with up to this many classes.
const FEW_CLASSES: usize = 5;

/// How a cell and a component give the true class, the predicted one, and the one in question.
pub struct Predictions {
    /// For each threshold, how many thresholds lie below it. The second variable then counts those
    /// that a score reaches. Without thresholds it is the predicted class.
    pub ranks: Vec<u32>,
    pub positive: u32,
    /// The number of components for each threshold.
    pub outputs: usize,
}

impl Predictions {
    fn classes(&self, component: usize, [truth, level]: [u32; 2]) -> Option<[u32; 2]> {
        let predicted = match self.ranks.get(component / self.outputs) {
            None => level,
            Some(&rank) if level > rank => self.positive,
            Some(_) => 1 - self.positive,
        };
        (truth != ABSENT && level != ABSENT).then_some([truth, predicted])
    }
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    Accuracy,
    Precision,
    Recall,
    Specificity,
    NegativePredictiveValue,
    SensitivitySpecificity,
    FBeta,
    LikelihoodRatios,
    BalancedAccuracy,
    MatthewsCorrelation,
    CohensKappa,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Average {
    /// The positive class against the rest.
    Binary,
    /// Each class against the rest, as a component of its own.
    Each,
    Macro,
    Weighted,
}

pub struct Confusion {
    pub metric: Metric,
    pub average: Average,
    pub beta: f64,
    pub classes: usize,
    pub predictions: Predictions,
}

/// One class against the rest.
#[derive(Clone, Copy)]
struct Class<N> {
    hits: N,
    misses: N,
    false_alarms: N,
}

impl<N: Number> Class<N> {
    fn of(totals: &[N], class: usize) -> Self {
        let [hits, misses, false_alarms] = [0, 1, 2].map(|kind| totals[3 * class + kind]);
        Self { hits, misses, false_alarms }
    }

    fn truth(self) -> N {
        self.hits + self.misses
    }

    fn predicted(self) -> N {
        self.hits + self.false_alarms
    }
}

impl Confusion {
    fn is_of_one_class(&self) -> bool {
        matches!(self.average, Average::Binary | Average::Each)
    }

    fn of_class<N: Number>(&self, class: Class<N>) -> N {
        match self.metric {
            Metric::Precision => rate(class.hits, class.false_alarms),
            Metric::FBeta => {
                let share = 1.0 / (1.0 + self.beta * self.beta);
                let errors =
                    N::from(share) * class.false_alarms + N::from(1.0 - share) * class.misses;
                rate(class.hits, errors)
            }
            _ => rate(class.hits, class.misses),
        }
    }

    /// The mean over the classes that the full sample has.
    fn averaged<N: Number>(&self, totals: &[N], full: &[f64]) -> N {
        let is_true = |class: usize| Class::of(full, class).truth() > 0.0;
        // With one true class, the recall of another is unknown rather than irrelevant.
        let has_few = (0..self.classes).filter(|&class| is_true(class)).count() < 2;
        let (mut sum, mut weights) = (N::from(0.0), N::from(0.0));
        for index in 0..self.classes {
            let class = Class::of(totals, index);
            let counts = match self.metric {
                Metric::BalancedAccuracy => (has_few || is_true(index)) && !class.truth().is_zero(),
                _ => is_true(index) || Class::of(full, index).predicted() > 0.0,
            };
            if counts {
                let weight =
                    if self.average == Average::Weighted { class.truth() } else { 1.0.into() };
                (sum, weights) = (sum + weight * self.of_class(class), weights + weight);
            }
        }
        over(sum, weights)
    }

    /// Matthews' correlation or kappa. The sums over pairs of different classes cannot cancel.
    fn agreement<N: Number>(&self, totals: &[N]) -> N {
        let [mut truth, mut predicted, mut errors] = [N::from(0.0); 3];
        let [mut by_chance, mut true_pairs, mut predicted_pairs] = [N::from(0.0); 3];
        for class in (0..self.classes).map(|class| Class::of(totals, class)) {
            let (own_truth, own_predicted) = (class.truth(), class.predicted());
            by_chance = by_chance + own_truth * predicted + own_predicted * truth;
            if self.metric == Metric::MatthewsCorrelation {
                true_pairs = true_pairs + own_truth * truth;
                predicted_pairs = predicted_pairs + own_predicted * predicted;
            }
            (truth, predicted) = (truth + own_truth, predicted + own_predicted);
            errors = errors + class.misses;
        }
        let [first, second] = [0, 1].map(|class| Class::of(totals, class));
        let excess = match self.classes {
            2 => N::from(2.0) * (first.hits * second.hits - first.misses * second.misses),
            _ => by_chance - truth * errors,
        };
        match self.metric {
            Metric::CohensKappa => excess / by_chance,
            _ => over(excess, N::from(2.0) * (true_pairs * predicted_pairs).root()),
        }
    }
}

impl CountFormula for Confusion {
    fn width(&self) -> usize {
        match self.metric {
            _ if !self.is_of_one_class() => 3 * self.classes,
            Metric::FBeta => 3,
            Metric::LikelihoodRatios => 4,
            _ => 2,
        }
    }

    fn terms(&self, component: usize, cell: [u32; 2]) -> Terms {
        let Some([truth, predicted]) = self.predictions.classes(component, cell) else {
            return NO_TERMS;
        };
        let output = (component % self.predictions.outputs) as u32;
        let class = if self.average == Average::Each { output } else { self.predictions.positive };
        let (is_true, is_predicted) = (truth == class, predicted == class);
        let is_right = is_true == is_predicted;
        let among = |counts: bool| if counts { one_term(is_right) } else { NO_TERMS };
        match self.metric {
            _ if !self.is_of_one_class() && truth == predicted => one_term(3 * truth),
            _ if !self.is_of_one_class() => [3 * truth + 1, 3 * predicted + 2],
            Metric::Precision => among(is_predicted),
            Metric::NegativePredictiveValue => among(!is_predicted),
            Metric::Recall => among(is_true),
            Metric::Specificity => among(!is_true),
            Metric::SensitivitySpecificity => among(is_true == (output == 0)),
            Metric::FBeta if is_true => one_term(!is_right),
            Metric::FBeta if is_predicted => one_term(2u32),
            Metric::FBeta => NO_TERMS,
            Metric::LikelihoodRatios => one_term(2 * u32::from(is_true) + u32::from(is_predicted)),
            _ => one_term(truth == predicted),
        }
    }

    fn value<N: Number>(&self, component: usize, totals: &[N], full: &[f64]) -> N {
        match self.metric {
            Metric::MatthewsCorrelation | Metric::CohensKappa => self.agreement(totals),
            _ if !self.is_of_one_class() => self.averaged(totals, full),
            Metric::FBeta => self.of_class(Class::of(totals, 0)),
            Metric::LikelihoodRatios => {
                let predicted = 1 - component % 2;
                let among =
                    |first: usize| totals[first + predicted].share(totals[first + 1 - predicted]);
                among(2) / among(0)
            }
            _ => rate(totals[1], totals[0]),
        }
    }

    fn range(&self) -> [f64; 2] {
        match self.metric {
            Metric::MatthewsCorrelation | Metric::CohensKappa => [-1.0, 1.0],
            Metric::LikelihoodRatios => [0.0, f64::INFINITY],
            _ => [0.0, 1.0],
        }
    }

    fn has_many_ratios(&self) -> bool {
        let is_agreement = matches!(self.metric, Metric::MatthewsCorrelation | Metric::CohensKappa);
        self.classes > FEW_CLASSES && !self.is_of_one_class() && !is_agreement
    }
}

/// The share of positives in each of these bins. A cell is (is positive, bin).
pub struct CalibrationCurve(pub Vec<u32>);

impl CountFormula for CalibrationCurve {
    fn width(&self) -> usize {
        2
    }

    fn terms(&self, component: usize, [is_positive, bin]: [u32; 2]) -> Terms {
        if bin == self.0[component] { one_term(is_positive) } else { NO_TERMS }
    }

    fn value<N: Number>(&self, _: usize, totals: &[N], _: &[f64]) -> N {
        totals[1].share(totals[0])
    }
}
