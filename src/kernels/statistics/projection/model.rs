//! The refits of a projection: downdated where that is accurate, aligned, and cross-validated.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::align::{Alignment, points_backwards};
use super::moments::Moments;
use super::scaled_data::{ScaledData, Totals};
use crate::kernels::design::Units;
use crate::kernels::numeric::linalg::{cross_products, negate};
use crate::kernels::sampling::Scheme;
use crate::kernels::statistic::prelude::*;

pub trait Method: Copy + Send + Sync + 'static {
    type Fit: Send + Sync;

    fn components(&self) -> usize;

    /// Whether the output is a vector for each component, and so needs aligning.
    fn gives_directions(&self) -> bool;

    /// About how many nanoseconds `fit` takes on downdated moments of this dimension.
    fn cost(&self, dimension: usize) -> usize;

    fn fit(&self, moments: &Moments) -> Result<Self::Fit>;

    /// The `fit` of all rows, with whatever more `fit_without` needs of it.
    fn first_fit(&self, moments: &Moments) -> Result<Self::Fit> {
        self.fit(moments)
    }

    /// A faster way to the `fit` of all rows but one, if there is any.
    fn fit_without(&self, _full: &Self::Fit, _moments: &Moments, _row: usize) -> Option<Self::Fit> {
        None
    }

    /// The coordinates of the vectors that set the components' signs, one after another.
    fn axes<'f>(&self, fit: &'f Self::Fit) -> &'f [f64];

    fn write(&self, fit: &Self::Fit, moments: &Moments, out: &mut [f64]);

    /// Adds the squared errors of predicting these rows, with no component, one, and so on.
    fn add_errors(&self, fit: &Self::Fit, moments: &Moments, rows: &[usize], press: &mut [f64]);

    /// The size of the terms that each entry of the output is computed from.
    fn sizes(&self, moments: &Moments, estimate: &[f64]) -> Vec<f64>;
}

#[derive(Clone)]
pub struct Projection<M> {
    method: M,
    standardizes: bool,
    alignment: Alignment,
    /// The directions to align to, in place of the rule that signs them.
    reference: Option<Vec<f64>>,
}

impl<M> Projection<M> {
    pub fn new(method: M, standardizes: bool, alignment: Alignment) -> Self {
        Self { method, standardizes, alignment, reference: None }
    }
}

impl<M: Method> Statistic for Projection<M> {
    fn tags(&self) -> Tags {
        // High enough to run on the pool, where a slow decomposition can be interrupted.
        Tags { fixed_cost: 200_000, ..Tags::DEFAULT }
    }

    fn prepare<'a>(&self, mut data: Data<'a>, _design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let x = data.pop().expect("`X` is the last argument");
        let y = data.pop().unwrap_or(Array { values: Vec::new().into(), rows: x.rows });
        let (components, rows) = (self.method.components(), x.rows);
        if components + 2 > rows {
            let needed = components + 2;
            let message = format!(
                "too few rows: `n_components` needs at least {needed}, and there are {rows}"
            );
            return refuse(Status::TooFewRows, message);
        }
        let scaled = ScaledData::new(&x, &y, self.standardizes, None)?.compressed()?;
        let all = scaled.totals(&vec![1.0; rows]);
        let full = self.method.first_fit(&Moments::of_counts(&scaled, vec![1.0; rows]))?;
        let mut model =
            Model { settings: self.clone(), x, y, scaled, all, full, press: OnceLock::new() };
        if self.method.gives_directions() && self.reference.is_none() {
            model.settings.reference = Some(model.signed_directions());
        }
        Ok(Box::new(model))
    }
}

struct Model<'a, M: Method> {
    settings: Projection<M>,
    x: Array<'a>,
    y: Array<'a>,
    scaled: ScaledData,
    all: Totals,
    full: M::Fit,
    /// Set once the deletions have been made.
    press: OnceLock<Vec<f64>>,
}

impl<M: Method> Model<'_, M> {
    fn all_rows(&self) -> Moments<'_> {
        Moments::of_counts(&self.scaled, vec![1.0; self.scaled.rows])
    }

    fn signed_directions(&self) -> Vec<f64> {
        let (method, scaled) = (self.settings.method, &self.scaled);
        let (mut directions, mut axis) =
            (vec![0.0; scaled.width * method.components()], vec![0.0; scaled.width]);
        method.write(&self.full, &self.all_rows(), &mut directions);
        let axes = method.axes(&self.full).chunks(scaled.dimension);
        for (direction, coordinates) in directions.chunks_mut(scaled.width).zip(axes) {
            scaled.expand(coordinates, &mut axis);
            if points_backwards(&axis) {
                negate(direction);
            }
        }
        directions
    }

    fn write(&self, fit: &M::Fit, moments: &Moments, out: &mut [f64]) -> Result<()> {
        let Projection { method, alignment, reference, .. } = &self.settings;
        method.write(fit, moments, out);
        reference
            .iter()
            .try_for_each(|reference| alignment.apply(out, reference, self.scaled.width))
    }

    /// Centres, scales and fits these rows afresh, so that the other rows cost them no precision.
    fn refit(
        &self,
        counts: Vec<f64>,
        then: impl FnOnce(&M::Fit, &Moments) -> Result<()>,
    ) -> Result<()> {
        let method = self.settings.method;
        if counts.iter().filter(|&&count| count > 0.0).count() <= method.components() {
            return refuse(Status::TooFewRows, "too few rows: no more than `n_components` remain");
        }
        let scaled = ScaledData::new(&self.x, &self.y, self.settings.standardizes, Some(&counts))?;
        let moments = Moments::of_counts(&scaled, counts);
        then(&method.fit(&moments)?, &moments)
    }

    fn counts_without(&self, rows: &[usize]) -> Vec<f64> {
        let mut counts = vec![1.0; self.scaled.rows];
        rows.iter().for_each(|&row| counts[row] = 0.0);
        counts
    }
}

