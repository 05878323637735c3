//! What the kernels have to say beside their numbers.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use crate::kernels::engine::fit::Census;
use crate::kernels::engine::pseudo_values::Element;
use crate::kernels::error::Refusal;
use crate::kernels::statistic::FitInfo;

/// A refused element: its index, status, message, and the unit whose deletion caused it.
pub type Fault = (usize, &'static str, String, Option<usize>);

/// A column that lost rows: its index, the rows of each sample, the units that remain, and those of
/// them with weight. The last two have a byte for each unit.
type Loss = (usize, Vec<usize>, Vec<u8>, Vec<u8>);

pub fn fault(element: usize, refusal: &Refusal) -> Fault {
    (element, refusal.status.into(), refusal.message.clone(), refusal.unit)
}

#[derive(Default)]
#[pyclass(frozen, module = "jelrs._core")]
pub struct Report {
    /// Elements that have no numbers.
    #[pyo3(get)]
    pub refused: Vec<Fault>,
    /// Elements whose pseudo-values are all equal.
    #[pyo3(get)]
    flat: Vec<Fault>,
    /// (element, unit, T(-unit)) where the pseudo-value does not determine it.
    #[pyo3(get)]
    exact: Vec<(usize, usize, f64)>,
    #[pyo3(get)]
    losses: Vec<Loss>,
    #[pyo3(get)]
    notes: Vec<String>,
    /// Column after column, with NaN for a refused one.
    extras: Vec<(&'static str, Vec<f64>)>,
}

#[pymethods]
impl Report {
    #[getter]
    fn extras<'py>(
        &self,
        py: Python<'py>,
    ) -> Vec<(&'static str, Bound<'py, numpy::PyArray1<f64>>)> {
        self.extras
            .iter()
            .map(|(name, values)| (*name, numpy::PyArray1::from_slice(py, values)))
            .collect()
    }
}

impl Report {
    pub fn add_column(
        &mut self,
        column: usize,
        columns: usize,
        components: usize,
        remarks: FitInfo,
        census: Option<Census>,
    ) {
        let bytes = |flags: Vec<bool>| flags.into_iter().map(u8::from).collect();
        self.losses.extend(census.map(|c| (column, c.sizes, bytes(c.present), bytes(c.live))));
        let refusals = remarks.refusals.iter();
        self.refused.extend(
            refusals.map(|(component, refusal)| fault(column * components + component, refusal)),
        );
        for (name, values) in remarks.extras {
            match self.extras.iter_mut().find(|(known, _)| *known == name) {
                Some((_, all)) => {
                    all[column * values.len()..][..values.len()].copy_from_slice(&values)
                }
                None if columns == 1 => self.extras.push((name, values)),
                None => {
                    let mut all = vec![f64::NAN; columns * values.len()];
                    all[column * values.len()..][..values.len()].copy_from_slice(&values);
                    self.extras.push((name, all));
                }
            }
        }
        // The columns of a batch may each have their own wording, and one warning cannot hold all.
        for note in remarks.notes {
            if self.notes.len() < 3 && !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// Returns the elements' estimates, origins and noise as three rows, NaN where there is none.
    pub fn add_elements<'py>(
        &mut self,
        py: Python<'py>,
        count: usize,
        elements: impl Iterator<Item = (usize, Element)>,
    ) -> Bound<'py, PyArray2<f64>> {
        let mut numbers = Array2::from_elem((3, count), f64::NAN);
        for (index, element) in elements {
            for (row, number) in
                [element.estimate, element.origin, element.noise].into_iter().enumerate()
            {
                numbers[(row, index)] = number;
            }
            self.flat.extend(element.flat.map(|refusal| fault(index, &refusal)));
            self.exact.extend(element.exact.into_iter().map(|(unit, value)| (index, unit, value)));
        }
        numbers.into_pyarray(py)
    }
}
