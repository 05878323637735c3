//! Eigenvalues and eigenvectors of a symmetric matrix, and of that matrix less one outer product.

use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::linalg::{self, Matrix, dot, mat_vec, normalize};
use crate::kernels::numeric::parallel::stoppable;
use crate::kernels::numeric::{Vec, simd};

/// Eigenvalues whose relative gap is no larger coincide.
pub const TIED: f64 = 1e-10;
const MOST_STEPS: usize = 100;

pub struct Spectrum {
    /// Largest first.
    pub values: Vec<f64>,
    /// One after another.
    pub vectors: Vec<f64>,
}

impl Spectrum {
    pub fn of(matrix: Matrix) -> Result<Self> {
        let size = matrix.nrows();
        // With the large entries first, the reduction keeps the digits of the small eigenvalues.
        let places = descending(matrix.diagonal().as_slice());
        let graded = linalg::from_fn(size, size, |i, j| matrix[(places[i], places[j])]);
        let decompose = move || graded.try_symmetric_eigen(f64::EPSILON, 100 * size);
        let Some(eigen) = stoppable(size.pow(3), decompose) else {
            return refuse(Status::NotConverged, "the eigenvalues did not converge");
        };
        let (order, mut vectors) =
            (descending(eigen.eigenvalues.as_slice()), vec![0.0; size * size]);
        for (vector, &j) in vectors.chunks_mut(size).zip(&order) {
            places.iter().zip(&eigen.eigenvectors.column(j)).for_each(|(&i, &v)| vector[i] = v);
        }
        Ok(Self { values: order.iter().map(|&j| eigen.eigenvalues[j]).collect(), vectors })
    }

    /// The first `count` pairs of the matrix minus `vector` times its transpose, by the secular
    /// equation of Bunch, Nielsen and Sorensen. `None` where an eigenvalue is or becomes tied.
    pub fn downdated(&self, vector: &[f64], count: usize) -> Option<Self> {
        let size = self.values.len();
        // A coordinate of exactly zero would remove a pole, and this much changes no digit.
        let coordinate =
            |axis| Some(dot(axis, vector)).filter(|z| z.abs() > 1e-50).unwrap_or(1e-50);
        let z: Vec<f64> = self.vectors.chunks(size).map(coordinate).collect();
        let mut squares: Vec<f64> = z.iter().map(|z| z * z).collect();
        let (mut values, mut vectors) = (Vec::with_capacity(count), vec![0.0; count * size]);
        let mut mixture = vec![0.0; size];
        for (index, vector) in vectors.chunks_mut(size).enumerate() {
            let (pole, offset) = self.root(index, &mut squares)?;
            let value = pole + offset;
            if self.values.get(index + 1).is_some_and(|next| value - next <= 2.0 * TIED * value) {
                return None;
            }
            for ((share, z), eigenvalue) in mixture.iter_mut().zip(&z).zip(&self.values) {
                *share = z / ((eigenvalue - pole) - offset);
            }
            normalize(&mut mixture);
            mat_vec(&self.vectors, size, &mixture, vector);
            values.push(value);
        }
        Some(Self { values, vectors })
    }

    /// The root of sum z^2 / (eigenvalue - root) = 1 just below this eigenvalue, as the nearer
    /// eigenvalue and the offset from it, which keeps its digits however small it is.
    fn root(&self, index: usize, squares: &mut [f64]) -> Option<(f64, f64)> {
        let (upper, lower) = (self.values[index], self.values.get(index + 1).copied());
        let is_tied = |other: f64| (upper - other).abs() <= TIED * upper;
        if lower.is_some_and(is_tied) || (index > 0 && is_tied(self.values[index - 1])) {
            return None;
        }
        let reach = lower.map_or(upper, |lower| (upper - lower) / 2.0);
        let is_low = lower.is_some() && self.secular(squares, upper, -reach)[0] > 1.0;
        let (nearer, side) = if is_low { (index + 1, 1.0) } else { (index, -1.0) };
        let (pole, weight) = (self.values[nearer], std::mem::take(&mut squares[nearer]));
        // Solves weight / distance = rest(distance), with the rest replaced by its tangent.
        let (mut low, mut high, mut distance) = (0.0, reach, weight.min(reach / 2.0));
        for _ in 0..MOST_STEPS {
            let [sum, slope] = self.secular(squares, pole, side * distance);
            let rest = side * (sum - 1.0);
            *(if distance * rest < weight { &mut low } else { &mut high }) = distance;
            let level = rest - slope * distance;
            let radical = (level * level + 4.0 * slope * weight).sqrt();
            let next = match level > 0.0 {
                true => 2.0 * weight / (level + radical),
                false => (radical - level) / (2.0 * slope),
            };
            if (next - distance).abs() <= 1e-10 * distance {
                squares[nearer] = weight;
                return Some((pole, side * next));
            }
            distance = if low < next && next < high { next } else { (low + high) / 2.0 };
        }
        None
    }

    /// The sum at `pole + offset`, and its derivative.
    fn secular(&self, squares: &[f64], pole: f64, offset: f64) -> [f64; 2] {
        simd::sums(
            [&self.values, squares],
            inline!(move |[eigenvalue, square]| {
                let inverse = 1.0 / ((eigenvalue - pole) - offset);
                [square * inverse, square * inverse * inverse]
            }),
        )
    }
}

fn descending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[b].total_cmp(&values[a]).then(a.cmp(&b)));
    order
}
