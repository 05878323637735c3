//! Derivatives of every row at once, by differences of the fourth order.

use super::function::RowsAt;
use crate::kernels::error::Result;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::numeric::{Vec, simd, unit_scale};

/// A step, as a share of its parameter's scale.
const STEP: f64 = 1e-3;
const MOST_TRIALS: usize = 150;
/// A step that changes the rows by less than this share leaves too few digits.
const LEAST_CHANGE: f64 = 1e-5;
/// The error of the derivative is about the square of its roughness.
const SMOOTH: f64 = 1e-4;
/// Beyond this there is no derivative to speak of.
const ROUGH: f64 = 0.05;

/// A power of two, so that adding it to the parameter is exact.
pub fn step_for(scale: f64) -> f64 {
    1.0 / unit_scale(STEP * if scale > 0.0 { scale } else { 1.0 })
}

/// The function two steps and one step to either side.
struct Stencil {
    /// At -2, -1, 1 and 2 steps.
    values: [Matrix; 4],
    step: f64,
}

impl Stencil {
    fn new(f: RowsAt, theta: &[f64], parameter: usize, step: f64) -> Result<Option<Self>> {
        let (mut moved, mut values) = (Vec::from(theta), Vec::with_capacity(4));
        for steps in [-2.0, 2.0, -1.0, 1.0] {
            moved[parameter] = theta[parameter] + steps * step;
            let Some(rows) = f(&moved)? else { return Ok(None) };
            values.push(rows);
        }
        values[1..].rotate_left(1);
        Ok(values.into_std().try_into().ok().map(|values| Self { values, step }))
    }

    fn derivative(self) -> Matrix {
        let ([mut out, below, above, far_above], factor) = (self.values, 1.0 / (12.0 * self.step));
        simd::update(
            out.as_mut_slice(),
            [below.as_slice(), above.as_slice(), far_above.as_slice()],
            inline!(move |far_below, [below, above, far_above]| {
                (8.0 * (above - below) - (far_above - far_below)) * factor
            }),
        );
        out
    }

    /// The share by which a step changes the rows, and the share by which the slopes over one step
    /// and over two differ. Each is that of the column where it is largest.
    fn change_and_roughness(&self) -> (f64, f64) {
        let measure = |column: usize| {
            let [size, change, bend, bow] = simd::sums(
                self.values.each_ref().map(|values| linalg::column(values, column)),
                inline!(|[far_below, below, above, far_above]| {
                    let (near, far) = (above - below, far_above - far_below);
                    let bow = (far_above - above) + (far_below - below);
                    [above.abs() + below.abs(), near.abs(), (near - far / 2.0).abs(), bow.abs()]
                }),
            );
            [change, bend, bow].map(|sum| if size > 0.0 { sum / size } else { 0.0 })
        };
        let columns: Vec<_> = (0..self.values[0].ncols()).map(measure).collect();
        let most = columns.iter().fold(0.0, |most, column| column[0].max(most));
        // A column that the parameter hardly enters shows only rounding.
        let roughness = columns.iter().map(|[change, bend, bow]| {
            let change = change + 1e-3 * most;
            // Too long a step makes a smooth bend look like a corner, whose two slopes would agree.
            (bend / change).max((bow / change).powi(2) / 16.0)
        });
        let bowed = columns.iter().fold(most, |most, column| column[2].max(most));
        (bowed, if most > 0.0 { roughness.fold(0.0, f64::max) } else { f64::INFINITY })
    }
}

fn least_step(value: f64) -> f64 {
    1.0 / unit_scale((2.0 * f64::EPSILON * value.abs()).max(1e-300))
}

/// The rows' derivatives by one parameter. A step that leaves the parameter space is halved.
pub fn derivative(f: RowsAt, theta: &[f64], parameter: usize, step: f64) -> Result<Option<Matrix>> {
    let least = least_step(theta[parameter]);
    let halved = std::iter::successors(Some(step.max(least)), |step| Some(step / 2.0));
    for step in halved.take(30).take_while(|&step| step >= least) {
        if let Some(stencil) = Stencil::new(f, theta, parameter, step)? {
            return Ok(Some(stencil.derivative()));
        }
    }
    Ok(None)
}

/// The rows' derivatives by each parameter.
pub fn derivatives(f: RowsAt, theta: &[f64], steps: &[f64]) -> Result<Option<Vec<Matrix>>> {
    steps.iter().enumerate().map(|(k, &step)| derivative(f, theta, k, step)).collect()
}

/// The derivatives of the rows' sum, with a column for each parameter.
pub fn jacobian(derivatives: &[Matrix]) -> Matrix {
    Matrix::from_columns(&derivatives.iter().map(linalg::totals).collect::<Vec<Vector>>())
}

/// As `derivatives`, after making each step long enough to beat rounding and short enough to follow
/// the curvature. If no step is both, as for a step function, the derivative is zero.
pub fn tuned(
    f: RowsAt,
    theta: &[f64],
    steps: &mut [f64],
    shape: (usize, usize),
) -> Result<Vec<Matrix>> {
    let each = |(parameter, step): (usize, &mut f64)| {
        Ok(match tune(f, theta, parameter, *step)? {
            Some(stencil) => {
                *step = stencil.step;
                stencil.derivative()
            }
            None => linalg::zeros(shape.0, shape.1),
        })
    };
    steps.iter_mut().enumerate().map(each).collect()
}

fn tune(f: RowsAt, theta: &[f64], parameter: usize, step: f64) -> Result<Option<Stencil>> {
    let least = least_step(theta[parameter]);
    let (mut step, mut has_grown, mut has_shrunk) = (step.max(least), false, false);
    let (mut best, mut best_roughness) = (None, ROUGH);
    for _ in 0..MOST_TRIALS {
        let stencil = Stencil::new(f, theta, parameter, step)?;
        let (change, roughness) =
            stencil.as_ref().map_or((f64::INFINITY, f64::INFINITY), Stencil::change_and_roughness);
        if roughness <= best_roughness.max(SMOOTH) {
            (best, best_roughness) = (stencil, roughness);
        }
        if change < LEAST_CHANGE && !has_shrunk {
            step /= unit_scale((10.0 * LEAST_CHANGE / change).min(1024.0));
            has_grown = true;
        } else if roughness <= SMOOTH || has_grown || change < 1e-10 || step < 8.0 * least {
            break;
        } else {
            step /= 8.0;
            has_shrunk = true;
        }
    }
    Ok(best)
}
