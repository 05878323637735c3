//! Gehan's sums over pairs of residuals, from one sort and prefix sums.
//!
//! Row i's sum is R_i = sum over j of (x_i - x_j) [d_i G(e_j - e_i) - d_j G(e_i - e_j)].

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Matrix, Vector};
use crate::kernels::numeric::{Buffer, Extent, MatrixBuffer, Sorted, Vec, parallel, simd};

/// G is 0 below -`width`, 1 above `width`, and `level + slope * v` between.
#[derive(Clone, Copy)]
pub struct Ramp {
    pub width: f64,
    level: f64,
    slope: f64,
}

impl Ramp {
    /// Tied residuals count both ways, whatever their rounding.
    pub const STEP: Self = Self { width: 1e-10, level: 1.0, slope: 0.0 };

    pub fn new(width: f64) -> Self {
        Self { width, level: 0.5, slope: 0.5 / width }
    }
}

pub struct Gehan {
    pub log_times: Vec<f64>,
    pub events: Vec<f64>,
    pub x: Matrix,
}

impl Gehan {
    pub fn take(&self, rows: &[usize]) -> Self {
        let take = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
        Self {
            log_times: take(&self.log_times),
            events: take(&self.events),
            x: linalg::take(&self.x, rows),
        }
    }

    pub fn rank(&self, beta: &Vector, ramp: Ramp) -> Result<Ranking> {
        let mut residuals = linalg::apply(&self.x, beta.as_slice());
        simd::update(
            residuals.as_mut_slice(),
            [&self.log_times],
            inline!(|fitted, [log_time]| log_time - fitted),
        );
        if !(ramp.width > 0.0 && Extent::of(residuals.as_slice()).sum.is_finite()) {
            return refuse(Status::NotConverged, "the coefficients left the range of floats");
        }
        let Sorted { values: residuals, rows } = Sorted::new(&[residuals.as_slice()])?;
        let rows: Buffer<usize> = rows.iter().map(|&row| row as usize).collect();
        let events = rows.iter().map(|&row| self.events[row]).collect();
        let windows = windows(&residuals, ramp.width);
        let mut x = MatrixBuffer::stale(self.x.shape());
        for (out, column) in linalg::columns_mut(&mut x.0).zip(linalg::columns(&self.x)) {
            out.iter_mut().zip(&rows).for_each(|(out, &row)| *out = column[row]);
        }
        Ok(Ranking { x, rows, residuals, events, windows, ramp })
    }
}

/// For each rising value, the range of those that are nearer than `width`.
fn windows(values: &[f64], width: f64) -> Buffer<[u32; 2]> {
    let mut windows = Buffer::<[u32; 2]>::zeros(values.len());
    // A merge without branches, as they could not be predicted.
    let (mut place, mut end) = (0, 0);
    while end < values.len() {
        let is_near = values[end] - values[place] < width;
        windows[place][1] = end as u32;
        windows[end][0] = place as u32;
        (place, end) = (place + usize::from(!is_near), end + usize::from(is_near));
    }
    windows[place..].iter_mut().for_each(|window| window[1] = end as u32);
    windows
}

/// The rows in the order of their residuals.
pub struct Ranking {
    pub rows: Buffer<usize>,
    residuals: Buffer<f64>,
    events: Buffer<f64>,
    x: MatrixBuffer,
    windows: Buffer<[u32; 2]>,
    ramp: Ramp,
}

impl Ranking {
    /// `finish(place, sums before its window, sums to the window's end, sums of all)` for each row,
    /// where the sums are of `terms(place)`.
    #[inline(always)]
    fn over_windows<const K: usize>(
        &self,
        out: &mut [f64],
        terms: impl Fn(usize) -> [f64; K],
        finish: impl Fn(usize, [f64; K], [f64; K], [f64; K]) -> f64,
    ) {
        let (mut prefixes, mut all) = (Buffer::with_capacity(out.len() + 1), [0.0; K]);
        prefixes.push(all);
        prefixes.extend((0..out.len()).map(|place| {
            all = simd::add(all, terms(place));
            all
        }));
        for (place, (out, &[start, end])) in out.iter_mut().zip(&self.windows).enumerate() {
            *out = finish(place, prefixes[start as usize], prefixes[end as usize], all);
        }
    }

    /// Makes a column by `each(predictor, out)` for each predictor.
    fn by_column(&self, each: impl Fn(&[f64], &mut [f64]) + Sync) -> MatrixBuffer {
        let mut out = MatrixBuffer::stale(self.x.shape());
        let columns = linalg::columns(&self.x).zip(linalg::columns_mut(&mut out.0));
        parallel::map(columns, 4 * self.rows.len(), |(x, out)| each(x, out));
        out
    }

    /// Writes the sum over j of value(j) [d_i G(e_j - e_i) - d_j G(e_i - e_j)].
    #[inline(always)]
    fn weigh(&self, value: impl Fn(usize) -> f64, out: &mut [f64]) {
        let (e, d, Ramp { level, slope, .. }) = (&self.residuals, &self.events, self.ramp);
        let terms = |j: usize| [value(j), value(j) * e[j], value(j) * d[j], value(j) * d[j] * e[j]];
        self.over_windows(out, terms, |i, before, through, all| {
            let [v, ve, vd, vde] = std::array::from_fn(|k| through[k] - before[k]);
            let later = all[0] - through[0] + level * v + slope * (ve - e[i] * v);
            let earlier = before[2] + level * vd - slope * (vde - e[i] * vd);
            d[i] * later - earlier
        });
    }

    /// Every R_i, in this order of the rows.
    pub fn sums(&self) -> MatrixBuffer {
        let mut counts = Buffer::stale(self.rows.len());
        self.weigh(|_| 1.0, &mut counts);
        self.by_column(|x, out| {
            self.weigh(|j| x[j], out);
            for ((sum, x), count) in out.iter_mut().zip(x).zip(&counts) {
                *sum = x * count - *sum;
            }
        })
    }

    /// The derivative of the sum of `weight(row)` R_row.
    ///
    /// That is the sum over near pairs of w_i (d_i + d_j) (x_i - x_j)(x_i - x_j)' times the ramp's
    /// slope. Expanding the square leaves one product of two tall matrices.
    pub fn jacobian(&self, weight: impl Fn(usize) -> f64) -> Matrix {
        let (w, d): (Buffer<f64>, _) =
            (self.rows.iter().map(|&row| weight(row)).collect(), &self.events);
        let mut masses = Buffer::stale(w.len());
        self.over_windows(
            &mut masses,
            |j| [1.0, d[j], w[j], w[j] * d[j]],
            |i, before, through, _| {
                let [count, ds, ws, wds] = std::array::from_fn(|k| through[k] - before[k]);
                w[i] * (d[i] * count + ds) + d[i] * ws + wds
            },
        );
        let partners = self.by_column(|x, out| {
            self.over_windows(
                out,
                |j| [x[j], d[j] * x[j]],
                |i, before, through, _| {
                    masses[i] * x[i]
                        - 2.0 * w[i] * (d[i] * (through[0] - before[0]) + through[1] - before[1])
                },
            );
        });
        let half = linalg::cross(&self.x, &partners) * (self.ramp.slope / 2.0);
        half.transpose() + half
    }
}
