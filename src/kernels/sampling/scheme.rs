//! How a design's rows are drawn: units within strata, or blocks within series.

use std::ops::Range;

use super::stream::{Geometric, Stream, Uniform};
use crate::kernels::design::{Design, Members, Rows, Strata, Units};
use crate::kernels::numeric::{Buffer, Vec};

pub struct Scheme<'a> {
    pub design: &'a Design,
    /// True for a single column. The columns of a batch must all be given the same drawn rows.
    pub serves_one_column: bool,
    members: Option<Members>,
    samplers: Vec<Uniform>,
    /// Draws the lengths of stationary blocks.
    lengths: Option<Geometric>,
    /// Rao and Wu's weights, which make up for drawing one unit fewer from each stratum.
    rescaled_weights: Option<Vec<f64>>,
}

/// One resample written out, sample after sample.
pub struct Resample {
    pub rows: Vec<u32>,
    /// The resample's design, in which each drawn copy of a cluster is a cluster of its own.
    pub design: Design,
}

impl<'a> Scheme<'a> {
    pub fn new(design: &'a Design) -> Self {
        let strata = &design.strata;
        let lengths = match design.units {
            Units::Blocks { length, stationary: true, .. } => {
                Some(Geometric::new(length, design.row_count()))
            }
            _ => None,
        };
        let rescale = |row| {
            design.all_rows().weight(row) * strata.deletion_reweight(design.stratum_of_row(row))
        };
        Self {
            design,
            serves_one_column: false,
            members: strata.members(),
            samplers: strata.sizes.iter().map(|&size| Uniform::below(size)).collect(),
            lengths,
            rescaled_weights: strata
                .any_reweighted()
                .then(|| (0..design.row_count()).map(rescale).collect()),
        }
    }

    pub fn draws_blocks(&self) -> bool {
        matches!(self.design.units, Units::Blocks { .. })
    }

    /// The weights that the rows have in every resample.
    pub fn weights(&self) -> Option<&[f64]> {
        self.rescaled_weights.as_deref().or(self.design.weights.as_deref())
    }

    pub fn draw_count(&self, stratum: usize) -> usize {
        self.design.strata.sizes[stratum] - usize::from(self.design.strata.is_reweighted(stratum))
    }

    /// Maps a place in the stratum to its unit.
    pub fn units_of(&self, stratum: usize) -> impl Fn(usize) -> usize + Sync {
        let members = self.members.as_ref().map(|members| members.of(stratum));
        let first: usize =
            members.map_or_else(|| self.design.strata.sizes[..stratum].iter().sum(), |_| 0);
        move |place| members.map_or(first + place, |units| units[place] as usize)
    }

    /// Hands `visit` the places, within the stratum, of its drawn units.
    #[inline]
    pub fn draw_places(&self, stratum: usize, stream: &mut Stream, visit: impl FnMut(&[u32])) {
        self.samplers[stratum].draw(stream, self.draw_count(stratum), visit);
    }

    /// The sum of `values`, one for each place in the stratum, over the places that are drawn.
    pub fn draw_sum(&self, stratum: usize, stream: &mut Stream, values: &[f64]) -> f64 {
        self.samplers[stratum].sum(stream, self.draw_count(stratum), values)
    }

    /// Hands `visit` the stretches of a series, counted from its start, that make up its resample.
    #[inline]
    pub fn draw_stretches(
        &self,
        series: usize,
        stream: &mut Stream,
        mut visit: impl FnMut(Range<usize>),
    ) {
        let Units::Blocks { length, step, .. } = self.design.units else { return };
        let size = self.design.sizes[series];
        let (mut missing, mut starts) = (size, [0; 60]);
        loop {
            self.samplers[series].fill(stream, &mut starts);
            let mut local = stream.clone();
            for &block in &starts {
                let length =
                    self.lengths.as_ref().map_or(length, |lengths| lengths.length(local.word()));
                let (start, length) = (block as usize * step, length.min(missing));
                visit(start..size.min(start + length));
                if start + length > size {
                    visit(0..start + length - size);
                }
                missing -= length;
                if missing == 0 {
                    break;
                }
            }
            *stream = local;
            if missing == 0 {
                return;
            }
        }
    }

    /// Calls `visit(stratum, draw, row)` on the drawn rows, where `draw` numbers the drawn units.
    #[inline]
    pub fn draw_rows(&self, mut stream: Stream, mut visit: impl FnMut(usize, usize, usize)) {
        let mut draw = 0;
        for stratum in 0..self.samplers.len() {
            if self.draws_blocks() {
                let first = self.design.sample_rows(stratum).start;
                self.draw_stretches(stratum, &mut stream, |times| {
                    times.for_each(|t| visit(stratum, 0, first + t))
                });
                continue;
            }
            let unit_at = self.units_of(stratum);
            let single_rows = matches!(self.design.units, Units::Rows);
            self.draw_places(stratum, &mut stream, |places| {
                let units = places.iter().map(|&place| unit_at(place as usize)).zip(draw..);
                if single_rows {
                    units.for_each(|(row, draw)| visit(stratum, draw, row));
                } else {
                    units.for_each(|(unit, draw)| {
                        self.design.for_each_row(unit, |row| visit(stratum, draw, row))
                    });
                }
                draw += places.len();
            });
        }
    }

    pub fn draw_counts<'c>(&'c self, stream: Stream, counts: &'c mut Vec<u32>) -> Rows<'c> {
        counts.clear();
        counts.resize(self.design.row_count(), 0);
        let tally = counts.as_mut_slice();
        self.draw_rows(stream, |_, _, row| tally[row] += 1);
        Rows::new(Some(counts), self.weights())
    }

    pub fn resample(&self, stream: Stream) -> Resample {
        let design = self.design;
        let mut rows = Vec::with_capacity(design.row_count());
        if (design.is_plain() && self.members.is_none()) || self.draws_blocks() {
            self.draw_rows(stream, |_, _, row| rows.push(row as u32));
            let weights = self.weights_of(&rows);
            return Resample {
                rows,
                design: Design { weights, ..Design::plain(design.sizes.clone()) },
            };
        }
        let ends: Vec<usize> =
            (0..design.sizes.len()).map(|sample| design.sample_rows(sample).end).collect();
        let mut by_sample = vec![Vec::new(); ends.len()];
        let mut stratum_of_draw = Buffer::with_capacity(design.unit_count());
        self.draw_rows(stream, |stratum, draw, row| {
            by_sample[ends.partition_point(|&end| end <= row)].push((row as u32, draw as u32));
            stratum_of_draw.resize(draw + 1, stratum as u32);
        });
        let sizes = by_sample.iter().map(|rows| rows.len()).collect();
        let (rows, draws): (Vec<u32>, Vec<u32>) = by_sample.into_iter().flatten().unzip();
        let units = match design.units {
            Units::Rows => Units::Rows,
            _ => Units::clusters(draws, stratum_of_draw.len(), false),
        };
        let strata = Strata {
            sizes: (0..self.samplers.len()).map(|stratum| self.draw_count(stratum)).collect(),
            of_unit: self.members.is_some().then_some(stratum_of_draw),
            ..design.strata.clone()
        };
        let weights = self.weights_of(&rows);
        Resample {
            rows,
            design: Design {
                sizes,
                weights,
                units,
                strata,
                is_missing: Vec::new(),
                weighs_by_size: false,
            },
        }
    }

    fn weights_of(&self, rows: &[u32]) -> Option<Vec<f64>> {
        self.weights().map(|weights| rows.iter().map(|&row| weights[row as usize]).collect())
    }
}
