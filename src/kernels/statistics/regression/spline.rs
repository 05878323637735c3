//! Least squares on coefficients that are broken lines in t, in time linear in the rows.
//!
//! A piece between two knots involves only the coefficients at those knots. So each piece is
//! reduced to a small triangle, and a sweep over the knots projects their columns out in turn,
//! handing on a *message*: a few rows that have the cross-products of all the rows behind it.
//! A piece's rows and the messages from both sides are a small problem with those rows' residuals.

use crate::kernels::design::{Counts, Members, copies};
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Column, Matrix, add_scaled, dot, normalize};
use crate::kernels::numeric::{Vec, memory, parallel, unit_scale};

pub struct Spline {
    /// The columns whose coefficients vary.
    varying: Vec<Column<'static>>,
    /// The columns whose residuals are wanted.
    responses: Vec<Column<'static>>,
    members: Members,
    /// How far along its piece each row lies, from 0 to 1.
    places: Vec<f64>,
    /// Each piece's rows, reduced: columns for its first knot, its second, and the responses.
    triangles: Vec<Matrix>,
    /// A column that has shrunk to this share of its length is dependent.
    tolerance: f64,
}

/// What is left of the responses.
pub struct Residuals {
    /// Square and upper triangular, with their cross-products.
    pub triangle: Matrix,
    /// The rank of the columns that were projected out.
    pub rank: usize,
}

impl Spline {
    pub fn new(
        t: &[f64],
        pieces: usize,
        varying: Vec<Column<'static>>,
        responses: Vec<Column<'static>>,
    ) -> Result<Self> {
        let knots = knots(t, pieces);
        let count = knots.len() - 1;
        if count == 0 {
            return refuse(Status::Constant, "`t` is constant, so no coefficient can vary with it");
        }
        let width = 2 * varying.len() + responses.len();
        memory::require([3 * count * width, width], "the pieces' cross-products");
        let scale = unit_scale(knots[count].max(-knots[0]));
        let piece_of = |&t: &f64| knots[1..count].partition_point(|&knot| knot <= t) as u32;
        let piece_of: Vec<u32> = t.iter().map(piece_of).collect();
        let place = |(t, &piece): (&f64, &u32)| {
            let [from, to] = [0, 1].map(|end| knots[piece as usize + end] * scale);
            (t * scale - from) / (to - from)
        };
        // A large offset leaves fewer significant digits, so the test of dependence must be looser.
        let offsets = varying.iter().map(|column| (column.centre * column.scale).abs());
        let offset = offsets.fold(1.0 / (knots[count] * scale - knots[0] * scale), f64::max);
        let mut spline = Self {
            tolerance: (1e-9 + 64.0 * f64::EPSILON * offset).min(1e-5),
            varying,
            responses,
            members: Members::new(&piece_of, count),
            places: t.iter().zip(&piece_of).map(place).collect(),
            triangles: Vec::new(),
        };
        let reduce = |piece| Ok(triangle(spline.rows_of(piece, None)));
        spline.triangles = parallel::try_map(0..count, spline.piece_cost(count), reduce)?;
        Ok(spline)
    }

    /// The length of each response, before anything is projected out.
    pub fn response_lengths(&self) -> Vec<f64> {
        let first = 2 * self.varying.len();
        let squares = |j| self.triangles.iter().map(|t| t.column(first + j).norm_squared()).sum();
        (0..self.responses.len()).map(squares).map(f64::sqrt).collect()
    }

    /// Reduces afresh only the pieces whose rows have changed.
    pub fn residuals(&self, counts: Counts) -> Result<Residuals> {
        let changed = |piece: usize| {
            let counts = counts?;
            let is_changed = self.members.of(piece).iter().any(|&row| counts[row as usize] != 1);
            is_changed.then(|| triangle(self.rows_of(piece, Some(counts))))
        };
        let changed: Vec<_> = (0..self.triangles.len()).map(changed).collect();
        let pieces = changed.iter().zip(&self.triangles);
        let triangles: Vec<_> = pieces.map(|(new, old)| new.as_ref().unwrap_or(old)).collect();
        let (floors, q) = (self.floors(&triangles), self.varying.len());
        let (mut messages, rank) = self.sweep(&triangles, &floors, false)?;
        let mut last = messages.pop().expect("there is a message for each knot");
        let rank = rank + project_out(&mut last, &floors[triangles.len() * q..]).len();
        let count = self.responses.len();
        Ok(Residuals {
            triangle: triangle(last.remove_columns(0, q)).resize(count, count, 0.0),
            rank,
        })
    }

    /// For each row, `value(leverage, residuals of the responses)`.
    pub fn map_rows(
        &self,
        out: &mut [f64],
        value: impl Fn(f64, &[f64]) -> f64 + Sync,
    ) -> Result<()> {
        let triangles: Vec<_> = self.triangles.iter().collect();
        let (floors, q) = (self.floors(&triangles), self.varying.len());
        let (before, _) = self.sweep(&triangles, &floors, false)?;
        let (after, _) = self.sweep(&triangles, &floors, true)?;
        let count = triangles.len();
        let values = parallel::try_map(0..count, 2 * self.piece_cost(count), |piece| {
            let own = self.rows_of(piece, None);
            let mut local = self.join(&own, &[(0, &before[piece]), (1, &after[count - 1 - piece])]);
            let basis = project_out(&mut local, &floors[piece * q..][..2 * q]);
            let mut residuals = vec![0.0; self.responses.len()];
            let of_row = |row: usize| {
                residuals.iter_mut().enumerate().for_each(|(j, r)| *r = local[(row, 2 * q + j)]);
                value(basis.iter().map(|&j| local[(row, j)].powi(2)).sum(), &residuals)
            };
            Ok((0..own.nrows()).map(of_row).collect::<Vec<_>>())
        })?;
        for (piece, values) in values.into_iter().enumerate() {
            self.members.of(piece).iter().zip(values).for_each(|(&row, v)| out[row as usize] = v);
        }
        Ok(())
    }

