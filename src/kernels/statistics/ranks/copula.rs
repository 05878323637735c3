//! The smoothed empirical copula, at given points or scaled up in a tail.

use std::ops::RangeInclusive;

use super::pairs::{Margin, NAMES, Pairs, Ranks};
use super::sweep::Lattice;
use crate::kernels::error::Refusal;
use crate::kernels::numeric::parallel::{self, collect};
use crate::kernels::numeric::simd::lesser;
use crate::kernels::shared::floors::{self, Floor, Sides};
use crate::kernels::shared::grid::{GridData, GridPlan};
use crate::kernels::shared::smoothing;
use crate::kernels::statistic::prelude::*;

pub struct Copula {
    pub points: Vec<[f64; 2]>,
    pub bandwidth: Option<f64>,
}

pub struct TailCopula {
    pub points: Vec<[f64; 2]>,
    pub k: Option<usize>,
    pub bandwidth: Option<f64>,
    pub tail: Tail,
}

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Tail {
    Lower,
    Upper,
}

/// Either statistic, with everything that depends on the sample's size worked out.
#[derive(Clone)]
struct Frozen {
    corners: Vec<[Step; 2]>,
    /// What the share of rows is multiplied by.
    scale: f64,
    /// The upper tail is the lower tail of the negated columns.
    tail: Tail,
}

/// A smooth step from 1 down to 0 along one column.
#[derive(Clone, Copy)]
struct Step {
    centre: f64,
    half_width: f64,
}

impl Statistic for Copula {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 10, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let count = design.row_count() as f64;
        let step = |u: f64| {
            let bandwidth = self.bandwidth.unwrap_or((u * (1.0 - u)).sqrt() / count.cbrt());
            Step { centre: u, half_width: bandwidth.min(u).min(1.0 - u) }
        };
        let corners = self.points.iter().map(|point| point.map(step)).collect();
        Frozen { corners, scale: 1.0, tail: Tail::Lower }.prepare(data, design)
    }
}

impl Statistic for TailCopula {
    fn tags(&self) -> Tags {
        Tags { minimum_rows: 20, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let count = design.row_count() as f64;
        let k = self.k.map_or((2.0 * count.cbrt()).round(), |k| k as f64);
        let (t, bandwidth) = (k / count, self.bandwidth.unwrap_or((1.5 / k.cbrt()).min(1.0)));
        let step = |x: f64| Step { centre: t * x, half_width: bandwidth * t * x };
        let corners = self.points.iter().map(|point| point.map(step)).collect();
        let mut plan = Frozen { corners, scale: count / k, tail: self.tail }.plan(data)?;
        for (corner, &[x, y]) in plan.points.iter_mut().zip(&self.points) {
            let (status, cause) = if k * x.min(y) < 2.0 {
                (Status::TooFewRows, "k is too small: k * min(x, y) must be at least 2".into())
            } else if k * x.max(y) * (1.0 + bandwidth) > count {
                let rule = "k * max(x, y) * (1 + bandwidth) must not exceed it";
                (Status::TooFewRows, format!("k is too large for n = {count}: {rule}"))
            } else if corner.as_ref().is_ok_and(|corner| corner.estimate == 0.0) {
                (
                    Status::NoExtremes,
                    "there are no joint extremes among the k most extreme rows".into(),
                )
            } else {
                continue;
            };
            *corner = refuse(status, format!("at ({x}, {y}) with k = {k}, {cause}"));
        }
        plan.fit(design)
    }
}

impl Statistic for Frozen {
    fn prepare<'a>(&self, data: Data<'a>, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        self.clone().plan(data)?.fit(design)
    }
}

