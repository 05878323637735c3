//! Equations linearized at a root, which lead quickly to the roots that remain without some rows.
//!
//! The first equations, one for each parameter, are solved. Any others are carried along.

use super::derivatives;
use super::function::{RowsAt, by_unit};
use super::newton::{Iterate, ROUNDING, TOLERANCE};
use crate::kernels::design::{Design, repeated};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::Vec;
use crate::kernels::numeric::linalg::{self, Matrix, Vector};

const MOST_ROUNDS: usize = 40;
/// A unit with no more than this share of the derivative is solved for by a series.
const SMALL_SHARE: f64 = 1.0 / 16.0;
/// A unit that leaves no more than this share of the derivative leaves it singular.
const SINGULAR: f64 = 1e-8;

/// Changes of the parameters are in units of their scales, and the solved equations are combined so
/// that the derivative of their sum is the identity.
pub struct Linearization {
    pub iterate: Iterate,
    /// The rows as the function gives them, before `mixing`.
    pub rows: Matrix,
    /// The derivative of their sum by the parameters themselves.
    pub jacobian: Matrix,
    /// A row of the function times this matrix is a row of the combined equations.
    mixing: Matrix,
    /// The rows' derivatives by each parameter, and those of their sum.
    partials: Vec<Matrix>,
    mixed_jacobian: Matrix,
}

/// How many copies of which rows are taken out. A negative number puts copies in.
pub type Removal = [(usize, f64)];

/// What a removal does.
pub struct Effect {
    /// The change of the parameters, in units of their scales.
    pub shift: Vector,
    /// What the sums of the equations that are carried along lose.
    pub losses: Vector,
}

impl Linearization {
    /// `None` if the derivative of the solved equations is singular.
    pub fn new(f: RowsAt, iterate: Iterate) -> Result<Option<Self>> {
        let theta = iterate.theta.as_slice();
        let (Some(rows), Some(partials)) =
            (f(theta)?, derivatives::derivatives(f, theta, &iterate.steps)?)
        else {
            return Ok(None);
        };
        let (jacobian, count) = (derivatives::jacobian(&partials), theta.len());
        let scaled =
            linalg::scale_columns(jacobian.rows(0, count).into(), iterate.scales.iter().copied());
        let (inverse, true) = linalg::pseudo_inverse(&scaled) else { return Ok(None) };
        let mut mixing = linalg::identity(rows.ncols(), rows.ncols());
        mixing.view_mut((0, 0), (count, count)).copy_from(&inverse.transpose());
        let mix =
            |(partials, &scale): (Matrix, &f64)| linalg::product(&partials, &(&mixing * scale));
        let partials: Vec<_> = partials.into_iter().zip(&iterate.scales).map(mix).collect();
        let mixed_jacobian = derivatives::jacobian(&partials);
        Ok(Some(Self { iterate, rows, jacobian, mixing, partials, mixed_jacobian }))
    }

    fn count(&self) -> usize {
        self.partials.len()
    }

    pub fn moved(&self, shift: &Vector) -> Vector {
        &self.iterate.theta + shift.component_mul(&self.iterate.scales)
    }

    /// The removal's exact effect, by Newton steps from `shift` that keep their first derivative.
    /// `None` if they do not settle.
    pub fn solve_without(
        &self,
        f: RowsAt,
        removal: &Removal,
        shift: Option<Vector>,
    ) -> Result<Option<Effect>> {
        let count = self.count();
        let removed = |rows: &Matrix| {
            let sum =
                |values: &[f64]| removal.iter().map(|&(row, copies)| copies * values[row]).sum();
            Vector::from_iterator(rows.ncols(), linalg::columns(rows).map(sum))
        };
        let partials = &self.mixed_jacobian
            - Matrix::from_columns(&Vec::from_iter(self.partials.iter().map(removed)));
        let factors = partials.rows(0, count).into_owned().lu();
        // Past a singular derivative lies another kind of root, such as a minimum for a maximum.
        if factors.determinant() <= 0.0 {
            return Ok(None);
        }
        let newton = |excess: &Vector| factors.solve(&-excess.rows(0, count));
        let first = || newton(&-self.mixing.tr_mul(&removed(&self.rows)));
        let Some(mut shift) = shift.or_else(first) else { return Ok(None) };
        let mut last = f64::INFINITY;
        for _ in 0..MOST_ROUNDS {
            let theta = self.moved(&shift);
            let Some(mut rows) = f(theta.as_slice())? else { break };
            // Measured from the full sum, so that the rounding of the root itself cancels.
            let gone = removed(&rows);
            rows -= &self.rows;
            let excess = self.mixing.tr_mul(&(linalg::totals(&rows) - gone));
            let Some(step) = newton(&excess) else { break };
            let next = self.iterate.relative(&(theta - &self.iterate.theta)) + &step;
            let size = (&next - &shift).norm();
            let has_stalled = size.is_nan() || size >= 0.7 * last;
            // The steps shrink geometrically, which tells how much the next would add.
            let rest = if last.is_finite() { size * (4.0 * size / last).min(1.0) } else { size };
            if rest <= TOLERANCE / 10.0 || size <= TOLERANCE || (has_stalled && size <= ROUNDING) {
                let losses = -(excess + &partials * step).remove_rows(0, count);
                return Ok(Some(Effect { shift: next, losses }));
            }
            if has_stalled {
                break;
            }
            (shift, last) = (next, size);
        }
        Ok(None)
    }

