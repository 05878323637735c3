//! Measures of serial dependence that set block lengths and the block correction.

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::summary::Summary;
use crate::kernels::numeric::{parallel, simd};

/// The sum of e(t) e(t + lag), for e the standardized series.
fn lagged_product(values: &[f64], summary: Summary, lag: usize) -> f64 {
    let columns = [&values[..values.len() - lag], &values[lag..]];
    simd::sums(
        columns,
        #[inline(always)]
        move |[a, b]| [summary.standardize(a) * summary.standardize(b)],
    )[0]
}

/// 0 for a series that is constant or holds NaN.
pub fn first_autocorrelation(values: &[f64]) -> f64 {
    match Summary::of(values.into()) {
        Some(summary) if summary.m2 > 0.0 => {
            lagged_product(values, summary, 1) / (summary.count * summary.m2)
        }
        _ => 0.0,
    }
}

/// The stationary and circular block lengths of Politis and White, with Patton's correction.
/// NaN for a series that is constant or holds NaN.
pub fn optimal_block_lengths(values: &[f64]) -> Result<[f64; 2]> {
    let count = values.len();
    if count < 11 {
        return refuse(
            Status::TooFewRows,
            format!("an optimal block length needs at least 11 rows, not {count}"),
        );
    }
    let Some(summary) = Summary::of(values.into()).filter(|summary| summary.m2 > 0.0) else {
        return Ok([f64::NAN; 2]);
    };
    let n = summary.count;
    let run = (n.log10() as usize).max(5);
    let most = n.sqrt().ceil() as usize + run;
    let threshold = 2.0 * (n.log10() / n).sqrt();

    // The window closes at twice the first lag that starts a run of small correlations.
    let mut products = vec![n * summary.m2];
    let square = |t: usize| summary.standardize(values[t]).powi(2);
    let (mut later, mut earlier) = (products[0] - square(0), products[0] - square(count - 1));
    let (mut window, mut small, mut lag) = (None, 0, 0);
    while lag < window.unwrap_or(most) {
        parallel::check()?;
        lag += 1;
        products.push(lagged_product(values, summary, lag));
        (later, earlier) = (later - square(lag), earlier - square(count - 1 - lag));
        small =
            if products[lag].abs() < threshold * (later * earlier).sqrt() { small + 1 } else { 0 };
        if window.is_none() && small == run && lag < most {
            window = Some(most.min(2 * (lag + 1 - run)));
        }
    }
    let window = window.unwrap_or(most);
    let tapered =
        |lag: usize| 2.0 * (2.0 * (1.0 - lag as f64 / window as f64)).min(1.0) * products[lag];
    let slope: f64 = (1..=window).map(|lag| lag as f64 * tapered(lag)).sum();
    let spectrum = products[0] + (1..=window).map(tapered).sum::<f64>();
    let longest = (3.0 * n.sqrt()).min(n / 3.0).ceil();
    Ok([1.0, 1.5].map(|factor| (factor * n * (slope / spectrum).powi(2)).cbrt().min(longest)))
}
