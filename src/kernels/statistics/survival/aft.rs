//! The accelerated failure time model, by Gehan's rank estimating function with a ramp for its step.

use std::sync::Arc;

use super::basis::Basis;
use super::gehan::{Gehan, Ramp};
use super::regression::{self, Model, Regression, Sample, Search};
use crate::kernels::design::{Units, repeated};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::statistic::prelude::*;

/// After this many doublings of its width, the ramp covers every pair.
const MOST_DOUBLINGS: usize = 60;

#[derive(Clone, Copy)]
pub struct Aft {
    /// Whether a test of all coefficients uses the ramp too, and not the step.
    pub smooth: bool,
    /// Half the width of the ramp, if it is not to be chosen from the data.
    pub bandwidth: Option<f64>,
}

impl Statistic for Aft {
    fn prepare<'a>(&self, data: Data<'a>, _: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let Sample { times, events, x, basis } = Sample::new(data)?;
        let (extent, count) = (Extent::of(&times), times.len() as f64);
        if extent.min <= 0.0 {
            let message = format!("`time` must be positive, but holds {}", extent.min);
            return refuse(Status::Invalid, message);
        }
        // Centred, so that the prefix sums of the residuals keep their digits.
        let mut log_times: Vec<f64> = times.iter().map(|time| time.ln()).collect();
        let logs = Extent::of(&log_times);
        log_times.iter_mut().for_each(|log| *log -= logs.sum / count);
        let data = Arc::new(Gehan { log_times, events, x });
        let rounding = 1e-13 * logs.magnitude().max(1.0);
        let (start, spread) = least_squares(&data, &basis, rounding)?;
        let ramp = Ramp::new(self.bandwidth.unwrap_or(2.0 * spread / count.sqrt()));
        let stepped = (!self.smooth).then(|| Box::new(Ranks::new(data.clone(), Ramp::STEP)));
        let model = Ranks { data, ramp, stepped };
        let beta = model.solve(start)?;
        Ok(Box::new(Regression::new(model, basis, beta)))
    }
}

/// The slopes and the residual standard deviation among the events alone.
fn least_squares(data: &Gehan, basis: &Basis, rounding: f64) -> Result<(Vector, f64)> {
    const AMONG: &str = " among the events, so a coefficient may be infinite";
    let failures: Vec<usize> =
        (0..data.events.len()).filter(|&row| data.events[row] == 1.0).collect();
    let Gehan { log_times, x, .. } = data.take(&failures);
    // Whitening makes a constant column vary by rounding error, so test the original columns.
    let given = linalg::product(&x, &basis.whitening);
    let spreads = linalg::norms(&basis.whitening);
    if let Some(index) = linalg::columns(&given)
        .zip(&spreads)
        .position(|(values, spread)| Extent::of(values).width() <= 1e-9 * spread)
    {
        return refuse(Status::Collinear, format!("column {index} of `X` is constant{AMONG}"));
    }
    let (own, x) = Basis::new(given, AMONG)?;
    let summary = Summary::of(log_times.as_slice().into()).expect("there are events");
    let y =
        Matrix::from_iterator(x.nrows(), 1, log_times.iter().map(|log| -summary.mean_minus(*log)));
    let slopes = linalg::pseudo_inverse(&linalg::cross(&x, &x)).0 * linalg::cross(&x, &y);
    let residuals = &y - linalg::product(&x, &slopes);
    let spread = linalg::norms(&residuals)[0] / ((x.nrows() - x.ncols() - 1) as f64).sqrt();
    if spread <= rounding {
        return refuse(
            Status::NoVariation,
            "the events fit exactly: their log times are linear in `X`, with no error",
        );
    }
    Ok((&basis.whitening * (own.restoring * slopes.column(0)), spread))
}

struct Ranks {
    data: Arc<Gehan>,
    ramp: Ramp,
    stepped: Option<Box<Ranks>>,
}

impl Ranks {
    fn new(data: Arc<Gehan>, ramp: Ramp) -> Self {
        Self { data, ramp, stepped: None }
    }

    fn widened(&self, factor: f64) -> Self {
        Self::new(self.data.clone(), Ramp::new(self.ramp.width * factor))
    }

    /// A start with too few pairs on the ramp is first moved to the root of a wider ramp.
    fn search(&self, start: Vector, doublings: usize) -> Result<Search> {
        match regression::newton(self, start.clone())? {
            Search::Root(root) => Ok(Search::Root(root)),
            singular if doublings == MOST_DOUBLINGS => Ok(singular),
            Search::SingularEnd if doublings > 2 => Ok(Search::SingularEnd),
            _ => match self.widened(2.0).search(start, doublings + 1)? {
                Search::Root(nearer) => regression::newton(self, nearer),
                singular => Ok(singular),
            },
        }
    }

