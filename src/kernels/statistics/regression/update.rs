//! What a change in the rows' masses does to a fit, from the change in its cross-products.
//!
//! In the fit's own basis those are the identity, zeros and the residual sum of squares, so solving
//! the changed normal equations loses no accuracy. They are packed as the rows of a lower triangle.

use super::least_squares::LeastSquares;
use crate::kernels::numeric::linalg::{self, Vector, cross_products};
use crate::kernels::statistic::prelude::*;

pub struct Update {
    /// The change of the fitted values, along the basis.
    pub shift: Vector,
    pub rss_change: f64,
}

fn packed(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

impl LeastSquares {
    pub fn product_count(&self) -> usize {
        packed(self.width + 1, 0)
    }

    pub fn own_products(&self) -> Vec<f64> {
        let mut products = vec![0.0; self.product_count()];
        (0..self.width).for_each(|j| products[packed(j, j)] = 1.0);
        products[packed(self.width, self.width)] = self.rss;
        products
    }

    /// A row that the fit leaves out adds nothing.
    pub fn add_products(&self, row: usize, mass: f64, mut products: &mut [f64]) {
        if self.mass(row) == 0.0 {
            return;
        }
        for i in 0..=self.width {
            let factor = mass * self.columns[i * self.rows + row];
            let line = products.split_off_mut(..=i).expect("there is room for the triangle");
            for (j, product) in line.iter_mut().enumerate() {
                *product += factor * self.columns[j * self.rows + row];
            }
        }
    }

    /// `add_products` of every row at once.
    pub fn write_products(&self, masses: &[f64], products: &mut [f64]) -> Result<()> {
        let mut roots: Vec<f64> = masses.iter().map(|mass| mass.sqrt()).collect();
        if let Some(own) = &self.masses {
            roots.iter_mut().zip(own).for_each(|(root, &own)| *root *= f64::from(own > 0.0));
        }
        let matrix = cross_products(&self.columns, &roots)?;
        for i in 0..=self.width {
            (0..=i).for_each(|j| products[packed(i, j)] = matrix[(j, i)]);
        }
        Ok(())
    }

    /// `None` if too little is left of some direction for the update to be accurate.
    pub fn update(&self, change: &[f64]) -> Option<Update> {
        let width = self.width;
        let mut normal = linalg::identity(width, width);
        for i in 0..width {
            (0..=i).for_each(|j| normal[(i, j)] += change[packed(i, j)]);
        }
        let cholesky = linalg::cholesky(normal, |pivot| pivot.powi(2) >= 10.0 * KEPT)?;
        let score = &change[packed(width, 0)..][..width];
        let mut shift = Vector::from_column_slice(score);
        cholesky.solve_mut(&mut shift);
        let explained: f64 = shift.iter().zip(score).map(|(shift, score)| shift * score).sum();
        let rss_change = change[packed(width, width)] - explained;
        (self.rss + rss_change >= KEPT * self.rss).then_some(Update { shift, rss_change })
    }
}