impl Frozen {
    fn plan(self, data: Data) -> Result<GridPlan<Surface>> {
        let [x, y] = arguments(data);
        let negated = |values: &[f64]| collect(values.len(), |row| -values[row]);
        let pairs = match self.tail {
            Tail::Lower => Pairs::new(&x, &y)?,
            Tail::Upper => Pairs::new(&negated(&x), &negated(&y))?,
        };
        let surface = Surface { pairs, scale: self.scale };
        let ranks = surface.pairs.ranks(None)?;
        let points = parallel::try_map(&self.corners, x.len(), |&steps| {
            Ok(Ok(Corner { steps, estimate: surface.share(steps, &ranks) }))
        })?;
        let frozen = Box::new(move || Box::new(self.clone()) as Box<dyn Statistic>);
        Ok(GridPlan { data: surface, points, bandwidths: Vec::new(), frozen })
    }
}

impl Step {
    /// The height at a rank, given as in `Ranks`, among this many rows.
    #[inline(always)]
    fn among(self, total: f64) -> impl Fn(f64) -> f64 + Copy + Sync {
        let offset = total * (2.0 * self.centre - 1.0);
        let slope = (0.5 / (total * self.half_width)).min(f64::MAX);
        inline!(move |centred| smoothing::biweight((offset - centred) * slope))
    }

    /// The levels that hold the ranks on the slope, and `spare` more on each side.
    fn levels(self, margin: &Margin, spare: f64) -> RangeInclusive<u32> {
        let count = margin.level.len() as f64;
        let level = |side: f64| {
            margin
                .level_at((count * (self.centre + side * self.half_width) + side * spare) as usize)
        };
        level(-1.0)..=level(1.0)
    }

    fn is_narrower_than_a_tie(self, margin: &Margin) -> bool {
        let width = (2.0 * margin.level.len() as f64 * self.half_width).max(1.0);
        self.levels(margin, -0.5).any(|level| f64::from(margin.size(level)) > width)
    }
}

struct Surface {
    pairs: Pairs,
    scale: f64,
}

struct Corner {
    steps: [Step; 2],
    estimate: f64,
}

impl Surface {
    /// The lesser of the two steps, unlike their product, keeps the ridge of strong dependence.
    fn share(&self, steps: [Step; 2], ranks: &Ranks) -> f64 {
        let [across, up] = steps.map(|step| step.among(ranks.total));
        let [sum] = ranks.sums(inline!(move |[a, b]| [lesser(across(a), up(b))]));
        self.scale * (sum / ranks.total).clamp(0.0, 1.0)
    }

    /// A quadrant that holds less than one row shows nothing of how many it might have held. With k
    /// more expected it would be empty with the chance exp(-k), of which a mid-p-value is half.
    fn floors(&self, corner: &Corner) -> Sides {
        let ([u, v], share) = (corner.steps.map(|step| step.centre), corner.estimate / self.scale);
        let count = self.pairs.len() as f64;
        // The quadrants that fill as the copula falls, and as it rises.
        [u.min(v) - share, share.min(1.0 - u - v + share)].map(|emptiest| Floor {
            chance: if count * emptiest < 1.0 { 0.5 } else { 0.0 },
            reach: f64::INFINITY,
            rate: count / self.scale,
        })
    }

    fn coarse_ties(&self, corner: &Corner) -> Option<Refusal> {
        let margins = self.pairs.margins();
        let column = (0..2).find(|&k| corner.steps[k].is_narrower_than_a_tie(margins[k]))?;
        let message = format!(
            "`{}` has a group of ties wider than the smoothing window, and a discrete margin does not determine the copula: use `Kendall` or `Spearman`",
            NAMES[column]
        );
        Some(Refusal { status: Status::Tied, message, unit: None })
    }

