//! The one-parameter copula families, and the derivatives in theta of their log densities.

use crate::kernels::numeric::{Vec, chebyshev, normal, parallel, simd};

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    Gaussian,
    Clayton,
    Gumbel,
    Frank,
}

/// A theta beyond these cannot be told from perfect dependence.
const LARGEST_THETA: f64 = 1e12;
const LARGEST_CORRELATION: f64 = 1.0 - 1e-15;

impl Family {
    /// The theta of independence.
    pub fn origin(self) -> f64 {
        if self == Self::Gumbel { 1.0 } else { 0.0 }
    }

    /// Whether independence is the lower edge of the range.
    pub fn is_one_sided(self) -> bool {
        matches!(self, Self::Clayton | Self::Gumbel)
    }

    /// The lowest theta that is searched if `side` is negative, and otherwise the highest.
    pub fn edge(self, side: f64) -> f64 {
        match self {
            Self::Gaussian => LARGEST_CORRELATION.copysign(side),
            _ if side < 0.0 && self.is_one_sided() => self.origin(),
            _ => LARGEST_THETA.copysign(side),
        }
    }

    /// About how many nanoseconds a score takes.
    pub fn cost(self) -> usize {
        if self == Self::Gaussian { 3 } else { 30 }
    }
}

/// The scores in a sample of one size, by twice the midrank.
pub struct Scores {
    family: Family,
    /// What the family's formula takes in place of u = R / (size + 1).
    coordinates: Vec<f64>,
}

impl Scores {
    pub fn new(family: Family, size: usize) -> Self {
        let end = 2 * (size + 1);
        let (mut coordinates, share) = (vec![0.0; end + 1], |doubled: f64| doubled / end as f64);
        match family {
            Family::Gaussian => {
                let (lower, upper) = coordinates[1..end].split_at_mut(end / 2);
                chebyshev::tabulate(|doubled| normal::quantile(share(doubled)), end, 1, lower);
                upper.iter_mut().rev().zip(&*lower).for_each(|(upper, lower)| *upper = -lower);
            }
            Family::Frank => parallel::overwrite(&mut coordinates, |doubled| share(doubled as f64)),
            Family::Clayton | Family::Gumbel => {
                let minus_log = |doubled: f64| ((end as f64 - doubled) / doubled).ln_1p();
                chebyshev::tabulate(minus_log, end, 1, &mut coordinates[1..end]);
                if family == Family::Gumbel {
                    simd::map(&mut coordinates, |value| value.ln());
                }
            }
        }
        Self { family, coordinates }
    }

    /// Ranks outside the sample's are clamped, which keeps the score finite.
    #[inline]
    pub fn at(&self, theta: f64) -> impl Fn([usize; 2]) -> f64 + Sync {
        let last = self.coordinates.len() - 3;
        let strength = theta.abs();
        let frank_constant = strength.recip() + strength.exp_m1().recip();
        move |doubled| {
            let [r, s] = doubled.map(|doubled| doubled.clamp(2, last));
            // Only the symmetric families have a negative theta, which mirrors one column.
            let (r, sign) = if theta < 0.0 { (last + 2 - r, -1.0) } else { (r, 1.0) };
            let [low, high] = [r.min(s), r.max(s)].map(|doubled| self.coordinates[doubled]);
            sign * match self.family {
                Family::Gaussian => gaussian(low, high, strength),
                Family::Clayton => clayton(low, high, strength),
                Family::Gumbel => gumbel(low, high, strength),
                Family::Frank => frank(low, high, strength, frank_constant),
            }
        }
    }
}

/// The score, given the normal quantiles of u and v.
#[inline]
fn gaussian(a: f64, b: f64, theta: f64) -> f64 {
    let rest = (1.0 - theta) * (1.0 + theta);
    (theta * (rest - (a - b).powi(2)) + (1.0 - theta).powi(2) * a * b) / (rest * rest)
}

/// The score, given p = -log(min(u, v)) and q = -log(max(u, v)).
#[inline]
fn clayton(p: f64, q: f64, theta: f64) -> f64 {
    if theta < 1e-8 {
        return (1.0 - p) * (1.0 - q);
    }
    let (e, inverse) = ((-theta * (p - q)).exp(), theta.recip());
    let z = -e * (-theta * q).exp_m1();
    let weighted = (p + q * e) / (1.0 + z);
    (1.0 + theta).recip()
        + (p + q - 2.0 * weighted)
        + inverse * (p - weighted + z.ln_1p() * inverse)
}

/// The score, given the logarithms of Clayton's p and q.
#[inline]
fn gumbel(log_p: f64, log_q: f64, theta: f64) -> f64 {
    let gap = log_q - log_p;
    let e = (theta * gap).exp();
    let (a, b) = (e.ln_1p() / theta, gap * e / (1.0 + e));
    let (w, d) = ((log_p + a).exp(), (b - a) / theta);
    gap - 2.0 * b + (1.0 - w) * d + (w * d + 1.0) / (w + (theta - 1.0))
}

/// The score, given min(u, v) and max(u, v). `constant` is 1 / theta + 1 / (exp(theta) - 1).
#[inline]
fn frank(low: f64, high: f64, theta: f64, constant: f64) -> f64 {
    if theta < 1e-5 {
        let bulge = 2.0 * low * high * (1.0 - low) * (1.0 - high);
        return (1.0 - 2.0 * low) * (1.0 - 2.0 * high) / 2.0 + theta * (bulge - 1.0 / 12.0);
    }
    let (gap, below, above) =
        (high - low, (-theta * high).exp_m1(), (-theta * (1.0 - high)).exp_m1());
    let e = (-theta * gap).exp();
    let slope = high * (1.0 + below) - gap * e + (1.0 - low) * e * (1.0 + above);
    constant - gap + 2.0 * slope / (below + e * above)
}
