//! Empirical likelihood whose rows depend on the parameter, so that each value needs its own solve.

use std::f64::consts::TAU;

use super::vector::Maximum;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::root::{self, Probe};
use crate::kernels::numeric::{Summary, Vec, parallel};

/// An end that lies further than this many steps from the centre is taken as never reached.
const FURTHEST: f64 = 1e12;
/// After this many secant steps that all fell short, the distance doubles.
const TRUSTED_STRIDES: usize = 20;

/// The maximum under a joint hypothesis, and its degrees of freedom.
pub type Joint = (Maximum, usize);

/// A statistic's likelihood under one design. Weights and rows have an entry for each unit.
pub trait Likelihood: Sync {
    /// Fixes these components at these values, and leaves the others free.
    fn joint(&self, components: &[usize], values: &[f64], adjusted: bool) -> Result<Joint>;

    /// Where the component's ratio is least, and about one standard error of it.
    fn centre_and_error(&self, component: usize) -> Result<(f64, f64)>;

    /// Writes each unit's influence on this component at the estimate, for use in calibration.
    /// It is positive for a unit that raises the estimate.
    fn influence(&self, component: usize, out: &mut [f64]) -> Result<()>;

    /// How many series of rows the block correction reads, if not one for each component.
    fn equation_count(&self) -> Option<usize> {
        None
    }

    /// One of those series.
    fn equation(&self, index: usize, out: &mut [f64]) -> Result<()> {
        self.influence(index, out)
    }

    /// The ratio of one component, negative where the data lie below `value`.
    fn signed_ratio(&self, component: usize, value: f64, adjusted: bool) -> Result<f64> {
        let ratio = self.joint(&[component], &[value], adjusted)?.0.ratio;
        Ok(if value > self.centre_and_error(component)?.0 { -ratio } else { ratio })
    }

    /// The first crossing of each side's `critical` value, lower then upper. An end may be infinite.
    fn interval(&self, component: usize, critical: [f64; 2], adjusted: bool) -> Result<[f64; 2]> {
        let (centre, error) = self.centre_and_error(component)?;
        let end = |side: f64, critical: f64| {
            let ratio = |steps: f64| {
                Ok(self.signed_ratio(component, centre + side * steps * error, adjusted)?.abs())
            };
            Ok(centre + side * error * crossing(critical, f64::INFINITY, ratio)?)
        };
        Ok([end(-1.0, critical[0])?, end(1.0, critical[1])?])
    }
}

/// The distance at which `ratio(distance)` reaches `critical`, or `limit` if it never does. The
/// ratio should be near zero at 0 and near the squared distance beyond. It may be infinite.
pub fn crossing(
    critical: f64,
    limit: f64,
    mut ratio: impl FnMut(f64) -> Result<f64>,
) -> Result<f64> {
    let (target, furthest) = (critical.min(f64::MAX).sqrt(), limit.min(FURTHEST));
    let mut last = (0.0, 0.0);
    let mut probe = |distance: f64| -> Result<Probe<f64>> {
        parallel::check()?;
        let root = ratio(distance)?.max(0.0).sqrt();
        let secant = distance + (target - root) * (distance - last.0) / (root - last.1);
        let converged =
            (root - target).abs() <= 1e-7 * target && (secant - distance).abs() <= 1e-9 * distance;
        if root.is_finite() {
            last = (distance, root);
        }
        Ok(Probe {
            answer: if converged { secant } else { distance },
            converged: converged || root == target,
            root_is_above: root < target,
            proposal: secant,
        })
    };
    // Going out in bounded strides finds the first crossing rather than a later one.
    let (mut inside, mut distance) = (0.0, target.min(8.0).min(furthest / 2.0));
    for stride in 0.. {
        let Probe { answer, converged, root_is_above, proposal } = probe(distance)?;
        if converged {
            return Ok(answer);
        }
        if !root_is_above {
            let (width, guess) = (distance - inside, proposal - inside);
            let start = if 0.0 < guess && guess < width { guess } else { width / 2.0 };
            return root::search(start, width, |beyond| match probe(inside + beyond) {
                Ok(Probe { answer, converged, root_is_above, proposal }) => Probe {
                    answer: Ok(answer),
                    converged,
                    root_is_above,
                    proposal: proposal - inside,
                },
                Err(error) => Probe {
                    answer: Err(error),
                    converged: true,
                    root_is_above: false,
                    proposal: 0.0,
                },
            });
        }
        if distance >= (furthest * (1.0 - 1e-9)).min(FURTHEST / 2.0) {
            break;
        }
        let is_trusted = proposal > distance && stride < TRUSTED_STRIDES;
        let next = if is_trusted { proposal.min(2.0 * distance) } else { 2.0 * distance };
        (inside, distance) =
            (distance, if next < furthest { next } else { distance.midpoint(furthest) });
    }
    Ok(limit)
}

