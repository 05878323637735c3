//! The one pass over the values that every scalar solve repeats.

use std::ops::Range;

use crate::kernels::numeric::{Points, Summary, simd};

/// Up to this size of u, log(1 + u) comes from its series, which keeps the digits of a small ratio.
const SMALL: f64 = 1.0 / 64.0;
/// A product of the 1 + u may grow or shrink by this many powers of two.
const EXPONENT_ROOM: u64 = 1000;

/// The map u = (value - centre) * slope + offset. Every 1 + u must be positive.
#[derive(Clone, Copy)]
pub struct Tilt {
    pub centre: f64,
    pub slope: f64,
    pub offset: f64,
}

/// Sums over the points, with y = u / (1 + u).
#[derive(Clone, Copy)]
pub struct Sums {
    pub log: f64,
    pub y: f64,
    pub uy: f64,
    pub y2: f64,
    pub y3: f64,
}

impl Sums {
    pub fn include(&mut self, u: f64, copies: f64) {
        let [log, y, uy, y2, y3] = terms(u, |_| u.ln_1p()).map(|term| term * copies);
        self.log += log;
        self.y += y;
        self.uy += uy;
        self.y2 += y2;
        self.y3 += y3;
    }
}

#[inline(always)]
fn terms(u: f64, log_term: impl Fn(f64) -> f64) -> [f64; 5] {
    let y = u / (1.0 + u);
    [log_term(y), y, u * y, y * y, y * y * y]
}

/// log(1 + u) = -log(1 - y), to rounding for small u.
#[inline(always)]
fn log_series(y: f64) -> f64 {
    let tail = 1.0 / 6.0 + y * (1.0 / 7.0 + y * (1.0 / 8.0 + y * (1.0 / 9.0)));
    y + y * y * (0.5 + y * (1.0 / 3.0 + y * (0.25 + y * (0.2 + y * tail))))
}

impl Tilt {
    #[inline(always)]
    pub fn at(self, value: f64) -> f64 {
        (value - self.centre) * self.slope + self.offset
    }

    pub fn sums(self, points: Points, summary: &Summary) -> Sums {
        let ends = [self.at(summary.min), self.at(summary.max)];
        let [log, y, uy, y2, y3] = if ends.iter().all(|u| u.abs() <= SMALL) {
            simd::sums([points.values], inline!(move |[value]| terms(self.at(value), log_series)))
        } else {
            let exponent = |u: f64| ((1.0 + u).to_bits() >> 52).abs_diff(1023) + 1;
            let block = (EXPONENT_ROOM / exponent(ends[0]).max(exponent(ends[1]))).max(1) as usize;
            let block = if block > simd::LANES { block / simd::LANES * simd::LANES } else { block };
            let chunk = |rows: Range<usize>| self.by_products(&points.values[rows], block);
            simd::reduce(points.values.len(), chunk, simd::add)
        };
        let mut sums = Sums { log, y, uy, y2, y3 };
        for &(value, copies) in points.repeated {
            sums.include(self.at(value), copies);
        }
        sums
    }

    /// Multiplies the 1 + u, and takes one logarithm for each block.
    fn by_products(self, values: &[f64], block: usize) -> [f64; 5] {
        simd::dispatch(inline!(move || {
            let mut totals = [0.0; 5];
            for values in values.chunks(block) {
                let mut sums = simd::fold(
                    [values],
                    [1.0, 0.0, 0.0, 0.0, 0.0],
                    inline!(|[value]| {
                        let u = self.at(value);
                        terms(u, inline!(|_| 1.0 + u))
                    }),
                    inline!(|term, a, b| if term == 0 { a * b } else { a + b }),
                );
                sums[0] = sums[0].ln();
                totals = simd::add(totals, sums);
            }
            totals
        }))
    }
}
