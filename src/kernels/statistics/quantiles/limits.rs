//! Where smoothing a quantile fails: at an atom, and near the ends of the sample.

use crate::kernels::design::Units;
use crate::kernels::shared::floors::{Floor, Sides};
use crate::kernels::statistic::prelude::*;

/// With more rows than this expected in a tail, its floors are negligible.
const ENOUGH_BEYOND: f64 = 17.0;

/// Whether the quantile may be an atom that holds over a standard error of probability.
pub fn is_tied(sorted: &[f64], q: f64) -> bool {
    let last = (sorted.len() - 1) as f64;
    let (place, error) = (last * q, (sorted.len() as f64 * q * (1.0 - q)).sqrt());
    let copies = |place: f64| {
        let place = place.clamp(0.0, last) as usize;
        let value = sorted[place];
        if [place.wrapping_sub(1), place + 1].iter().all(|&next| sorted.get(next) != Some(&value)) {
            return 1.0;
        }
        (sorted.partition_point(|&x| x <= value) - sorted.partition_point(|&x| x < value)) as f64
    };
    // The sample quantile can also fall beside a large atom, as beside the zeros of a cost.
    copies(place).max(copies(place.ceil())) > error.max(1.0)
        || copies(place - 2.0 * error).max(copies(place.ceil() + 2.0 * error))
            > 2.0 * error.max(1.0)
}

/// The by-product that flags the tied components, unless there is none.
pub fn ties_as_extra(
    flags: impl Iterator<Item = bool> + Clone,
) -> Option<(&'static str, Vec<f64>)> {
    flags.clone().any(|flag| flag).then(|| ("tied", flags.map(f64::from).collect()))
}

/// The first two steps of the exact sign test: the chance that no row lies beyond the true quantile
/// holds at any distance, and the chance that at most one does holds up to the outermost row.
pub fn floors(
    sorted: &Sorted,
    design: &Design,
    sample: usize,
    q: f64,
    estimate: impl Fn() -> f64,
) -> [Sides; 2] {
    let [below, above] = [(q, false), (1.0 - q, true)].map(|(beyond, is_upper)| {
        let rows = effective_rows(sorted, design, sample, beyond, is_upper);
        if rows * beyond > ENOUGH_BEYOND {
            return Sides::default();
        }
        let none = (1.0 - beyond).powf(rows);
        let at_most_one = none * (1.0 + rows * beyond / (1.0 - beyond));
        let outermost = sorted.values[if is_upper { sorted.values.len() - 1 } else { 0 }];
        [(none, f64::INFINITY), (at_most_one, (outermost - estimate()).abs())]
            .map(|(chance, reach)| Floor { chance, reach, rate: 0.0 })
    });
    [0, 1].map(|step| [below[step], above[step]])
}

/// How many independent rows would miss a tail as often as these clusters or blocks do. Extremes
/// that come together are easier to miss. `share` is the probability of the tail.
fn effective_rows(
    sorted: &Sorted,
    design: &Design,
    sample: usize,
    share: f64,
    is_upper: bool,
) -> f64 {
    let (values, count) = (&sorted.values, sorted.values.len());
    if matches!(design.units, Units::Rows) {
        return count as f64;
    }
    let depth = ((count as f64 * share).ceil() as usize).clamp(1, count);
    let tail = match is_upper {
        true => values.partition_point(|&value| value < values[count - depth])..count,
        false => 0..values.partition_point(|&value| value <= values[depth - 1]),
    };
    let (own, mut is_extreme) = (design.sample_rows(sample), vec![false; count]);
    sorted.rows[tail.clone()].iter().for_each(|&row| is_extreme[row as usize] = true);
    let (mut units, mut missing, mut rows) = (0.0, 0.0, 0.0);
    for unit in 0..design.unit_count() {
        let (before, mut has_extreme) = (rows, false);
        design.for_each_row(unit, |row| {
            if own.contains(&row) {
                rows += 1.0;
                has_extreme |= is_extreme[row - own.start];
            }
        });
        units += f64::from(rows > before);
        missing += f64::from(rows > before && !has_extreme);
    }
    // Blocks overlap, so there are fewer independent ones than units.
    let (count, independent) = (count as f64, units * count as f64 / rows);
    count.min(independent * (missing / units).ln() / (-(tail.len() as f64) / count).ln_1p())
}
