//! The range, mean and central moments of a set of values, whatever their offset and units.

use std::borrow::Cow;

use super::Vec;
use super::simd::{self, greater, lesser};

/// Values, some of them given as (value, multiplicity).
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub values: &'a [f64],
    pub repeated: &'a [(f64, f64)],
}

impl<'a> From<&'a [f64]> for Points<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self { values, repeated: &[] }
    }
}

/// The range and sum of some values. `min` and `max` ignore a NaN, but it makes `sum` NaN.
#[derive(Clone, Copy)]
pub struct Extent {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

impl Extent {
    pub fn of(values: &[f64]) -> Self {
        Self::of_rows([values], inline!(|[value]| [value; 3]))
    }

    /// The least first term, the greatest second term and the sum of the third.
    #[inline]
    pub fn of_rows<const P: usize>(
        columns: [&[f64]; P],
        terms: impl Fn([f64; P]) -> [f64; 3] + Sync + Copy,
    ) -> Self {
        #[inline(always)]
        fn combine(term: usize, a: f64, b: f64) -> f64 {
            match term {
                0 => lesser(a, b),
                1 => greater(a, b),
                _ => a + b,
            }
        }
        let start = [f64::INFINITY, f64::NEG_INFINITY, 0.0];
        let [min, max, sum] = simd::reduce(
            columns[0].len(),
            |rows| {
                let columns = simd::array(|p| &columns[p][rows.clone()]);
                simd::dispatch(inline!(move || simd::fold(columns, start, terms, combine)))
            },
            |a, b| std::array::from_fn(|term| combine(term, a[term], b[term])),
        );
        Self { min, max, sum }
    }

    /// Over the rows of positive mass, with the sum weighted by it. Without masses, each is 1.
    pub fn weighted(values: &[f64], masses: Option<&[f64]>) -> Self {
        let Some(masses) = masses else { return Self::of(values) };
        Self::of_rows(
            [values, masses],
            inline!(|[value, mass]| {
                let present = if mass > 0.0 { value } else { f64::NAN };
                [present, present, value * mass]
            }),
        )
    }

    pub fn width(&self) -> f64 {
        self.max - self.min
    }

    /// The largest absolute value.
    pub fn magnitude(&self) -> f64 {
        self.max.max(-self.min)
    }

    /// A value near the mean of `count` values, and inside their range even if the sum overflowed.
    pub fn centre(&self, count: f64) -> f64 {
        let mean = self.sum / count;
        let centre = if mean.is_finite() { mean } else { self.min / 2.0 + self.max / 2.0 };
        centre.max(self.min).min(self.max)
    }
}

/// The sum of the masses, or the number of rows if there are none.
pub fn total_mass(rows: usize, masses: Option<&[f64]>) -> f64 {
    masses.map_or(rows as f64, |masses| Extent::of(masses).sum)
}

/// The sum of the values before each place, and then that of all.
pub fn prefix_sums(values: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; values.len() + 1];
    values.iter().enumerate().for_each(|(place, value)| sums[place + 1] = sums[place] + value);
    sums
}

/// The power of two that brings `size` into [1, 2), so that multiplying by it is exact.
pub fn unit_scale(size: f64) -> f64 {
    if size == 0.0 {
        return 1.0;
    }
    let exponent = ((size.to_bits() >> 52) & 0x7ff).clamp(1, 2045);
    f64::from_bits((2046 - exponent) << 52)
}

/// Moments of z = (value - centre) * scale - residual, which has mean zero and a range near one.
#[derive(Clone, Copy)]
pub struct Summary {
    pub count: f64,
    pub min: f64,
    pub max: f64,
    pub centre: f64,
    pub scale: f64,
    pub residual: f64,
    pub m2: f64,
    pub m3: f64,
    pub m4: f64,
}

impl Summary {
    /// The points' extent and their number.
    pub fn extent(points: Points) -> (Extent, f64) {
        let mut extent = Extent::of(points.values);
        let mut count = points.values.len() as f64;
        for &(value, copies) in points.repeated {
            extent.min = extent.min.min(value);
            extent.max = extent.max.max(value);
            extent.sum += value * copies;
            count += copies;
        }
        (extent, count)
    }

    /// `None` if there are no points, or a NaN among them.
    pub fn of(points: Points) -> Option<Self> {
        let (extent, count) = Self::extent(points);
        if count == 0.0 || (extent.sum.is_nan() && points.values.iter().any(|v| v.is_nan())) {
            return None;
        }
        let (centre, scale) = (extent.centre(count), unit_scale(extent.width()));
        let powers = move |value: f64| {
            let z = (value - centre) * scale;
            let square = z * z;
            [z, square, square * z, square * square]
        };
        let mut sums = simd::sums([points.values], inline!(move |[value]| powers(value)));
        for &(value, copies) in points.repeated {
            sums = simd::add(sums, powers(value).map(|power| power * copies));
        }
        let share = 1.0 / count;
        let [e, p2, p3, p4] = sums.map(|sum| sum * share);
        Some(Self {
            count,
            min: extent.min,
            max: extent.max,
            centre,
            scale,
            residual: e,
            m2: (p2 - e * e).max(0.0),
            m3: p3 - e * (3.0 * p2 - 2.0 * e * e),
            m4: p4 - e * (4.0 * p3 - e * (6.0 * p2 - 3.0 * e * e)),
        })
    }

    /// The values that are not NaN, and their summary unless there are none.
    pub fn of_present(values: &[f64]) -> Option<(Cow<'_, [f64]>, Self)> {
        if let Some(summary) = Self::of(values.into()) {
            return Some((values.into(), summary));
        }
        let present: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        Self::of(present.as_slice().into()).map(|summary| (present.into(), summary))
    }

    pub fn standardize(&self, value: f64) -> f64 {
        (value - self.centre) * self.scale - self.residual
    }

    /// The inverse of `standardize`.
    pub fn restore(&self, z: f64) -> f64 {
        self.centre + (z + self.residual) / self.scale
    }

    /// The mean minus `value`, with none of the mean's own rounding.
    pub fn mean_minus(&self, value: f64) -> f64 {
        (self.centre - value) + self.residual / self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_ignore_offset_and_units() {
        let skewness = |values: [f64; 4]| {
            let summary = Summary::of(values.as_slice().into()).unwrap();
            summary.m3 / summary.m2.powf(1.5)
        };
        let plain = [0.0, 1.0, 2.0, 10.0];
        for moved in [plain.map(|v| v + 1e15), plain.map(|v| v * 1e300), plain.map(|v| v * 1e-300)]
        {
            assert!((skewness(moved) - skewness(plain)).abs() < 1e-14);
        }
    }
}
