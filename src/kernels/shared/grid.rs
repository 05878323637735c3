//! A statistic at several points, which share their sorted data but are refused one by one.

use std::sync::Arc;

use crate::kernels::error::{Error, contain};
use crate::kernels::statistic::prelude::*;

/// The data that the points share.
pub trait GridData: Send + Sync + 'static {
    type Point: Send + Sync + 'static;
    /// A summary of some rows that all points share. For the full sample it must be almost free.
    type Tally: Sync;
    /// The likely cause of pseudo-values that are all equal.
    const DEGENERACY: &str;

    fn tally(&self, rows: Rows) -> Result<Self::Tally>;

    fn value(&self, point: &Self::Point, tally: &Self::Tally) -> Result<f64>;

    /// The deletions of single, unweighted rows, sample by sample.
    fn windows(&self, point: &Self::Point, pv_scale: f64, estimate: f64)
    -> Result<Vec<Window<'_>>>;

    fn tolerance(design: &Design) -> Tolerance;

    /// `Fitted::deletions` at one point in any other design, if there is a way faster than refits.
    fn deletions(&self, _: &Self::Point, _: &Design, _: f64, _: &mut [f64]) -> Option<Result<()>> {
        None
    }

    /// Adds what else the fit reports. A refused point is `None`.
    fn describe(&self, _points: &[Option<&Self::Point>], _: &Design, _: &mut FitInfo) {}
}

/// The parts of a grid, before any is evaluated.
pub struct GridPlan<D: GridData> {
    pub data: D,
    pub points: Vec<Result<D::Point>>,
    /// The bandwidths of all points, in order, if the statistic smooths.
    pub bandwidths: Vec<f64>,
    pub frozen: Box<dyn Fn() -> Box<dyn Statistic> + Send + Sync>,
}

impl<D: GridData> GridPlan<D> {
    pub fn fit<'a>(self, design: &Design) -> Result<Box<dyn Fitted + 'a>> {
        let (data, mut points, mut refusals) = (Arc::new(self.data), Vec::new(), Vec::new());
        for (component, point) in self.points.into_iter().enumerate() {
            let point = contain(point)?.map_err(|refusal| refusals.push((component, refusal)));
            points.push(point.ok().map(|point| GridPoint { data: data.clone(), point }));
        }
        if refusals.len() == points.len() {
            return Err(Error::Refused(Box::new(refusals.swap_remove(0).1)));
        }
        let extras =
            Vec::from_iter((!self.bandwidths.is_empty()).then_some(("bandwidth", self.bandwidths)));
        let info = FitInfo { refusals, extras };
        let point_cost = 50 + design.row_count() / 16;
        Ok(Box::new(Grid { data, points, info, frozen: self.frozen, point_cost }))
    }
}

struct Grid<D: GridData> {
    data: Arc<D>,
    points: Vec<Option<GridPoint<D>>>,
    info: FitInfo,
    frozen: Box<dyn Fn() -> Box<dyn Statistic> + Send + Sync>,
    point_cost: usize,
}

struct GridPoint<D: GridData> {
    data: Arc<D>,
    point: D::Point,
}

impl<D: GridData> GridPoint<D> {
    fn fast_deletions(
        &self,
        design: &Design,
        estimate: f64,
        out: &mut [f64],
    ) -> Option<Result<()>> {
        if !design.is_plain() {
            return self.data.deletions(&self.point, design, estimate, out);
        }
        let windows = self.data.windows(&self.point, design.pseudo_value_scale(), estimate);
        Some(windows.map(|windows| Window::expand(&windows, out)))
    }
}

impl<D: GridData> Fitted for GridPoint<D> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        out[0] = self.data.value(&self.point, &self.data.tally(rows)?)?;
        Ok(())
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        match self.fast_deletions(design, estimate[0], out) {
            Some(done) => done.map(|()| D::tolerance(design)),
            None => refit_deletions(self, design, estimate, out),
        }
    }

    fn windows(&self, design: &Design, estimate: f64) -> Option<(Vec<Window<'_>>, Tolerance)> {
        let pv_scale = design.is_plain().then(|| design.pseudo_value_scale())?;
        let windows = self.data.windows(&self.point, pv_scale, estimate);
        Some((windows.ok()?, D::tolerance(design)))
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, D::DEGENERACY)
    }
}

impl<D: GridData> Fitted for Grid<D> {
    fn estimate(&self, rows: Rows, out: &mut [f64]) -> Result<()> {
        let tally = self.data.tally(rows)?;
        parallel::try_map(self.points.iter().zip(out), self.point_cost, |(single, out)| {
            let value = |single: &GridPoint<D>| self.data.value(&single.point, &tally);
            *out = single.as_ref().map_or(Ok(f64::NAN), value)?;
            Ok(())
        })
        .map(drop)
    }

    fn deletions(&self, design: &Design, estimate: &[f64], out: &mut [f64]) -> Result<Tolerance> {
        let rows = self.points.iter().zip(estimate).zip(out.chunks_mut(design.unit_count()));
        let cost = 3 * design.row_count();
        let done = parallel::try_map(rows, cost, |((single, &estimate), out)| {
            let Some(single) = single else { return Ok(Some(())) };
            single.fast_deletions(design, estimate, out).transpose()
        })?;
        // Refitting all points together lets them share each deletion's tally.
        if done.contains(&None) {
            refit_deletions(self, design, estimate, out)
        } else {
            Ok(D::tolerance(design))
        }
    }

    fn point(&self, component: usize) -> Option<&dyn Fitted> {
        self.points[component].as_ref().map(|single| single as &dyn Fitted)
    }

    fn frozen(&self) -> Option<Box<dyn Statistic>> {
        Some((self.frozen)())
    }

    fn info(&self, design: &Design) -> FitInfo {
        let points = self.points.iter().map(|single| single.as_ref().map(|single| &single.point));
        let mut info = self.info.clone();
        self.data.describe(&points.collect::<Vec<_>>(), design, &mut info);
        info
    }

    fn degeneracy(&self, _: &Design, _: f64) -> (Status, &'static str) {
        (Status::NoVariation, D::DEGENERACY)
    }
}
