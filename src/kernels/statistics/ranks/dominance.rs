//! For each item of a sequence, the total mass of the earlier items that have a lower key.
//!
//! A long sequence is split into chunks, and its keys into buckets. An earlier item with a lower
//! key is in the same bucket, or in a lower bucket of the same chunk, or in a lower bucket of an
//! earlier chunk. The first two are small problems of the same kind; the third is a lookup.

use std::ops::Add;

use crate::kernels::error::Result;
use crate::kernels::numeric::{Buffer, Item, Vec, parallel, simd};

/// A node of the tree has 2^FAN_BITS children, so that updating it is one or two vector additions.
const FAN_BITS: usize = 4;
const FAN: usize = 1 << FAN_BITS;
const BUCKETS: usize = FAN * FAN;
/// Sequences up to this length are not split.
const ONE_CHUNK: usize = 1 << 16;
const COST_PER_ITEM: usize = 3;

pub trait Mass: Item + Default + bytemuck::Zeroable + Add<Output = Self> + Sync {
    /// Itself if `mask` is -1, and zero if it is 0.
    fn masked(self, mask: i32) -> Self;
}

impl Mass for u32 {
    #[inline(always)]
    fn masked(self, mask: i32) -> Self {
        self & mask as u32
    }
}

impl Mass for f64 {
    #[inline(always)]
    fn masked(self, mask: i32) -> Self {
        f64::from_bits(self.to_bits() & i64::from(mask) as u64)
    }
}

/// The keys are below `bound`.
pub fn earlier_below<M: Mass>(
    keys: &[u32],
    bound: usize,
    mass: impl Fn(usize) -> M + Sync,
) -> Result<Buffer<M>> {
    let mut out = Buffer::stale(keys.len());
    if keys.len() <= ONE_CHUNK {
        Tree::new(bound).run(keys.iter().enumerate().map(|(j, &key)| (key, mass(j))), &mut out);
        return Ok(out);
    }
    let shift = bit_length(bound).saturating_sub(2 * FAN_BITS);
    let length = keys.len().div_ceil(BUCKETS).max(2 * simd::CHUNK);
    let chunk_cost = COST_PER_ITEM * length;
    let chunks = keys.chunks(length).zip(out.chunks_mut(length)).enumerate();
    let parts = parallel::try_map(chunks, chunk_cost, |(chunk, (keys, out))| {
        Ok(Chunk::partition(keys, shift, |j| mass(chunk * length + j), out))
    })?;

    let bucket_cost = COST_PER_ITEM * keys.len() / BUCKETS;
    let within = parallel::try_map(0..BUCKETS, bucket_cost, |bucket| {
        let mut out = Vec::zeros(parts.iter().map(|part| part.bucket(bucket).len()).sum());
        let (mut tree, mut rest) = (Tree::new(1 << shift), out.as_mut_slice());
        for items in parts.iter().map(|part| part.bucket(bucket)) {
            let out = rest.split_off_mut(..items.len()).expect("the sizes were summed");
            tree.run(items.iter().copied(), out);
        }
        Ok(out)
    })?;

    // For each bucket: how many of its items, and how much mass below it, came in earlier chunks.
    let mut so_far = [(0, M::default()); BUCKETS];
    let before = parts.iter().map(|part| {
        let before = so_far;
        for (bucket, (count, below)) in so_far.iter_mut().enumerate() {
            (*count, *below) = (*count + part.bucket(bucket).len(), *below + part.below[bucket]);
        }
        before
    });
    let chunks = keys.chunks(length).zip(out.chunks_mut(length)).zip(before);
    parallel::try_map(chunks, chunk_cost, |((keys, out), mut before)| {
        for (key, sum) in keys.iter().zip(out) {
            let bucket = (key >> shift) as usize;
            let (next, below) = &mut before[bucket];
            *sum = *sum + *below + within[bucket][*next];
            *next += 1;
        }
        Ok(())
    })?;
    Ok(out)
}

/// The number of bits in a key below `bound`.
fn bit_length(bound: usize) -> usize {
    bound.next_power_of_two().trailing_zeros() as usize
}

