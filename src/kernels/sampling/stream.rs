//! Random integers that depend on the seed and the replicate alone.
//!
//! Indices take only integer arithmetic, so every processor draws the same rows.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

use crate::kernels::numeric::{Vec, simd};

/// Indices are drawn this many at a time. Every number of indices per word divides it.
const BATCH: usize = 480;
const MOST_PER_WORD: usize = 6;

#[derive(Clone)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// Seeding takes four outputs of SplitMix64, so replicate k skips the first 4k and shares none.
    pub fn new(seed: u64, replicate: usize) -> Self {
        const SPLITMIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
        let skipped = (replicate as u64).wrapping_mul(4).wrapping_mul(SPLITMIX_STEP);
        Self(Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(skipped)))
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// One exactly uniform integer, by Lemire's method.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let product = u128::from(self.word()) * u128::from(bound);
            if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }

    /// For shapes of at least 1.
    pub fn beta(&mut self, a: f64, b: f64) -> f64 {
        let first = self.gamma(a);
        first / (first + self.gamma(b))
    }

    /// Marsaglia and Tsang's method, with libm's logarithm, which is the same on every platform.
    fn gamma(&mut self, shape: f64) -> f64 {
        let mode = shape - 1.0 / 3.0;
        loop {
            let z = self.normal();
            let cube = (1.0 + z / (9.0 * mode).sqrt()).powi(3);
            if cube > 0.0
                && libm::log(self.share()) < z * z / 2.0 + mode * (1.0 - cube + libm::log(cube))
            {
                return mode * cube;
            }
        }
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * libm::log(self.share())).sqrt() * libm::cos(std::f64::consts::TAU * self.share())
    }

    /// Uniform in (0, 1).
    fn share(&mut self) -> f64 {
        ((self.word() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }
}

/// Exactly uniform integers below a bound, several from each random word.
///
/// This is Lemire's multiply-and-reject method for the bound n^k, whose result is read off as k
/// digits in base n (Brackett-Rozinsky and Lemire's batched form).
#[derive(Clone, Copy)]
pub struct Uniform {
    bound: u64,
    per_word: usize,
    /// 2^64 mod n^k. A word whose last remainder is below it is drawn again.
    rejected: u64,
}

/// Calls a method with the number of indices per word as its constant parameter.
macro_rules! for_per_word {
    ($uniform:ident.$method:ident$(::<$other:tt>)?($($argument:expr),*)) => {
        match $uniform.per_word {
            1 => $uniform.$method::<1 $(, $other)?>($($argument),*),
            2 => $uniform.$method::<2 $(, $other)?>($($argument),*),
            3 => $uniform.$method::<3 $(, $other)?>($($argument),*),
            4 => $uniform.$method::<4 $(, $other)?>($($argument),*),
            5 => $uniform.$method::<5 $(, $other)?>($($argument),*),
            _ => $uniform.$method::<MOST_PER_WORD $(, $other)?>($($argument),*),
        }
    };
}

impl Uniform {
    pub fn below(bound: usize) -> Self {
        let bound = bound.max(1) as u64;
        let fits = |&k: &usize| bound.checked_pow(k as u32).is_some_and(|power| power <= 1 << 60);
        let per_word = (1..=MOST_PER_WORD).rev().find(fits).unwrap_or(1);
        let power = bound.pow(per_word as u32);
        Self { bound, per_word, rejected: power.wrapping_neg() % power }
    }

    /// Draws `count` integers and hands them to `visit` a batch at a time.
    #[inline]
    pub fn draw(self, stream: &mut Stream, count: usize, mut visit: impl FnMut(&[u32])) {
        let mut batch = [0; BATCH];
        for start in (0..count).step_by(BATCH) {
            let size = BATCH.min(count - start);
            self.fill(stream, &mut batch[..size.next_multiple_of(self.per_word)]);
            visit(&batch[..size]);
        }
    }

    /// The length of `out` must be a multiple of the number of indices per word.
    pub fn fill(self, stream: &mut Stream, out: &mut [u32]) {
        for_per_word!(self.fill_by::<u32>(stream, out, |digit| digit as u32))
    }

    /// Replaces `out` by the values at the `count` integers that `draw` would give.
    pub fn gather(self, stream: &mut Stream, count: usize, values: &[f64], out: &mut Vec<f64>) {
        out.resize(count.next_multiple_of(self.per_word), 0.0);
        for_per_word!(self.fill_by::<f64>(stream, out, |digit| values[digit]));
        out.truncate(count);
    }

    /// The sum of the values at the integers that `draw` would give, without storing those.
    pub fn sum(self, stream: &mut Stream, count: usize, values: &[f64]) -> f64 {
        for_per_word!(self.sum_by(stream, count, values))
    }

    fn fill_by<const K: usize, T: Copy + Default>(
        self,
        stream: &mut Stream,
        out: &mut [T],
        read: impl Fn(usize) -> T,
    ) {
        // A local copy stays in registers.
        let mut local = stream.clone();
        for slots in out.as_chunks_mut::<K>().0 {
            *slots = self.digits(&mut local, &read);
        }
        *stream = local;
    }

    fn sum_by<const K: usize>(self, stream: &mut Stream, count: usize, values: &[f64]) -> f64 {
        let (mut local, mut sums) = (stream.clone(), [0.0; K]);
        let values = &values[..self.bound as usize];
        for _ in 0..count / K {
            sums = simd::add(sums, self.digits(&mut local, |digit| values[digit]));
        }
        let rest = count % K;
        let last = if rest > 0 { self.digits(&mut local, |digit| values[digit]) } else { [0.0; K] };
        *stream = local;
        sums.iter().chain(&last[..rest]).sum()
    }

    #[inline(always)]
    fn digits<T: Copy + Default, const K: usize>(
        self,
        stream: &mut Stream,
        read: impl Fn(usize) -> T,
    ) -> [T; K] {
        loop {
            let mut remainder = stream.word();
            let digits = simd::array(inline!(|_| {
                let product = u128::from(remainder) * u128::from(self.bound);
                remainder = product as u64;
                read((product >> 64) as usize)
            }));
            if remainder >= self.rejected {
                return digits;
            }
        }
    }
}

/// Geometric lengths with a given mean, by looking a random word up in their survival function.
pub struct Geometric {
    /// 2^64 P(length > k + 1), ending in a zero.
    survival: Vec<u64>,
    /// Where the search starts, by the word's leading bits.
    guide: Box<[u32; 1 << Self::GUIDE_BITS]>,
}

impl Geometric {
    const GUIDE_BITS: u32 = 12;

    /// Lengths beyond `longest` are not told apart.
    pub fn new(mean: usize, longest: usize) -> Self {
        let next =
            |&chance: &u128| Some(chance * (mean as u128 - 1) / mean as u128).filter(|&c| c > 0);
        let chances = std::iter::successors(Some(1 << 64), next).skip(1).take(longest);
        let survival: Vec<u64> = chances.map(|chance| chance as u64).chain([0]).collect();
        let guide = Box::new(std::array::from_fn(|cell| {
            let highest = (cell as u64) << (64 - Self::GUIDE_BITS) | u64::MAX >> Self::GUIDE_BITS;
            survival.partition_point(|&chance| highest < chance) as u32
        }));
        Self { survival, guide }
    }

    #[inline]
    pub fn length(&self, word: u64) -> usize {
        let mut passed = self.guide[(word >> (64 - Self::GUIDE_BITS)) as usize] as usize;
        while word < self.survival[passed] {
            passed += 1;
        }
        passed + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_those_of_one_bounded_integer() {
        for bound in [1, 7, 1000, 100_000, 1 << 20, 3_000_000_000] {
            let uniform = Uniform::below(bound);
            let mut digits = Vec::new();
            uniform
                .draw(&mut Stream::new(5, 2), 2 * BATCH, |batch| digits.extend_from_slice(batch));
            let power = (bound as u128).pow(uniform.per_word as u32);
            let mut stream = Stream::new(5, 2);
            let products = std::iter::repeat_with(|| u128::from(stream.word()) * power);
            let accepted = products.filter(|product| product % (1 << 64) >= (1 << 64) % power);
            for (digits, product) in digits.chunks(uniform.per_word).zip(accepted) {
                let number = digits
                    .iter()
                    .fold(0, |number, &digit| number * bound as u128 + u128::from(digit));
                assert_eq!(number, product >> 64);
            }
        }
    }

    #[test]
    fn lengths_invert_the_survival_function() {
        let (lengths, mut stream) = (Geometric::new(20, 10_000), Stream::new(1, 0));
        for word in (0..10_000).map(|_| stream.word()) {
            let expected = (word as f64 / 2f64.powi(64)).ln() / 0.95f64.ln();
            assert_eq!(lengths.length(word), expected.ceil() as usize);
        }
        assert_eq!(Geometric::new(1, 10).length(0), 1);
    }
}
