//! What taking weight away does to a sum of precisions, over any range of levels in constant time.
//!
//! The *levels* j are the positives' distinct scores, from the top. The positives have the weight
//! a_j at a level, and A_j at or above it, where all rows have C_j. Taking x from A_j and z from
//! C_j lowers a_j P_j, with P_j = A_j / C_j, by a_j (x - z P_j) / (C_j - z).
//!
//! Where z is below C_j / 8 that is a power series in z, whose coefficients can be summed over the
//! levels in advance. Elsewhere it is summed directly, which at each level few units can need.

use std::ops::Range;

use crate::kernels::numeric::simd::{LANES, greater, lesser};
use crate::kernels::statistic::prelude::*;

/// A series is used where C_j is over this many times z.
const MARGIN: u32 = 8;
/// A series stops where its terms have fallen by this many powers of two.
const BITS: usize = 50;
const MOST_TERMS: usize = 1 + BITS.div_ceil(MARGIN.ilog2() as usize);
/// Of more places than this, only every `LANES`-th keeps its sums, to save memory.
const FEW_PLACES: usize = 1 << 12;

/// It is 0 without rows. Rounding cannot take it out of range, however little weight is left.
#[inline(always)]
pub fn precision(hits: f64, total: f64) -> f64 {
    lesser(1.0, greater(0.0, hits / total))
}

/// The weight that is taken from the positives, x, and from all rows, z.
#[derive(Clone, Copy, Default)]
pub struct Taken {
    pub hits: f64,
    pub total: f64,
}

impl Taken {
    #[inline(always)]
    pub fn and(self, [negatives, positives]: [f64; 2]) -> Self {
        Self { hits: self.hits + positives, total: self.total + (negatives + positives) }
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self { hits: self.hits - other.hits, total: self.total - other.total }
    }
}

/// The loss from one place to the end: (x / `scale`) p(t) + q(t), where t = z / `scale`.
/// The scale is C_j at that place, so that no power overflows.
#[derive(Clone, Copy)]
struct Tail<'a> {
    scale: f64,
    /// Those of p and of q, for each power of t.
    coefficients: &'a [[f64; 2]],
}

impl Tail<'_> {
    #[inline(always)]
    fn at(self, taken: Taken) -> f64 {
        let (t, mut sums) = (taken.total / self.scale, [0.0; 2]);
        for &[p, q] in self.coefficients.iter().rev() {
            sums = [sums[0] * t + p, sums[1] * t + q];
        }
        taken.hits / self.scale * sums[0] + sums[1]
    }

    /// The same once its levels have gained the `added` weight.
    #[inline]
    fn shifted(self, added: Taken, room: &mut [[f64; 2]; MOST_TERMS]) -> Tail<'_> {
        let (hits, shift) = (added.hits / self.scale, added.total / self.scale);
        let coefficients = &mut room[..self.coefficients.len()];
        for (own, &[p, q]) in coefficients.iter_mut().zip(self.coefficients) {
            *own = [p, q - hits * p];
        }
        // Horner's scheme, repeated, moves the origin of both polynomials.
        for first in 0..coefficients.len() {
            let mut sums = [0.0; 2];
            for own in coefficients[first..].iter_mut().rev() {
                sums = [own[0] - shift * sums[0], own[1] - shift * sums[1]];
                *own = sums;
            }
        }
        Tail { scale: self.scale, coefficients }
    }
}

/// A tail that is being summed.
struct Draft<'a> {
    scale: f64,
    coefficients: &'a mut [[f64; 2]],
}

impl Draft<'_> {
    /// Adds a level with these a_j, C_j and P_j.
    #[inline]
    fn add_level(&mut self, weight: f64, total: f64, precision: f64) {
        let ratio = self.scale / total;
        let mut power = weight * ratio;
        self.coefficients[0][0] += power;
        for [p, q] in &mut self.coefficients[1..] {
            *q -= power * precision;
            power *= ratio;
            *p += power;
        }
    }

    /// Adds `sign` times a later tail.
    #[inline]
    fn add_tail(&mut self, sign: f64, later: Tail) {
        let (ratio, mut power) = (self.scale / later.scale, sign);
        for (sums, [p, q]) in self.coefficients.iter_mut().zip(later.coefficients) {
            *sums = simd::add(*sums, [power * ratio * p, power * q]);
            power *= ratio;
        }
    }
}

