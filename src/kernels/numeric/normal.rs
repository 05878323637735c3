//! The standard normal distribution.

use std::f64::consts::TAU;

pub fn cdf(u: f64) -> f64 {
    0.5 * libm::erfc(-u * std::f64::consts::FRAC_1_SQRT_2)
}

/// The inverse of `cdf`, infinite at 0 and 1.
pub fn quantile(p: f64) -> f64 {
    if p >= 0.5 {
        return if p == 0.5 { 0.0 } else { -quantile(1.0 - p) };
    }
    if p == 0.0 {
        return f64::NEG_INFINITY;
    }
    // A start with two correct decimals, which each of Halley's steps triples.
    let t = (-2.0 * p.ln()).sqrt();
    let mut z = (2.30753 + 0.27061 * t) / (1.0 + t * (0.99229 + 0.04481 * t)) - t;
    for _ in 0..3 {
        let newton = (cdf(z) - p) * TAU.sqrt() * (0.5 * z * z).exp();
        z -= newton / (1.0 + 0.5 * z * newton);
    }
    z
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quantile_inverts_the_cdf() {
        for z in [-30.0, -6.0, -1.0, -1e-3, 0.0, 0.7, 2.0] {
            assert!((quantile(cdf(z)) - z).abs() < 1e-14 * z.abs().max(1.0));
        }
    }
}