/// One chunk's items, bucket after bucket, with their keys within the bucket.
struct Chunk<M: Mass> {
    items: Buffer<(u32, M)>,
    starts: [usize; BUCKETS + 1],
    /// The mass below each bucket.
    below: [M; BUCKETS],
}

impl<M: Mass> Chunk<M> {
    /// Also writes the mass of each item's earlier items in lower buckets.
    fn partition(keys: &[u32], shift: usize, mass: impl Fn(usize) -> M, out: &mut [M]) -> Self {
        let mut starts = [0; BUCKETS + 1];
        keys.iter().for_each(|key| starts[(key >> shift) as usize + 1] += 1);
        (0..BUCKETS).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        let (mut items, mut next) = (Buffer::stale(keys.len()), starts);
        for (j, key) in keys.iter().enumerate() {
            let slot = &mut next[(key >> shift) as usize];
            items[*slot] = (key & ((1 << shift) - 1), mass(j));
            *slot += 1;
        }
        let mut tree = Tree::new(BUCKETS);
        tree.run(keys.iter().enumerate().map(|(j, key)| (key >> shift, mass(j))), out);
        let mut below = [M::default(); BUCKETS];
        tree.run((0..BUCKETS as u32).map(|bucket| (bucket, M::default())), &mut below);
        Self { items, starts, below }
    }

    fn bucket(&self, bucket: usize) -> &[(u32, M)] {
        &self.items[self.starts[bucket]..self.starts[bucket + 1]]
    }
}

/// For each child, the mass under the children before it.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node<M>([M; FAN]);

/// For each child, the mask of the children after it.
static LATER: [Node<i32>; FAN] = {
    let mut masks = [Node([0; FAN]); FAN];
    let mut at = 0;
    while at < FAN * FAN {
        masks[at / FAN].0[at % FAN] = -((at % FAN > at / FAN) as i32);
        at += 1;
    }
    masks
};

/// Does a Fenwick tree's job without a branch, and in a quarter of its steps.
struct Tree<M> {
    /// Layer after layer, from the leaves up.
    nodes: Vec<Node<M>>,
    layer_starts: [usize; 32 / FAN_BITS],
    depth: usize,
}

impl<M: Mass> Tree<M> {
    fn new(bound: usize) -> Self {
        let depth = bit_length(bound).div_ceil(FAN_BITS);
        let (mut layer_starts, mut size, mut total) = ([0; 32 / FAN_BITS], bound, 0);
        for start in &mut layer_starts[..depth] {
            size = size.div_ceil(FAN);
            (*start, total) = (total, total + size);
        }
        Self { nodes: vec![Node::default(); total], layer_starts, depth }
    }

    /// For each item in turn, writes the mass below its key and then adds its own.
    fn run(&mut self, items: impl Iterator<Item = (u32, M)>, out: &mut [M]) {
        let (nodes, starts) = (self.nodes.as_mut_slice(), &self.layer_starts[..self.depth]);
        simd::dispatch(inline!(move || {
            for ((key, mass), out) in items.zip(out) {
                let (mut place, mut below) = (key as usize, M::default());
                for start in starts {
                    let (node, child) = (&mut nodes[start + place / FAN], place % FAN);
                    below = below + node.0[child];
                    let mut sums = node.0;
                    for (sum, &mask) in sums.iter_mut().zip(&LATER[child].0) {
                        *sum = *sum + mass.masked(mask);
                    }
                    (node.0, place) = (sums, place / FAN);
                }
                *out = below;
            }
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_the_double_loop() {
        for (count, bound) in [(40, 1), (500, 17), (70_000, 3), (70_000, 300), (99_000, 99_000)] {
            let keys: Vec<u32> = (0..count).map(|j: u64| (j * j * 7919 % bound) as u32).collect();
            let mass = |j: usize| j as u32 % 5;
            let found = earlier_below(&keys, bound as usize, mass).unwrap();
            for item in (0..keys.len()).step_by(keys.len() / 37) {
                let below = (0..item).filter(|&j| keys[j] < keys[item]);
                assert_eq!(found[item], below.map(mass).sum::<u32>());
            }
        }
    }
}