impl<M: Method> Fitted for Model<'_, M> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let Some(counts) = rows.unweighted()? else {
            return self.write(&self.full, &self.all_rows(), out);
        };
        let counts = counts.iter().map(|&count| count.into()).collect();
        self.refit(counts, |fit, moments| self.write(fit, moments, out))
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let (method, scaled, pv_scale) =
            (self.settings.method, &self.scaled, design.pseudo_value_scale());
        let products = (scaled.dimension <= scaled.rows)
            .then(|| cross_products(scaled.x(), &vec![1.0; scaled.rows]))
            .transpose()?;
        let (units, models) = (design.unit_count(), method.components() + 1);
        memory::require([units, models], "the prediction errors");
        // Kept by unit, and summed in order afterwards.
        let errors: Vec<AtomicU64> = (0..units * models).map(|_| AtomicU64::new(0)).collect();
        let predicts = !matches!(design.units, Units::Blocks { .. });
        let cost =
            method.cost(scaled.dimension) + (scaled.rows / units + 1) * scaled.width * models;
        design.for_each_unit(out, cost, 1, |rows: &mut Vec<usize>, unit, values| {
            rows.clear();
            design.for_each_row(unit, |row| rows.push(row));
            let mut finish = |fit: &M::Fit, moments: &Moments| {
                let mut press = vec![0.0; models];
                if predicts {
                    method.add_errors(fit, moments, rows, &mut press);
                }
                for (slot, error) in errors[unit * models..].iter().zip(press) {
                    slot.store(error.to_bits(), Ordering::Relaxed);
                }
                self.write(fit, moments, values)
            };
            let moments = match &products {
                Some(products) => Moments::without(scaled, &self.all, products, rows),
                None => Moments::of_counts(scaled, self.counts_without(rows)),
            };
            if moments.is_cancelled(&self.all) || moments.count <= method.components() as f64 {
                self.refit(self.counts_without(rows), finish)?;
            } else {
                let fast =
                    (rows.len() == 1).then(|| method.fit_without(&self.full, &moments, rows[0]));
                finish(&fast.flatten().map_or_else(|| method.fit(&moments), Ok)?, &moments)?;
            }
            as_deletions(values, estimate, pv_scale);
            Ok(())
        })?;
        if predicts {
            let total = |model| {
                let of_units = errors[model..].iter().step_by(models);
                of_units.map(|slot: &AtomicU64| f64::from_bits(slot.load(Ordering::Relaxed))).sum()
            };
            self.press.get_or_init(|| (0..models).map(total).collect());
        }
        let sizes = method.sizes(&self.all_rows(), estimate);
        clear_rounding(out, units, |entry| 32.0 * f64::EPSILON * pv_scale * sizes[entry]);
        Ok(Tolerance::refitted(design))
    }

    fn shortcut<'a>(&'a self, scheme: &'a Scheme) -> Option<Shortcut<'a>> {
        Some(Box::new(move |stream, out| {
            let mut counts = vec![0.0; self.scaled.rows];
            scheme.draw_rows(stream, |_, _, row| counts[row] += 1.0);
            let moments = Moments::of_counts(&self.scaled, counts);
            let fit = || self.settings.method.fit(&moments);
            !moments.is_cancelled(&self.all)
                && fit().and_then(|fit| self.write(&fit, &moments, out)).is_ok()
        }))
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        Some(Box::new(self.settings.clone()))
    }

    fn info(&self, _design: &Design) -> FitInfo {
        let extras = self.press.get().map(|press| ("press", press.clone())).into_iter().collect();
        FitInfo { extras, ..FitInfo::default() }
    }

    fn degeneracy(&self, _design: &Design, _estimate: f64) -> (Status, &'static str) {
        (
            Status::NoVariation,
            "as for a constant column, an exact fit or a direction that cannot turn",
        )
    }
}

pub fn refuse_exhausted<T>(found: usize) -> Result<T> {
    let message = format!(
        "the rank is exhausted: to working precision the data hold only {found} of the `n_components`"
    );
    refuse(Status::RankExhausted, message)
}
