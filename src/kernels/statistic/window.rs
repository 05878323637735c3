//! Deletions that are constant outside a stretch of the sorted rows, as a smoothed statistic's are.

use crate::kernels::numeric::Vec;

/// One sample's `Fitted::deletions`, in the order of its values.
pub struct Window<'a> {
    /// The sample's rows in rising order of value, numbered within the sample.
    pub order: &'a [u32],
    /// How many rows come before the window, and their common value.
    pub start: usize,
    pub before: f64,
    pub values: Vec<f64>,
    pub after: f64,
}

impl Window<'_> {
    /// The rows before and after the window, as (value, multiplicity).
    pub fn outside(&self) -> Vec<(f64, f64)> {
        let later = self.order.len() - self.start - self.values.len();
        let sides = [(self.before, self.start as f64), (self.after, later as f64)];
        sides.into_iter().filter(|&(_, count)| count > 0.0).collect()
    }

    /// The sum of two windows of one sample.
    pub fn plus(&self, other: &Self) -> Self {
        let start = self.start.min(other.start);
        let end = (self.start + self.values.len()).max(other.start + other.values.len());
        let values = (start..end).map(|place| self.at(place) + other.at(place)).collect();
        Self {
            order: self.order,
            start,
            before: self.before + other.before,
            values,
            after: self.after + other.after,
        }
    }

    #[inline]
    fn at(&self, place: usize) -> f64 {
        let outside = if place < self.start { self.before } else { self.after };
        self.values.get(place.wrapping_sub(self.start)).copied().unwrap_or(outside)
    }

    pub fn in_row_order(self) -> Vec<f64> {
        let mut values = vec![0.0; self.order.len()];
        Self::expand(&[self], &mut values);
        values
    }

    /// Writes the windows of all samples out, in row order.
    pub fn expand(windows: &[Self], mut out: &mut [f64]) {
        for window in windows {
            let out = out.split_off_mut(..window.order.len()).expect("a window for each sample");
            let (earlier, rest) = window.order.split_at(window.start);
            let (inside, later) = rest.split_at(window.values.len());
            // The longer side is written in one sweep, and the rest row by row.
            let mut sides = [(earlier, window.before), (later, window.after)];
            sides.sort_unstable_by_key(|(rows, _)| rows.len());
            out.fill(sides[1].1);
            sides[0].0.iter().for_each(|&row| out[row as usize] = sides[0].1);
            inside.iter().zip(&window.values).for_each(|(&row, &value)| out[row as usize] = value);
        }
    }
}