    fn solve(&self, start: Vector) -> Result<Vector> {
        if let Search::Root(root) = self.search(start, 0)? {
            // A narrower ramp exposes a root at the edge of a stretch where U is constant.
            let derivative = self.widened(1.0 - 1e-6).derivative(&root)?;
            if regression::inverse(derivative, self.reach()).is_some() {
                return Ok(root);
            }
        }
        refuse(
            Status::Singular,
            "the estimate is not unique: the derivative of Gehan's function is singular at its root",
        )
    }

    /// Each ordered pair enters the sums of both its rows.
    fn twice_the_pairs(&self) -> f64 {
        let count = self.data.events.len() as f64;
        2.0 * count * (count - 1.0)
    }

    fn derivative(&self, beta: &Vector) -> Result<Matrix> {
        Ok(self.data.rank(beta, self.ramp)?.jacobian(|_| 1.0) / self.twice_the_pairs())
    }
}

impl Model for Ranks {
    fn reach(&self) -> f64 {
        self.ramp.width.max(1e-12)
    }

    fn cost(&self) -> usize {
        self.data.x.len() * 8 + self.data.events.len() * 20
    }

    fn score(&self, beta: &Vector) -> Result<(Vector, Matrix)> {
        let (ranking, divisor) = (self.data.rank(beta, self.ramp)?, self.twice_the_pairs());
        Ok((linalg::totals(&ranking.sums()) / divisor, ranking.jacobian(|_| 1.0) / divisor))
    }

    fn refit(&self, counts: &[u32], start: &Vector) -> Result<Vector> {
        Self::new(Arc::new(self.data.take(&repeated(counts))), self.ramp).solve(start.clone())
    }

    fn rows(&self, beta: &Vector, design: &Design) -> Result<Matrix> {
        let ranking = self.data.rank(beta, self.ramp)?;
        let ranked = ranking.sums();
        let total = linalg::totals(&ranked) / 2.0;
        // What is left of the total without each row.
        let mut rest = linalg::zeros(ranked.nrows(), ranked.ncols());
        for ((rest, sums), total) in
            linalg::columns_mut(&mut rest).zip(linalg::columns(&ranked)).zip(&total)
        {
            ranking.rows.iter().zip(sums).for_each(|(&row, sum)| rest[row] = total - sum);
        }
        if !matches!(design.units, Units::Rows) {
            let (units, by_row) = (design.unit_count(), rest);
            let rest_of = |unit: usize| {
                let mut rows = Vec::new();
                design.for_each_row(unit, |row| rows.push(row));
                // The sums of the unit's rows hold the pairs within it twice.
                let within = match rows.len() {
                    1 => Vector::zeros(total.len()),
                    _ => linalg::totals(&self.data.take(&rows).rank(beta, self.ramp)?.sums()) / 2.0,
                };
                let lost =
                    |k: usize| rows.iter().map(|&row| total[k] - by_row[(row, k)]).sum::<f64>();
                Ok(&total - Vector::from_fn(total.len(), |k, _| lost(k)) + within)
            };
            let found = parallel::try_map(0..units, 1000 + self.cost() / units, rest_of)?;
            rest = Matrix::from_columns(&found).transpose();
        }
        regression::pseudo_values(design, &total, rest)
    }

    fn jacobian(&self, beta: &Vector, weights: &[f64]) -> Result<Matrix> {
        let count = weights.len() as f64;
        let shared = Extent::of(weights).sum / (2.0 * (count - 1.0));
        Ok(self.data.rank(beta, self.ramp)?.jacobian(|row| weights[row] - shared) / (count - 2.0))
    }

    /// The ratio has a kink wherever a pair enters the ramp, and more pairs even the kinks out.
    fn minima_spacing(&self) -> f64 {
        (20.0 / self.data.events.len() as f64).min(0.4)
    }

    fn for_joint_tests(&self) -> Option<&dyn Model> {
        self.stepped.as_deref().map(|model| model as &dyn Model)
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        Some(Box::new(Aft { smooth: self.stepped.is_none(), bandwidth: Some(self.ramp.width) }))
    }

    fn info(&self) -> FitInfo {
        FitInfo { extras: vec![("ramp", vec![self.ramp.width])], ..FitInfo::default() }
    }
}
