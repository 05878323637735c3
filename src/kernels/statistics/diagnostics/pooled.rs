//! Several samples of scores, sorted together.

use crate::kernels::statistic::prelude::*;

pub struct Pooled<const K: usize> {
    sorted: Sorted,
    /// The first row of each sample.
    pub starts: [usize; K],
    indicators: [[f64; K]; K],
}

impl<const K: usize> Pooled<K> {
    pub fn new(data: Data) -> Result<Self> {
        let samples = arguments::<K>(data);
        let starts =
            std::array::from_fn(|sample| samples[..sample].iter().map(|values| values.len()).sum());
        let indicators = std::array::from_fn(|own| simd::array(|sample| f64::from(sample == own)));
        Ok(Self {
            indicators,
            sorted: Sorted::new(&samples.each_ref().map(|values| values.as_ref()))?,
            starts,
        })
    }

    pub fn row_count(&self) -> usize {
        self.sorted.rows.len()
    }

    #[inline(always)]
    pub fn sample_of(&self, row: usize) -> usize {
        self.starts[1..].iter().map(|&start| usize::from(row >= start)).sum()
    }

    /// 1 for the row's sample and 0 for the others. Multiplying by it spares a branch that could
    /// not be predicted, since the samples alternate at random.
    #[inline(always)]
    fn indicator(&self, row: usize) -> [f64; K] {
        self.indicators[self.sample_of(row)]
    }

    /// Picks the entry of `values` that belongs to the row's sample, without a branch.
    #[inline(always)]
    pub fn select(&self, row: usize, values: [f64; K]) -> f64 {
        values.iter().zip(self.indicator(row)).map(|(value, flag)| value * flag).sum()
    }

    /// Calls `visit` on the rows of each distinct score, in rising order.
    #[inline(always)]
    pub fn for_each_score(&self, mut visit: impl FnMut(&[u32])) {
        let Sorted { values, rows } = &self.sorted;
        let mut start = 0;
        while start < rows.len() {
            // A lone score has its own call, which compiles to code without loops.
            if values.get(start + 1) != Some(&values[start]) {
                visit(std::array::from_ref(&rows[start]));
                start += 1;
            } else {
                let tied =
                    values[start..].iter().take_while(|&&value| value == values[start]).count();
                visit(&rows[start..start + tied]);
                start += tied;
            }
        }
    }

    /// Calls `visit(rows, at, below)` on each distinct score in rising order, with each sample's mass
    /// at that score and below it. Returns each sample's whole mass.
    #[inline(always)]
    pub fn sweep(&self, rows: Rows, visit: impl FnMut(&[u32], [f64; K], [f64; K])) -> [f64; K] {
        match rows {
            Rows::All => self.sweep_by(|_| 1.0, visit),
            Rows::Counted(counts) => self.sweep_by(|row| counts[row].into(), visit),
            Rows::Weighted { .. } => self.sweep_by(|row| rows.mass(row), visit),
        }
    }

    #[inline(always)]
    fn sweep_by(
        &self,
        mass: impl Fn(usize) -> f64,
        mut visit: impl FnMut(&[u32], [f64; K], [f64; K]),
    ) -> [f64; K] {
        let masses = |&row: &u32| {
            let (mass, indicator) = (mass(row as usize), self.indicator(row as usize));
            simd::array(|sample| mass * indicator[sample])
        };
        let mut below = [0.0; K];
        self.for_each_score(inline!(|tied| {
            let at = tied[1..].iter().map(masses).fold(masses(&tied[0]), simd::add);
            visit(tied, at, below);
            below = simd::add(below, at);
        }));
        below
    }
}