    /// Half the second derivatives of the solved equations' sum, a matrix for each parameter.
    pub fn curvatures(&self, f: RowsAt) -> Result<Option<Vec<Matrix>>> {
        let Iterate { theta, scales, steps } = &self.iterate;
        let curvature = |k: usize| {
            let jacobian = |side: f64| {
                let mut moved = theta.clone();
                moved[k] += side * steps[k];
                let partials = derivatives::derivatives(f, moved.as_slice(), steps)?;
                Ok(partials.map(|partials| derivatives::jacobian(&partials)))
            };
            let (Some(above), Some(below)) = (jacobian(1.0)?, jacobian(-1.0)?) else {
                return Ok(None);
            };
            let change = linalg::scale_columns(above - below, scales.iter().copied());
            Ok(Some(self.mixing.tr_mul(&change) * (scales[k] / (4.0 * steps[k]))))
        };
        (0..self.count()).map(curvature).collect()
    }
}

/// One Newton step for the deletion of every unit, all at once.
pub struct FirstSteps<'a> {
    linear: &'a Linearization,
    /// The sums of each unit's rows, and of their derivatives.
    rows: Matrix,
    partials: Vec<Matrix>,
    /// The length of each unit's derivative.
    shares: Vec<f64>,
}

impl<'a> FirstSteps<'a> {
    pub fn new(linear: &'a Linearization, design: &Design) -> Result<Self> {
        let rows = by_unit(design, linalg::product(&linear.rows, &linear.mixing))?;
        let partials =
            linear.partials.iter().map(|partials| by_unit(design, linalg::copy(partials)));
        let partials: Vec<_> = partials.collect::<Result<_>>()?;
        let mut shares = vec![0.0; rows.nrows()];
        for values in
            partials.iter().flat_map(|partials| linalg::columns(partials).take(linear.count()))
        {
            linalg::add_products(&mut shares, values, values);
        }
        shares.iter_mut().for_each(|share| *share = share.sqrt());
        Ok(Self { linear, rows, partials, shares })
    }

    /// Each unit's first-order shift. `singular` is the message for one that leaves no inverse.
    pub fn shifts(&self, singular: &str) -> Result<Matrix> {
        self.solve(self.rows.columns(0, self.linear.count()).into(), singular)
    }

    /// What the second derivatives add to `shifts`.
    pub fn second_order(
        &self,
        shifts: &Matrix,
        curvatures: &[Matrix],
        singular: &str,
    ) -> Result<Matrix> {
        let mut excess = linalg::zeros(shifts.nrows(), shifts.ncols());
        for (curvature, shift) in curvatures.iter().zip(linalg::columns(shifts)) {
            let partials = linalg::product(shifts, &-curvature.transpose());
            for (out, partials) in linalg::columns_mut(&mut excess).zip(linalg::columns(&partials))
            {
                linalg::add_products(out, partials, shift);
            }
        }
        self.solve(excess, singular)
    }

    /// `Effect::losses` to first order, a row for each unit.
    pub fn losses(&self, shifts: &Matrix) -> Matrix {
        let count = self.linear.count();
        let carried = self.rows.ncols() - count;
        let partials = self.linear.mixed_jacobian.rows(count, carried).transpose();
        let mut losses = self.rows.columns(count, carried) - linalg::product(shifts, &partials);
        self.add_own(&mut losses, count, shifts);
        losses
    }

    /// Adds each unit's derivatives times its shift, for the equations from `first` on.
    fn add_own(&self, out: &mut Matrix, first: usize, shifts: &Matrix) {
        for (equation, out) in linalg::columns_mut(out).enumerate() {
            for (partials, shift) in self.partials.iter().zip(linalg::columns(shifts)) {
                linalg::add_products(out, linalg::column(partials, first + equation), shift);
            }
        }
    }

    /// Solves (identity - the unit's derivative) x = the unit's row of `targets`.
    fn solve(&self, targets: Matrix, singular: &str) -> Result<Matrix> {
        let count = self.linear.count();
        let small = self.shares.iter().copied().filter(|&share| share <= SMALL_SHARE);
        let terms = (f64::EPSILON.ln() / small.fold(0.0, f64::max).ln()).ceil() as usize;
        let mut solution = linalg::copy(&targets);
        for _ in 0..terms {
            let mut next = linalg::copy(&targets);
            self.add_own(&mut next, 0, &solution);
            solution = next;
        }
        for unit in (0..self.shares.len()).filter(|&unit| self.shares[unit] > SMALL_SHARE) {
            let rest = |i, k: usize| f64::from(i == k) - self.partials[k][(unit, i)];
            let factors = linalg::from_fn(count, count, rest).lu();
            let is_sound = factors.u().diagonal().amin() > SINGULAR;
            match factors.solve(&targets.row(unit).transpose()).filter(|_| is_sound) {
                Some(shift) => solution.set_row(unit, &shift.transpose()),
                None => {
                    return refuse(Status::Singular, singular).map_err(|error| error.without(unit));
                }
            }
        }
        Ok(solution)
    }
}

/// The removal that deletes a unit, and the rows that it keeps when asked for them.
pub fn deletion(design: &Design, unit: usize) -> (Vec<(usize, f64)>, impl Fn() -> Vec<usize>) {
    let mut removal = Vec::new();
    design.for_each_row(unit, |row| removal.push((row, 1.0)));
    let kept = move || {
        let mut counts = vec![1; design.row_count()];
        design.for_each_row(unit, |row| counts[row] = 0);
        repeated(&counts)
    };
    (removal, kept)
}