    fn piece_cost(&self, pieces: usize) -> usize {
        let width = 2 * self.varying.len() + self.responses.len();
        500 + self.places.len() / pieces * width * (4 + width)
    }

    fn rows_of(&self, piece: usize, counts: Counts) -> Matrix {
        let members = self.members.of(piece);
        let (mut entries, mut width) = (Vec::new(), 0);
        let roots: Vec<f64> =
            members.iter().map(|&row| copies(counts, row as usize).sqrt()).collect();
        // Each group's hat function, as a constant and a slope.
        let hats =
            [(&self.varying, 1.0, -1.0), (&self.varying, 0.0, 1.0), (&self.responses, 1.0, 0.0)];
        for (columns, level, slope) in hats {
            for Column { values, centre, scale } in columns {
                entries.extend(members.iter().zip(&roots).map(|(&row, root)| {
                    let hat = level + slope * self.places[row as usize];
                    (values[row as usize] - centre) * scale * hat * root
                }));
                width += 1;
            }
        }
        linalg::from_vec(members.len(), width, entries)
    }

    /// For each knot and varying column, the squared length below which it is dependent.
    fn floors(&self, triangles: &[&Matrix]) -> Vec<f64> {
        let q = self.varying.len();
        let mut floors = vec![0.0; (triangles.len() + 1) * q];
        for (piece, triangle) in triangles.iter().enumerate() {
            for j in 0..2 * q {
                floors[piece * q + j] += self.tolerance.powi(2) * triangle.column(j).norm_squared();
            }
        }
        floors
    }

    /// The message that reaches each knot, in the order visited, and the rank projected out.
    fn sweep(
        &self,
        triangles: &[&Matrix],
        floors: &[f64],
        backwards: bool,
    ) -> Result<(Vec<Matrix>, usize)> {
        let (q, end) = (self.varying.len(), usize::from(backwards));
        let (mut messages, mut rank) = (vec![linalg::zeros(0, q + self.responses.len())], 0);
        for step in 0..triangles.len() {
            parallel::check()?;
            let piece = if backwards { triangles.len() - 1 - step } else { step };
            let mut joined = self.join(triangles[piece], &[(end, &messages[step])]);
            if backwards {
                (0..q).for_each(|j| joined.swap_columns(j, q + j));
            }
            rank += project_out(&mut joined, &floors[(piece + end) * q..][..q]).len();
            messages.push(triangle(joined.remove_columns(0, q)));
        }
        Ok((messages, rank))
    }

    /// A piece's rows, above messages that each reach its first (0) or second (1) knot.
    fn join(&self, piece: &Matrix, messages: &[(usize, &Matrix)]) -> Matrix {
        let (q, responses, mut top) = (self.varying.len(), self.responses.len(), piece.nrows());
        let added: usize = messages.iter().map(|(_, message)| message.nrows()).sum();
        let mut joined = linalg::zeros(top + added, piece.ncols());
        joined.rows_mut(0, top).copy_from(piece);
        for &(end, message) in messages.iter().filter(|(_, message)| message.nrows() > 0) {
            let mut rows = joined.rows_mut(top, message.nrows());
            rows.columns_mut(end * q, q).copy_from(&message.columns(0, q));
            rows.columns_mut(2 * q, responses).copy_from(&message.columns(q, responses));
            top += message.nrows();
        }
        joined
    }
}

/// Order statistics of `t` at equal steps, without repeats.
fn knots(t: &[f64], pieces: usize) -> Vec<f64> {
    let mut sorted = Vec::from(t);
    sorted.sort_unstable_by(f64::total_cmp);
    let (last, pieces) = (t.len() - 1, pieces.min(t.len() - 1));
    let mut knots: Vec<f64> = (0..=pieces).map(|j| sorted[j * last / pieces]).collect();
    knots.dedup();
    knots
}

/// The R of a QR decomposition.
fn triangle(rows: Matrix) -> Matrix {
    parallel::stoppable(rows.len() * rows.ncols(), move || rows.qr().unpack_r())
}

/// Makes an orthonormal basis of the first columns, one for each floor, and takes it out of all the
/// others. Returns which columns hold it. Gram-Schmidt, because the rank decision needs pivoting
/// that is confined to those columns.
fn project_out(matrix: &mut Matrix, floors: &[f64]) -> Vec<usize> {
    let (rows, mut basis) = (matrix.nrows(), Vec::with_capacity(floors.len()));
    let mut columns: Vec<&mut [f64]> = matrix.as_mut_slice().chunks_mut(rows).collect();
    loop {
        parallel::check_or_unwind();
        let open = (0..floors.len()).filter(|j| !basis.contains(j) && floors[*j] > 0.0);
        let sizes = open.map(|j| (j, dot(columns[j], columns[j]) / floors[j]));
        let Some((pivot, _)) = sizes.filter(|size| size.1 > 1.0).max_by(|a, b| a.1.total_cmp(&b.1))
        else {
            return basis;
        };
        let direction = std::mem::take(&mut columns[pivot]);
        // A second time, since a column that has shrunk is no longer orthogonal to full precision.
        for &earlier in &basis {
            add_scaled(direction, -dot(direction, columns[earlier]), columns[earlier]);
        }
        normalize(direction);
        for j in (0..columns.len()).filter(|j| *j != pivot && !basis.contains(j)) {
            let share = dot(direction, columns[j]);
            add_scaled(columns[j], -share, direction);
        }
        columns[pivot] = direction;
        basis.push(pivot);
    }
}