/// `count` points, anticlockwise, at which the ratio of two components reaches `critical`.
pub fn boundary(
    likelihood: &dyn Likelihood,
    components: [usize; 2],
    units: usize,
    critical: f64,
    adjusted: bool,
    count: usize,
) -> Result<Vec<[f64; 2]>> {
    let [first, second] =
        [likelihood.centre_and_error(components[0])?, likelihood.centre_and_error(components[1])?];
    // Rays that are evenly spread after whitening give evenly spread points.
    let correlation = correlation(likelihood, components, units)?;
    if correlation.is_nan() || correlation.abs() >= 1.0 - 1e-12 {
        return super::region::collinear();
    }
    parallel::try_map(0..count, 50 * units + 5000, |point| {
        let (sine, cosine) = (TAU * point as f64 / count as f64).sin_cos();
        let across = correlation * cosine + (1.0 - correlation * correlation).sqrt() * sine;
        let at = |distance: f64| {
            [first.0 + distance * cosine * first.1, second.0 + distance * across * second.1]
        };
        let ratio = |distance| Ok(likelihood.joint(&components, &at(distance), adjusted)?.0.ratio);
        match crossing(critical, f64::INFINITY, ratio)? {
            f64::INFINITY => refuse(Status::Unbounded, "the confidence region is unbounded"),
            distance => Ok(at(distance)),
        }
    })
}

fn correlation(likelihood: &dyn Likelihood, components: [usize; 2], units: usize) -> Result<f64> {
    let mut products = vec![1.0; units];
    let mut rows = vec![0.0; units];
    for component in components {
        likelihood.influence(component, &mut rows)?;
        let Some(summary) = Summary::of(rows.as_slice().into()) else { return Ok(f64::NAN) };
        for (product, &row) in products.iter_mut().zip(&rows) {
            *product *= summary.standardize(row) / summary.m2.sqrt();
        }
    }
    Ok(products.iter().sum::<f64>() / units as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossings_of_smooth_walled_and_bounded_ratios() {
        let reach = |limit, ratio: fn(f64) -> f64| {
            crossing(4.0, limit, |distance| Ok(ratio(distance))).unwrap()
        };
        assert!((reach(f64::INFINITY, f64::exp_m1) - 5f64.ln()).abs() < 1e-12);
        assert!((reach(f64::INFINITY, |d| 1e-6 * d * d) - 2000.0).abs() < 1e-9);
        assert!(
            (reach(f64::INFINITY, |d| if d < 0.5 { d } else { f64::INFINITY }) - 0.5).abs() < 1e-12
        );
        assert_eq!(reach(f64::INFINITY, |d| d.min(1.0)), f64::INFINITY);
        assert_eq!(reach(1.5, |d| d * d), 1.5);
    }

    #[test]
    fn a_slow_approach_from_below_never_leaps() {
        let levelling = |distance: f64| {
            assert!(distance < 100.0);
            Ok(4.1 * (distance / (1.0 + distance)).powi(2))
        };
        let root = (4.0f64 / 4.1).sqrt();
        assert!(
            (crossing(4.0, f64::INFINITY, levelling).unwrap() - root / (1.0 - root)).abs() < 1e-7
        );
    }
}
