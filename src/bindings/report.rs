//! What a kernel says beside the array that it fills. Python gets a dict, which can be pickled.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, Axis, aview1};
use numpy::IntoPyArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::kernels::engine::omission::SampleSizes;
use crate::kernels::engine::pseudo_values::Element;
use crate::kernels::engine::variation::ConstantSample;
use crate::kernels::error::Refusal;
use crate::kernels::numeric::{Vec, memory};
use crate::kernels::statistic::FitInfo;

/// A refused element: its index, status, message, and the unit whose deletion caused it.
pub type Failure = (usize, &'static str, String, Option<usize>);

/// A column's index, and the fields of its `SampleSizes` with a byte for each flag.
pub type Omitted = (usize, Vec<usize>, Vec<u8>, Vec<u8>);

pub fn failure(element: usize, refusal: &Refusal) -> Failure {
    (element, refusal.status.into(), refusal.message.clone(), refusal.unit)
}

pub fn omitted(column: usize, sizes: SampleSizes) -> Omitted {
    let bytes = |flags: Vec<bool>| flags.into_iter().map(u8::from).collect();
    (column, sizes.rows, bytes(sizes.present), bytes(sizes.positive_weight))
}

/// `Report` in `_core.pyi` describes the fields.
#[derive(Default)]
pub struct Report {
    columns: usize,
    components: usize,
    pub failures: Vec<Failure>,
    degenerate: Vec<Failure>,
    exact: Vec<(usize, usize, f64)>,
    omitted: Vec<Omitted>,
    extras: BTreeMap<&'static str, Array2<f64>>,
}

impl Report {
    pub fn new(columns: usize, components: usize) -> Self {
        Self { columns, components, ..Self::default() }
    }

    pub fn refuse_column(&mut self, column: usize, refusal: &Refusal) {
        let elements = column * self.components..(column + 1) * self.components;
        self.failures.extend(elements.map(|element| failure(element, refusal)));
    }

    pub fn add_fit(&mut self, column: usize, info: FitInfo, sizes: Option<SampleSizes>) {
        self.omitted.extend(sizes.map(|sizes| omitted(column, sizes)));
        for (component, refusal) in &info.refusals {
            self.failures.push(failure(column * self.components + component, refusal));
        }
        info.extras.into_iter().for_each(|(name, values)| self.add_extra(column, name, values));
    }

    pub fn add_constant_sample(&mut self, column: usize, found: ConstantSample) {
        let values = vec![found.sample as f64, found.is_binary.into()];
        self.add_extra(column, "constant_sample", values);
    }

    fn add_extra(&mut self, column: usize, name: &'static str, values: Vec<f64>) {
        let shape = (self.columns, values.len());
        if self.columns == 1 {
            // An extra may be as long as the data, so it is not copied.
            self.extras
                .extend(Array2::from_shape_vec(shape, values.into_std()).map(|row| (name, row)));
        } else {
            let all = self.extras.entry(name);
            let all = all.or_insert_with(|| memory::table(f64::NAN, shape));
            all.row_mut(column).assign(&aview1(&values));
        }
    }

    /// The dict, with each column's estimate.
    pub fn with_estimates<'a, 'py>(
        self,
        py: Python<'py>,
        columns: impl Iterator<Item = Option<&'a Vec<f64>>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let missing = vec![f64::NAN; self.components];
        let estimates = columns.flat_map(|estimate| estimate.unwrap_or(&missing)).copied();
        self.with_numbers(py, estimates.collect())
    }

    /// The dict, with each element's estimate.
    pub fn with_numbers(self, py: Python<'_>, estimates: Vec<f64>) -> PyResult<Bound<'_, PyDict>> {
        self.into_dict(py, Array1::from(estimates.into_std()).insert_axis(Axis(0)))
    }

    /// The dict, with what goes with each element's row of pseudo-values.
    pub fn with_elements(
        mut self,
        py: Python<'_>,
        elements: impl Iterator<Item = (usize, Element)>,
    ) -> PyResult<Bound<'_, PyDict>> {
        let mut numbers = memory::table(f64::NAN, (3, self.columns * self.components));
        for (index, element) in elements {
            let Element { estimate, origin, tolerance, degenerate, exact, curvature } = element;
            if let Some(curvature) = curvature {
                self.add_extra(index, "curvature", vec![curvature]);
            }
            for (row, number) in [estimate, origin, tolerance].into_iter().enumerate() {
                numbers[(row, index)] = number;
            }
            self.degenerate.extend(degenerate.map(|refusal| failure(index, &refusal)));
            self.exact.extend(exact.into_iter().map(|(unit, value)| (index, unit, value)));
        }
        self.into_dict(py, numbers)
    }

    fn into_dict(self, py: Python<'_>, numbers: Array2<f64>) -> PyResult<Bound<'_, PyDict>> {
        let (report, extras) = (PyDict::new(py), PyDict::new(py));
        for (name, values) in self.extras {
            extras.set_item(name, values.into_pyarray(py))?;
        }
        report.set_item(intern!(py, "numbers"), numbers.into_pyarray(py))?;
        report.set_item(intern!(py, "failures"), self.failures)?;
        report.set_item(intern!(py, "degenerate"), self.degenerate)?;
        report.set_item(intern!(py, "exact"), self.exact)?;
        report.set_item(intern!(py, "omitted"), self.omitted)?;
        report.set_item(intern!(py, "extras"), extras)?;
        Ok(report)
    }
}
