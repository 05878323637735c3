//! The ratio at a statistic's null value, on data shuffled so that the null holds.

use ndarray::ArrayViewMut2;

use super::batch::Column;
use super::pseudo_values;
use super::replicates::Resamples;
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::sampling::Stream;
use crate::kernels::statistic::prelude::*;

/// Fills `out` with signed ratios. Independent samples are pooled and dealt out again. Of paired
/// columns the last is shuffled against the others.
pub fn signed_ratios(
    statistic: &dyn Statistic,
    column: &Column,
    null: f64,
    resamples: Resamples,
    out: ArrayViewMut2<f64>,
) -> Result<()> {
    let (data, design) = (&column.data, column.design.as_ref());
    let is_paired = design.sizes.len() == 1;
    let (kept, moved) = data.split_at(if is_paired { data.len() - 1 } else { 0 });
    let pool: Vec<f64> = moved.iter().flat_map(|array| array.values.iter().copied()).collect();
    // The order within the last sample does not matter.
    let dealt = pool.len() - if is_paired { 1 } else { moved[moved.len() - 1].rows };
    resamples.fill(
        out,
        500 + 15 * pool.len(),
        |(values, scratch): &mut (Vec<f64>, _), stream, ratios| {
            values.clone_from(&pool);
            shuffle(values, dealt, stream);
            let mut rest = values.as_slice();
            let deal = |array: &Array| {
                Array::vector(rest.split_off(..array.rows).expect("the pool holds every row"))
            };
            let data = kept.iter().cloned().chain(moved.iter().map(deal)).collect();
            pseudo_values::summarize(statistic, data, design, scratch, ratios, |element, row| {
                let excess = element.estimate - null;
                match element.degenerate {
                    Some(_) if excess.abs() <= element.tolerance => 0.0,
                    // A perfect separation.
                    Some(_) => f64::INFINITY.copysign(excess),
                    None => ScalarEl::new(row.into()).map_or(f64::NAN, |el| {
                        el.solve(null - element.origin, false).signed_ratio()
                    }),
                }
            })
        },
    )
}

/// Fisher and Yates's shuffle, as far as the first `count` places.
fn shuffle(values: &mut [f64], count: usize, mut stream: Stream) {
    for place in 0..count {
        values.swap(place, place + stream.below(values.len() - place));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_is_equally_likely() {
        let mut counts = std::collections::HashMap::new();
        for replicate in 0..24_000 {
            let mut values = [0.0, 1.0, 2.0, 3.0];
            shuffle(&mut values, 3, Stream::new(0, replicate));
            *counts.entry(values.map(|value| value as u8)).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 24);
        assert!(counts.values().all(|count| (880..1120).contains(count)));
    }
}
