//! Fits that outlive one call, for results that cannot keep their pseudo-values. A long grid has too
//! many, and the rows of an equation depend on the parameter.

use ndarray::{ArrayViewMut1, Axis};

use super::fit::Fit;
use super::pseudo_values::{self, Element};
use crate::kernels::likelihood::equation::Likelihood;
use crate::kernels::likelihood::rule::{self, Inference, Rule};
use crate::kernels::likelihood::scalar::ScalarEl;
use crate::kernels::numeric::summary::{Points, Summary};
use crate::kernels::statistic::prelude::*;

pub struct Prepared {
    /// `None` for a refused column.
    pub columns: Vec<Option<Fit<'static>>>,
    pub components: usize,
}

/// One element of a prepared fit.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub fit: &'a Fit<'static>,
    pub component: usize,
}

impl Prepared {
    /// `None` for a refused element.
    pub fn point(&self, element: usize) -> Option<Point<'_>> {
        let (fit, component) =
            (self.columns[element / self.components].as_ref()?, element % self.components);
        fit.estimate[component].is_finite().then_some(Point { fit, component })
    }
}

impl<'a> Point<'a> {
    pub fn likelihood(self) -> Result<Box<dyn Likelihood + 'a>> {
        self.fit.fitted.likelihood(&self.fit.design)
    }

    /// The equation's interval.
    pub fn interval(self, critical: f64, rule: Rule) -> Result<[f64; 2]> {
        let likelihood = self.likelihood()?;
        let critical =
            self.side_factors(&*likelihood, rule)?.map(|factor| critical * factor * factor);
        likelihood.interval(self.component, critical, rule == Rule::Adjusted)
    }

    /// The equation's signed ratio, as it is referred to the null distribution.
    pub fn signed_ratio(self, value: f64, rule: Rule) -> Result<f64> {
        let likelihood = self.likelihood()?;
        let ratio = likelihood.signed_ratio(self.component, value, rule == Rule::Adjusted)?;
        Ok(rule::over_side_factor(ratio, self.side_factors(&*likelihood, rule)?))
    }

    /// An equation has its own centre and curvature, so these are all that a rule can correct.
    fn side_factors(self, likelihood: &dyn Likelihood, rule: Rule) -> Result<[f64; 2]> {
        if rule != Rule::Corrected {
            return Ok([1.0; 2]);
        }
        let mut influence = vec![0.0; self.fit.design.unit_count()];
        likelihood.influence(self.component, &mut influence)?;
        Ok(Summary::of(influence.as_slice().into()).as_ref().map_or([1.0; 2], rule::side_factors))
    }

    /// Fills this point's row.
    pub fn pseudo_values(self, out: ArrayViewMut1<f64>) -> Result<Element> {
        let estimate = [self.estimate()];
        Ok(pseudo_values::of_fit(self.fit, self.fitted()?, &estimate, out.insert_axis(Axis(0)))?
            .remove(0))
    }

    /// What goes with this point's row, without writing the row out if it can be avoided.
    pub fn describe(self) -> Result<Element> {
        let (fitted, design, estimate) = (self.fitted()?, &self.fit.design, self.estimate());
        let Some((windows, tolerance)) = fitted.windows(design, estimate) else {
            return Ok(self.row()?.1);
        };
        let tolerance = tolerance.at(estimate);
        let is_degenerate = |window: &Window| {
            let points = Points { values: &window.values, repeated: &window.outside() };
            Summary::extent(points).0.width() <= tolerance
        };
        let degenerate = windows
            .iter()
            .all(is_degenerate)
            .then(|| pseudo_values::degeneracy(fitted, design, estimate));
        Ok(Element { degenerate, ..Element::new(estimate, estimate, tolerance) })
    }

    /// Calls `work` on this point's pseudo-values, which have no curvature.
    pub fn on_pseudo_values<T>(
        self,
        rule: Rule,
        work: impl FnOnce(Inference) -> T,
    ) -> Result<Option<T>> {
        let work = |el: &ScalarEl| work(Inference::new(el, rule, 0.0));
        let Some((windows, _)) = self.fitted()?.windows(&self.fit.design, self.estimate()) else {
            return Ok(ScalarEl::of_present(&self.row()?.0, work));
        };
        let repeated: Vec<_> = windows.iter().flat_map(Window::outside).collect();
        let values =
            windows.into_iter().map(|window| window.values).reduce(|a, b| Vec::joined(&[a, b]));
        Ok(ScalarEl::new(Points { values: &values.unwrap_or_default(), repeated: &repeated })
            .map(|el| work(&el)))
    }

    fn estimate(self) -> f64 {
        self.fit.estimate[self.component]
    }

    fn fitted(self) -> Result<&'a dyn Fitted> {
        self.fit
            .fitted
            .point(self.component)
            .map_or_else(|| refuse(Status::Undefined, "this statistic is not a grid"), Ok)
    }

    fn row(self) -> Result<(Vec<f64>, Element)> {
        let mut row = vec![0.0; self.fit.design.unit_count()];
        let element =
            pseudo_values::fill(self.fitted()?, &self.fit.design, &[self.estimate()], &mut row)?
                .remove(0);
        Ok((row, element))
    }
}