    /// The pseudo-values of the share, for points that include all whose score can change.
    fn sweep(
        &self,
        steps: [Step; 2],
        points: &[usize],
        near_y: &RangeInclusive<u32>,
    ) -> Result<Buffer<f64>> {
        let (Pairs { x, y, .. }, count) = (&self.pairs, self.pairs.len() as f64);
        // The levels beyond each end of the slope act alike, and merging them shortens the tree.
        let (lowest, highest) = (near_y.start().saturating_sub(1), near_y.end() + 1);
        let lattice = Lattice {
            x: &collect(points.len(), |j| x.level[points[j]]),
            y: &collect(points.len(), |j| y.level[points[j]].clamp(lowest, highest) - lowest),
            y_levels: (highest - lowest + 1) as usize,
        };
        let centred = collect(points.len(), |j| self.pairs.centred(points[j]));
        let [full, fewer] = [count, count - 1.0].map(|total| steps.map(|step| step.among(total)));
        lattice.pseudo_values(
            3,
            |j| lesser(full[0](centred[j][0]), full[1](centred[j][1])),
            |j, halves| {
                let height = |k: usize| fewer[k](centred[j][k] + 1.0 - halves[k] as f64);
                lesser(height(0), height(1))
            },
        )
    }
}

impl GridData for Surface {
    type Point = Corner;
    type Tally = Option<Ranks>;
    const DEGENERACY: &str = "as under perfect dependence, or when a quadrant is empty";

    fn tally(&self, rows: Rows) -> Result<Self::Tally> {
        rows.unweighted()?.map(|counts| self.pairs.ranks(Some(counts))).transpose()
    }

    fn value(&self, corner: &Corner, tally: &Self::Tally) -> Result<f64> {
        Ok(tally.as_ref().map_or(corner.estimate, |ranks| self.share(corner.steps, ranks)))
    }

    /// Only points near a slope change their score. The others have one pseudo-value for each
    /// quadrant, so one of each goes into the sweep for all.
    fn windows(&self, corner: &Corner, _: f64, estimate: f64) -> Result<Vec<Window<'_>>> {
        let (Pairs { x, y, rows }, [across, up]) = (&self.pairs, corner.steps);
        self.pairs.require_deletable()?;
        let (near_x, near_y) = (across.levels(x, 3.0), up.levels(y, 3.0));
        const NEAR: u8 = 4;
        let quadrants = collect(rows.len(), |point| {
            let (x, y) = (x.level[point], y.level[point]);
            let quadrant = 2 * u8::from(x > *near_x.end()) + u8::from(y > *near_y.end());
            if near_x.contains(&x) | near_y.contains(&y) { NEAR } else { quadrant }
        });
        let mut is_done = [false; 5];
        let is_needed = |&point: &usize| {
            let quadrant = quadrants[point];
            !is_done[quadrant as usize] && {
                is_done[quadrant as usize] = quadrant != NEAR;
                true
            }
        };
        let points: Vec<usize> = (0..rows.len()).filter(is_needed).collect();
        let mut found = self.sweep(corner.steps, &points, &near_y)?;
        let mut shared = [0.0; 5];
        for (value, &point) in found.iter_mut().zip(&points) {
            *value = self.scale * *value - estimate;
            shared[quadrants[point] as usize] = *value;
        }
        let mut values = vec![0.0; rows.len()];
        parallel::overwrite(&mut values, |point| shared[quadrants[point] as usize]);
        points.into_iter().zip(&found).for_each(|(point, &value)| values[point] = value);
        Ok(vec![Window { order: rows, start: 0, before: 0.0, values, after: 0.0 }])
    }

    fn tolerance(design: &Design) -> Tolerance {
        Tolerance::direct(design.row_count() as f64)
    }

    fn describe(&self, corners: &[Option<&Corner>], _: &Design, info: &mut FitInfo) {
        let floors =
            corners.iter().map(|corner| corner.map(|c| self.floors(c)).unwrap_or_default());
        info.extras.extend(floors::as_extra(&floors.collect::<Vec<_>>()));
        for (component, corner) in corners.iter().enumerate() {
            let refusal = corner.and_then(|corner| self.coarse_ties(corner));
            info.refusals.extend(refusal.map(|refusal| (component, refusal)));
        }
    }
}
