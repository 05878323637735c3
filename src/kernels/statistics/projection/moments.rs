//! The means and centred cross-products of some rows of the scaled data.

use super::scaled_data::{ScaledData, Totals};
use crate::kernels::numeric::linalg::{
    self, Matrix, add_scaled, cross_products, dot, mat_vec, multiply,
};
use crate::kernels::statistic::prelude::*;

enum Source<'a> {
    /// How often each row counts.
    Counts(Vec<f64>),
    /// X'X of all rows, and the deleted rows, one after another.
    Without(&'a Matrix, Vec<f64>),
}

pub struct Moments<'a> {
    pub scaled: &'a ScaledData,
    source: Source<'a>,
    pub count: f64,
    /// The mean of each column of X and y.
    means: Vec<f64>,
    /// Each column's centred sum of squares, before any standardizing.
    squares: Vec<f64>,
    /// What standardizing multiplies each coordinate by, or 1.
    pub factors: Vec<f64>,
    /// X'y, centred and standardized, response after response.
    pub cross: Vec<f64>,
}

impl<'a> Moments<'a> {
    pub fn of_counts(scaled: &'a ScaledData, counts: Vec<f64>) -> Self {
        let totals = scaled.totals(&counts);
        Self::new(scaled, Source::Counts(counts), totals)
    }

    /// `all` and `products` are those of every row.
    pub fn without(
        scaled: &'a ScaledData,
        all: &Totals,
        products: &'a Matrix,
        rows: &[usize],
    ) -> Self {
        let (mut totals, width) = (all.clone(), all.sums.len());
        let mut deleted = Vec::with_capacity(rows.len() * width);
        rows.iter().for_each(|&row| deleted.extend(scaled.row(row)));
        for row in deleted.chunks(width) {
            add_scaled(&mut totals.sums, -1.0, row);
            totals.squares.iter_mut().zip(row).for_each(|(sum, value)| *sum -= value * value);
            let (x, y) = row.split_at(scaled.dimension);
            totals.cross.chunks_mut(x.len()).zip(y).for_each(|(cross, y)| add_scaled(cross, -y, x));
        }
        totals.count -= rows.len() as f64;
        Self::new(scaled, Source::Without(products, deleted), totals)
    }

    fn new(scaled: &'a ScaledData, source: Source<'a>, totals: Totals) -> Self {
        let (Totals { count, sums: mut means, mut squares, mut cross }, d) =
            (totals, scaled.dimension);
        for (mean, square) in means.iter_mut().zip(&mut squares) {
            *mean /= count;
            *square -= count * *mean * *mean;
        }
        let factors = match scaled.standardizes {
            true => squares[..d].iter().map(|square| ((count - 1.0) / square).sqrt()).collect(),
            false => vec![1.0; d],
        };
        for (cross, mean) in cross.chunks_mut(d).zip(&means[d..]) {
            add_scaled(cross, -count * mean, &means[..d]);
            multiply(cross, &factors);
        }
        Self { scaled, source, count, means, squares, factors, cross }
    }

    /// Whether these rows hold so little of the variation that they must be centred afresh.
    pub fn is_cancelled(&self, all: &Totals) -> bool {
        let d = self.scaled.dimension;
        let is_lost =
            |part: &[f64], of: &[f64]| part.iter().sum::<f64>() < KEPT * of.iter().sum::<f64>();
        let group = if self.scaled.axes.is_some() { d } else { 1 };
        let mut groups = self.squares[..d].chunks(group).zip(all.squares.chunks(group));
        self.count < 2.0
            || is_lost(&self.squares[d..], &all.squares[d..])
            || groups.any(|(a, b)| is_lost(a, b))
    }

    /// The length of each coordinate, which sets its rounding error. A rotation evens those out.
    pub fn lengths(&self) -> Vec<f64> {
        let squares = &self.squares[..self.scaled.dimension];
        if self.scaled.axes.is_some() {
            return vec![
                (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
                squares.len()
            ];
        }
        squares.iter().zip(&self.factors).map(|(square, factor)| square.sqrt() * factor).collect()
    }

    /// The length of all of y.
    pub fn response_length(&self) -> f64 {
        self.squares[self.scaled.dimension..].iter().sum::<f64>().sqrt()
    }

    /// One row, centred and standardized by these moments.
    pub fn locate(&self, row: usize) -> Vec<f64> {
        let mut values = self.means.clone();
        values.iter_mut().zip(self.scaled.row(row)).for_each(|(mean, value)| *mean = value - *mean);
        multiply(&mut values, &self.factors);
        values
    }

    /// X'X times a vector, without forming the matrix.
    pub fn apply(&self, vector: &[f64], out: &mut [f64]) {
        let (rows, d, mut vector) = (self.scaled.rows, self.scaled.dimension, Vec::from(vector));
        multiply(&mut vector, &self.factors);
        match &self.source {
            Source::Counts(counts) => {
                let mut scores = vec![0.0; rows];
                mat_vec(self.scaled.x(), rows, &vector, &mut scores);
                multiply(&mut scores, counts);
                let columns = self.scaled.x().chunks(rows);
                out.iter_mut().zip(columns).for_each(|(out, column)| *out = dot(column, &scores));
            }
            Source::Without(products, deleted) => {
                mat_vec(products.as_slice(), d, &vector, out);
                for row in deleted.chunks(self.means.len()) {
                    add_scaled(out, -dot(&vector, &row[..d]), &row[..d]);
                }
            }
        }
        add_scaled(out, -self.count * dot(&vector, &self.means[..d]), &self.means[..d]);
        multiply(out, &self.factors);
    }

    /// X'X.
    pub fn products(&self) -> Result<Matrix> {
        let d = self.scaled.dimension;
        let (mut matrix, deleted) = match &self.source {
            Source::Counts(counts) => {
                let roots: Vec<f64> = counts.iter().map(|count| count.sqrt()).collect();
                (cross_products(self.scaled.x(), &roots)?, &[][..])
            }
            Source::Without(products, deleted) => (linalg::copy(products), deleted.as_slice()),
        };
        for (j, column) in matrix.as_mut_slice().chunks_mut(d).enumerate() {
            deleted.chunks(self.means.len()).for_each(|row| add_scaled(column, -row[j], &row[..d]));
            add_scaled(column, -self.count * self.means[j], &self.means[..d]);
            column.iter_mut().zip(&self.factors).for_each(|(v, f)| *v *= f * self.factors[j]);
        }
        Ok(matrix)
    }

    /// If X is wider than it is long, a matrix Z of its shape with Z'Z = X'X.
    pub fn wide_root(&self) -> Option<Matrix> {
        let (Source::Counts(counts), scaled) = (&self.source, self.scaled) else { return None };
        (scaled.dimension > scaled.rows).then(|| {
            let roots: Vec<f64> = counts.iter().map(|count| count.sqrt()).collect();
            let mut root = linalg::from_vec(scaled.rows, scaled.dimension, scaled.x().into());
            for (j, column) in root.as_mut_slice().chunks_mut(scaled.rows).enumerate() {
                let (mean, factor) = (self.means[j], self.factors[j]);
                for (value, root) in column.iter_mut().zip(&roots) {
                    *value = (*value - mean) * factor * root;
                }
            }
            root
        })
    }
}