/// The tails from every 2^`spacing`-th place.
#[derive(Default)]
pub struct Tails {
    spacing: u32,
    /// Each one's scale, and where its coefficients are.
    kept: Vec<(f64, Range<usize>)>,
    coefficients: Buffer<[f64; 2]>,
}

impl Tails {
    /// `scale` gives a place's C_j, and `add` adds a place to a tail. No z exceeds `largest`.
    fn new(
        places: usize,
        largest: f64,
        scale: impl Fn(usize) -> f64,
        mut add: impl FnMut(&mut Draft, usize),
    ) -> Self {
        let (stride, mut end) = (if places > FEW_PLACES { LANES } else { 1 }, 0);
        let lay_out = |place| {
            let (scale, start) = (scale(place), end);
            let bits_per_term = (((scale / largest).to_bits() >> 52) as usize).saturating_sub(1023);
            end += 1 + BITS.div_ceil(bits_per_term.max(MARGIN.ilog2() as usize));
            (scale, start..end)
        };
        let kept: Vec<_> = (0..places).step_by(stride).map(lay_out).collect();
        let mut coefficients = Buffer::zeros(end);
        for (index, (scale, span)) in kept.iter().enumerate().rev() {
            let (own, rest) = coefficients[span.start..].split_at_mut(span.len());
            let (mut tail, first) = (Draft { scale: *scale, coefficients: own }, index * stride);
            (first..places.min(first + stride)).for_each(|place| add(&mut tail, place));
            if let Some((scale, span)) = kept.get(index + 1) {
                tail.add_tail(1.0, Tail { scale: *scale, coefficients: &rest[..span.len()] });
            }
        }
        Self { spacing: stride.ilog2(), kept, coefficients }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Option<Tail<'_>> {
        let (scale, span) = self.kept.get(index)?;
        Some(Tail { scale: *scale, coefficients: &self.coefficients[span.clone()] })
    }

    /// The index of the first tail that starts at or after this place.
    #[inline(always)]
    fn next(&self, place: usize) -> usize {
        (place + (1 << self.spacing) - 1) >> self.spacing
    }

    /// Whether a tail's series converges quickly at this z. Beyond the last there is nothing to sum.
    #[inline(always)]
    fn holds(&self, index: usize, z: f64) -> bool {
        self.kept.get(index).is_none_or(|(scale, _)| *scale > f64::from(MARGIN) * z.abs())
    }

    #[inline(always)]
    fn at(&self, index: usize, taken: Taken) -> f64 {
        if let Some(tail) = self.get(index) { tail.at(taken) } else { 0.0 }
    }
}

/// The loss of the sum of a_j P_j, over *places* that each hold one level or several.
pub trait Losses: Sync {
    fn places(&self) -> usize;

    /// The place that starts at this level, or `places` for the rows below all positives. It is
    /// known to be `least` or later.
    fn place_of(&self, level: usize, least: usize) -> usize;

    /// What is left of A_j and C_j at a place's first level.
    fn left(&self, place: usize, taken: Taken) -> [f64; 2];

    /// The loss above a place if nothing is taken.
    fn untouched(&self, place: usize) -> f64;

    fn tails(&self) -> &Tails;

    /// The loss over these places, one by one.
    fn direct(&self, places: Range<usize>, taken: Taken) -> f64;

    /// Whether `to_end` can be used from this place on.
    #[inline(always)]
    fn has_tail(&self, place: usize, z: f64) -> bool {
        self.tails().holds(self.tails().next(place), z)
    }

    #[inline(always)]
    fn to_end(&self, place: usize, taken: Taken) -> f64 {
        if place == self.places() {
            return 0.0;
        }
        let (tails, next) = (self.tails(), self.tails().next(place));
        self.direct(place..self.places().min(next << tails.spacing), taken) + tails.at(next, taken)
    }

