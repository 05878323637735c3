//! What remains of the data and the design when rows with missing values are omitted.

use crate::kernels::statistic::prelude::*;

pub struct Omission {
    pub design: Design,
    /// For each row of `design`, the row of the whole data that supplies its values.
    pub rows: Vec<u32>,
    /// If rows were dropped, the number that each remaining unit has in the whole design.
    pub former_units: Option<Vec<u32>>,
}

impl Omission {
    pub fn new(whole: &Design, complete: &[bool]) -> Result<Self> {
        let (design, former_units) = whole.omitting(complete)?;
        let mut rows = Vec::with_capacity(design.row_count());
        for sample in (0..whole.sizes.len()).map(|sample| whole.sample_rows(sample)) {
            // Under strata an incomplete row stays, at weight zero. It borrows a complete row's
            // values, because 0 * NaN is NaN.
            let donor = sample.clone().find(|&row| complete[row]).unwrap_or(sample.start);
            let donor = former_units.is_none().then_some(donor);
            let source = |row: usize| if complete[row] { Some(row) } else { donor };
            rows.extend(sample.filter_map(source).map(|row| row as u32));
        }
        Ok(Self { design, rows, former_units })
    }
}

/// The rows and units that remain of one column.
pub struct SampleSizes {
    /// Rows in each sample.
    pub rows: Vec<usize>,
    /// For each unit of the whole design, whether it remains.
    pub present: Vec<bool>,
    /// For each unit of the whole design, whether it remains and has positive weight.
    pub positive_weight: Vec<bool>,
}

impl SampleSizes {
    pub fn new(whole: &Design, remaining: &Design, former_units: Option<&[u32]>) -> Self {
        let [present, positive_weight] =
            [vec![true; remaining.unit_count()], remaining.positive_weight_units()].map(|flags| {
                let mut all = vec![false; whole.unit_count()];
                scatter(&flags, former_units, &mut all);
                all
            });
        Self { rows: remaining.sizes.clone(), present, positive_weight }
    }
}

/// Puts a value for each remaining unit at that unit's place in the whole design.
pub fn scatter<T: Copy>(values: &[T], former_units: Option<&[u32]>, out: &mut [T]) {
    match former_units {
        None => out[..values.len()].copy_from_slice(values),
        Some(former) => {
            values.iter().zip(former).for_each(|(&value, &unit)| out[unit as usize] = value)
        }
    }
}

/// A copy of these `rows` of the data. `whole` is the data's design, and `taken` that of the copy.
pub fn take_rows(data: &Data, whole: &Design, rows: &[u32], taken: &Design) -> Data<'static> {
    let argument = |(index, array): (usize, &Array)| {
        let first = whole.argument_rows(index).start;
        array.take(rows[taken.argument_rows(index)].iter().map(|&row| row as usize - first))
    };
    data.iter().enumerate().map(argument).collect()
}
