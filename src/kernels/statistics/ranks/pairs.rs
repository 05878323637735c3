//! Two columns reduced to their ranks. A *point* is a row's place in the order of x, then y.

use std::ops::Range;

use crate::kernels::design::Counts;
use crate::kernels::error::{Result, Status, refuse};
use crate::kernels::numeric::parallel::collect;
use crate::kernels::numeric::{Buffer, Sorted, simd};

pub const NAMES: [&str; 2] = ["x", "y"];

pub struct Pairs {
    pub rows: Buffer<u32>,
    pub x: Margin,
    pub y: Margin,
}

/// One column. Its distinct values, in rising order, are its *levels*.
pub struct Margin {
    /// The level of each point.
    pub level: Buffer<u32>,
    /// The number of rows below each level, and then the number of all.
    starts: Buffer<u32>,
}

/// The ranks within a sample, a resample or what a deletion leaves.
pub struct Ranks {
    /// The copies of each point, if not one.
    pub counts: Option<Buffer<f64>>,
    pub total: f64,
    /// Each point's 2 R - total - 1, which is the rows below it minus the rows above.
    pub x: Buffer<f64>,
    pub y: Buffer<f64>,
}

impl Pairs {
    pub fn new(x: &[f64], y: &[f64]) -> Result<Self> {
        let (y, by_y) = Margin::sorting(y)?;
        // The sort is stable, so ties in x stay in the order of y.
        let (x, by_x) = Margin::sorting(&collect(x.len(), |place| x[by_y[place] as usize]))?;
        let rows = collect(by_x.len(), |point| by_y[by_x[point] as usize]);
        let level = match y.has_ties() {
            true => collect(by_x.len(), |point| y.level[by_x[point] as usize]),
            false => by_x,
        };
        let pairs = Self { rows, x, y: Margin { level, ..y } };
        require_variation(pairs.margins().map(|margin| margin.levels() == 1))?;
        Ok(pairs)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn margins(&self) -> [&Margin; 2] {
        [&self.x, &self.y]
    }

    /// A point's ranks, as in `Ranks`.
    #[inline(always)]
    pub fn centred(&self, point: usize) -> [f64; 2] {
        [self.x.centred(self.x.level[point]), self.y.centred(self.y.level[point])]
    }

    /// Refuses a column that one deletion would leave constant.
    pub fn require_deletable(&self) -> Result<()> {
        for (column, margin) in self.margins().into_iter().enumerate() {
            let is_alone = |&level: &u32| margin.size(level) == 1;
            if margin.levels() == 2
                && let Some(point) = margin.level.iter().position(is_alone)
            {
                return require_variation([column == 0, column == 1])
                    .map_err(|error| error.without(self.rows[point] as usize));
            }
        }
        Ok(())
    }

    /// From row order to point order.
    pub fn gather(&self, counts: &[u32]) -> Buffer<u32> {
        self.rows.iter().map(|&row| counts[row as usize]).collect()
    }

    /// From point order to row order.
    pub fn scatter(&self, values: &[f64], out: &mut [f64]) {
        self.rows.iter().zip(values).for_each(|(&row, &value)| out[row as usize] = value);
    }

    pub fn ranks(&self, counts: Counts) -> Result<Ranks> {
        let Some(counts) = counts else {
            let [x, y] = self
                .margins()
                .map(|margin| collect(self.len(), |point| margin.centred(margin.level[point])));
            return Ok(Ranks { counts: None, total: self.len() as f64, x, y });
        };
        let counts = self.gather(counts);
        let total: u32 = counts.iter().sum();
        let sizes = self.margins().map(|margin| margin.sizes(&counts));
        require_variation(sizes.each_ref().map(|sizes| sizes.iter().max() == Some(&total)))?;
        let [x, y] = [0, 1].map(|column| {
            let (mut centred, mut below) =
                (Buffer::with_capacity(sizes[column].len()), -i64::from(total));
            centred.extend(sizes[column].iter().map(|&size| {
                below += 2 * i64::from(size);
                (below - i64::from(size)) as f64
            }));
            match self.margins()[column] {
                margin if column == 0 && !margin.has_ties() => centred,
                margin => margin.level.iter().map(|&level| centred[level as usize]).collect(),
            }
        });
        let counts = Some(counts.iter().copied().map(f64::from).collect());
        Ok(Ranks { counts, total: total.into(), x, y })
    }
}

pub fn require_variation(is_constant: [bool; 2]) -> Result<()> {
    match is_constant.iter().position(|&is_constant| is_constant) {
        Some(column) => refuse(Status::Constant, format!("`{}` is constant", NAMES[column])),
        None => Ok(()),
    }
}

/// The runs of consecutive points within `points` that share a level.
pub fn runs(level: &[u32], points: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = points.start;
    level[points].chunk_by(|a, b| a == b).map(move |run| {
        end += run.len();
        end - run.len()..end
    })
}

impl Margin {
    /// The margin of points that are sorted by these values, and the sorting order.
    fn sorting(values: &[f64]) -> Result<(Self, Buffer<u32>)> {
        let Sorted { values, rows } = Sorted::new(&[values])?;
        let count = values.len();
        let [ties] = simd::sums(
            [&values[1..], &values[..count - 1]],
            inline!(|[value, previous]| [f64::from(value == previous)]),
        );
        let mut starts = collect(count - ties as usize + 1, |level| level as u32);
        if ties == 0.0 {
            return Ok((Self { level: collect(count, |point| point as u32), starts }, rows));
        }
        let (mut level, mut current) = (Buffer::zeros(count), 0);
        starts[1] = 1;
        for point in 1..count {
            current += u32::from(values[point] != values[point - 1]);
            (level[point], starts[current as usize + 1]) = (current, point as u32 + 1);
        }
        Ok((Self { level, starts }, rows))
    }