    /// Cuts the places into a start, an end, and between them the difference of two tails that
    /// hold for this z, if there are such.
    #[inline(always)]
    fn cut(&self, places: Range<usize>, z: f64) -> ([Range<usize>; 2], Option<[usize; 2]>) {
        let (tails, Range { start, end }) = (self.tails(), places);
        let last = if end == self.places() { tails.kept.len() } else { end >> tails.spacing };
        let mut first = tails.next(start);
        while first < last && !tails.holds(first, z) {
            first += 1;
        }
        if first >= last {
            return ([start..end, end..end], None);
        }
        ([start..first << tails.spacing, end.min(last << tails.spacing)..end], Some([first, last]))
    }

    #[inline(always)]
    fn over(&self, places: Range<usize>, taken: Taken) -> f64 {
        let ([start, end], middle) = self.cut(places, taken.total);
        let ends = self.direct(start, taken) + self.direct(end, taken);
        let Some([first, last]) = middle else { return ends };
        ends + (self.tails().at(first, taken) - self.tails().at(last, taken))
    }
}

/// a_j, A_j, C_j and P_j of consecutive levels, which are read together.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(align(64))]
struct Strip([[f64; LANES]; 4]);

/// The full sample, with a place for each level.
pub struct Curve {
    levels: usize,
    strips: Buffer<Strip>,
    /// No z is larger.
    largest: f64,
    tails: Tails,
}

impl Curve {
    /// `rows` has each row's level, from the top, and its weight as a negative and as a positive.
    /// Also returns the sums of those weights.
    pub fn new(
        levels: usize,
        rows: impl Iterator<Item = (usize, [f64; 2])>,
        largest: f64,
    ) -> (Self, [f64; 2]) {
        let (mut strips, mut above) = (Buffer::<Strip>::zeros(levels / LANES + 1), [0.0; 2]);
        for (level, weights) in rows {
            let (Strip([own, hits, totals, _]), lane) = (&mut strips[level / LANES], level % LANES);
            above = simd::add(above, weights);
            (hits[lane], totals[lane]) = (above[1], above[0] + above[1]);
            own[lane] += weights[1];
        }
        for Strip([_, hits, totals, precisions]) in strips.iter_mut() {
            *precisions = simd::array(|lane| precision(hits[lane], totals[lane]));
        }
        let mut curve = Self { levels, strips, largest, tails: Tails::default() };
        let add = |tail: &mut Draft, level| {
            let [own, _, total, precision] = curve.level(level);
            tail.add_level(own, total, precision);
        };
        curve.tails = Tails::new(levels, largest, |level| curve.level(level)[2], add);
        (curve, above)
    }

    #[inline(always)]
    fn level(&self, level: usize) -> [f64; 4] {
        let Strip(columns) = &self.strips[level / LANES];
        simd::array(inline!(|column| columns[column][level % LANES]))
    }
}

impl Losses for Curve {
    #[inline(always)]
    fn places(&self) -> usize {
        self.levels
    }

    #[inline(always)]
    fn place_of(&self, level: usize, _: usize) -> usize {
        level
    }

    #[inline(always)]
    fn left(&self, level: usize, taken: Taken) -> [f64; 2] {
        let [_, hits, total, _] = self.level(level);
        [hits - taken.hits, total - taken.total]
    }

    #[inline(always)]
    fn untouched(&self, _: usize) -> f64 {
        0.0
    }

    #[inline(always)]
    fn tails(&self) -> &Tails {
        &self.tails
    }

    #[inline(always)]
    fn direct(&self, levels: Range<usize>, taken: Taken) -> f64 {
        /// From the entry `LANES - k` on, it has k zeros and then ones.
        const STEP: [[f64; LANES]; 2] = [[0.0; LANES], [1.0; LANES]];
        let from = inline!(|lane: usize| &STEP.as_flattened()[LANES - lane..][..LANES]);
        let (mut sum, mut level) = (0.0, levels.start);
        while level < levels.end {
            let first = level / LANES * LANES;
            let Strip([own, hits, totals, precisions]) = &self.strips[level / LANES];
            let (start, end) = (from(level - first), from(LANES.min(levels.end - first)));
            let losses = simd::array(inline!(|lane| {
                let left = precision(hits[lane] - taken.hits, totals[lane] - taken.total);
                (start[lane] - end[lane]) * own[lane] * (precisions[lane] - left)
            }));
            // Without this barrier the compiler fuses the two steps, and uses narrower vectors.
            sum += simd::across(std::hint::black_box(losses), inline!(|a, b| a + b));
            level = first + LANES;
        }
        sum
    }
}

