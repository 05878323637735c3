//! Integrated kernels: smooth steps from 0 to 1.

use crate::kernels::numeric::simd::{self, greater, lesser};
use crate::kernels::numeric::{Vec, normal};

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Kernel {
    Epanechnikov,
    Biweight,
    Triweight,
    Gaussian,
}

impl Kernel {
    /// Further than this from zero, the kernel is 0 or 1 to rounding.
    pub fn reach(self) -> f64 {
        if matches!(self, Self::Gaussian) { 8.5 } else { 1.0 }
    }

    pub fn standard_deviation(self) -> f64 {
        match self {
            Self::Epanechnikov => 5f64.sqrt().recip(),
            Self::Biweight => 7f64.sqrt().recip(),
            Self::Triweight => 1.0 / 3.0,
            Self::Gaussian => 1.0,
        }
    }

    /// The kernel at (anchor - value + shift) / bandwidth, for each value.
    pub fn steps(self, values: &[f64], anchor: f64, shift: f64, bandwidth: f64) -> Vec<f64> {
        let (mut out, rate) = (vec![0.0; values.len()], bandwidth.recip().min(f64::MAX));
        let u = move |value: f64| (anchor - value + shift) * rate;
        match self {
            Self::Epanechnikov => {
                simd::fill(&mut out, [values], inline!(move |[v]| epanechnikov(u(v))))
            }
            Self::Biweight => simd::fill(&mut out, [values], inline!(move |[v]| biweight(u(v)))),
            Self::Triweight => simd::fill(&mut out, [values], inline!(move |[v]| triweight(u(v)))),
            Self::Gaussian => simd::fill(&mut out, [values], move |[v]| normal::cdf(u(v))),
        }
        out
    }
}

#[inline(always)]
fn confined(u: f64) -> f64 {
    lesser(1.0, greater(-1.0, u))
}

#[inline(always)]
fn epanechnikov(u: f64) -> f64 {
    let u = confined(u);
    0.5 + u * (3.0 - u * u) / 4.0
}

#[inline(always)]
pub fn biweight(u: f64) -> f64 {
    let u = confined(u);
    0.5 + u * (15.0 - u * u * (10.0 - 3.0 * u * u)) / 16.0
}

#[inline(always)]
fn triweight(u: f64) -> f64 {
    let (u, square) = (confined(u), confined(u).powi(2));
    0.5 + u * (35.0 - square * (35.0 - square * (21.0 - 5.0 * square))) / 32.0
}