    pub fn levels(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn has_ties(&self) -> bool {
        self.levels() < self.level.len()
    }

    /// The ranks, counted from 0, that a level's rows share.
    #[inline(always)]
    pub fn span(&self, level: u32) -> Range<u32> {
        match self.has_ties() {
            true => self.starts[level as usize]..self.starts[level as usize + 1],
            false => level..level + 1,
        }
    }

    /// The level that holds this rank, counted from 0.
    pub fn level_at(&self, rank: usize) -> u32 {
        self.starts[1..self.levels()].partition_point(|&start| start as usize <= rank) as u32
    }

    #[inline(always)]
    pub fn size(&self, level: u32) -> u32 {
        self.span(level).len() as u32
    }

    /// Twice the midrank.
    #[inline(always)]
    pub fn doubled(&self, level: u32) -> usize {
        let span = self.span(level);
        span.start as usize + span.end as usize + 1
    }

    /// The rows below a level minus the rows above it.
    #[inline(always)]
    pub fn centred(&self, level: u32) -> f64 {
        (self.doubled(level) as i64 - self.level.len() as i64 - 1) as f64
    }

    /// The copies at each level, given those of each point.
    pub fn sizes(&self, counts: &[u32]) -> Buffer<u32> {
        let mut sizes = Buffer::<u32>::zeros(self.levels());
        self.level.iter().zip(counts).for_each(|(&level, count)| sizes[level as usize] += count);
        sizes
    }
}

impl Ranks {
    /// The sum over all copies of each term of the centred ranks.
    #[inline]
    pub fn sums<const K: usize>(
        &self,
        terms: impl Fn([f64; 2]) -> [f64; K] + Sync + Copy,
    ) -> [f64; K] {
        match &self.counts {
            None => simd::sums([&self.x, &self.y], terms),
            Some(counts) => simd::sums(
                [&self.x, &self.y, counts],
                inline!(move |[a, b, count]| {
                    let mut terms = terms([a, b]);
                    for term in &mut terms {
                        *term *= count;
                    }
                    terms
                }),
            ),
        }
    }
}