/// The full sample with the weights of one stratum raised, as any deletion from it raises them.
///
/// A place runs from one of the stratum's levels to the next. The added weight is constant there,
/// so the full sample's tails serve, and the cost depends on the stratum's size alone.
pub struct Reweighted<'a> {
    curve: &'a Curve,
    /// The last only marks the end.
    steps: Vec<Step>,
    tails: Tails,
}

struct Step {
    level: usize,
    /// What is added to a_j at that first level, and to A_j and C_j at all of the place's.
    gain: f64,
    added: Taken,
    untouched: f64,
}

impl<'a> Reweighted<'a> {
    /// `gains` has the level of each of the stratum's rows, from the top, and what it gains as a
    /// negative and as a positive.
    pub fn new(curve: &'a Curve, gains: impl Iterator<Item = (usize, [f64; 2])>) -> Self {
        let mut steps = Vec::<Step>::with_capacity(gains.size_hint().0.min(curve.levels) + 1);
        let mut added = Taken::default();
        for (level, gains) in gains.chain([(curve.levels, [0.0; 2])]) {
            added = added.and(gains);
            match steps.last_mut() {
                Some(step) if step.level == level => {
                    (step.gain, step.added) = (step.gain + gains[1], added);
                }
                _ => steps.push(Step { level, gain: gains[1], added, untouched: 0.0 }),
            }
        }
        let mut own = Self { curve, steps, tails: Tails::default() };
        simd::dispatch(inline!(|| {
            for place in 0..own.places() {
                let loss = own.direct(place..place + 1, Taken::default());
                own.steps[place + 1].untouched = own.steps[place].untouched + loss;
            }
        }));
        let mut room = [[0.0; 2]; MOST_TERMS];
        own.tails = Tails::new(
            own.places(),
            curve.largest,
            |place| curve.level(own.steps[place].level)[2],
            |tail, place| own.add_place(tail, place, &mut room),
        );
        own
    }

    #[inline(always)]
    fn levels(&self, place: usize) -> Range<usize> {
        self.steps[place].level..self.steps[place + 1].level
    }

    fn add_place(&self, tail: &mut Draft, place: usize, room: &mut [[f64; 2]; MOST_TERMS]) {
        let (levels, Step { gain, added, .. }) = (self.levels(place), &self.steps[place]);
        // The weight at the level goes from `before` to `after`.
        let mut add_level = inline!(|level: usize, before: f64, after: f64| {
            let [_, hits, total, former] = self.curve.level(level);
            let raised = precision(hits + added.hits, total + added.total);
            tail.coefficients[0][1] += before * former - after * raised;
            tail.add_level(after, total + added.total, raised);
        });
        add_level(levels.start, 0.0, *gain);
        let (ends, middle) = self.curve.cut(levels, added.total);
        for level in ends.into_iter().flatten() {
            let weight = self.curve.level(level)[0];
            add_level(level, weight, weight);
        }
        for (index, sign) in middle.into_iter().flatten().zip([1.0, -1.0]) {
            if let Some(later) = self.curve.tails.get(index) {
                tail.add_tail(sign, later.shifted(*added, room));
            }
        }
    }
}

impl Losses for Reweighted<'_> {
    #[inline(always)]
    fn places(&self) -> usize {
        self.steps.len() - 1
    }

    #[inline(always)]
    fn place_of(&self, level: usize, least: usize) -> usize {
        least + self.steps[least..].iter().take_while(|step| step.level < level).count()
    }

    #[inline(always)]
    fn left(&self, place: usize, taken: Taken) -> [f64; 2] {
        self.curve.left(self.steps[place].level, taken.minus(self.steps[place].added))
    }

    #[inline(always)]
    fn untouched(&self, place: usize) -> f64 {
        self.steps[place].untouched
    }

    #[inline(always)]
    fn tails(&self) -> &Tails {
        &self.tails
    }

    #[inline(always)]
    fn direct(&self, places: Range<usize>, taken: Taken) -> f64 {
        let mut loss = 0.0;
        for place in places {
            let (step, [hits, total]) = (&self.steps[place], self.left(place, taken));
            loss += self.curve.over(self.levels(place), taken.minus(step.added))
                - step.gain * precision(hits, total);
        }
        loss
    }
}
