//! A design as Python sees it. Python callables get their rows from here.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadwriteArray2};
use pyo3::prelude::*;

use super::arrays::{Input1, Output1};
use super::guard::guarded;
use super::report::{Omitted, omitted};
use super::run;
use crate::kernels::design::{Design, Strata, Units, labels};
use crate::kernels::engine::omission::{Omission, SampleSizes};
use crate::kernels::engine::replicates::Resamples;
use crate::kernels::numeric::Vec;
use crate::kernels::sampling::{Scheme, Stream};

/// Each label's number in order of first appearance, and where each number first appears.
#[pyfunction]
pub fn number_labels<'py>(
    labels: Input1<'py, i64>,
) -> PyResult<(Output1<'py, u32>, Output1<'py, u32>)> {
    guarded(|| {
        let (py, labels) = (labels.py(), labels.as_slice()?);
        let (numbers, firsts) = py.detach(|| labels::number(labels));
        Ok((numbers.into_pyarray(py), firsts.into_pyarray(py)))
    })
}

/// From the fields of `jelrs._design.strata.Strata`.
impl<'py> FromPyObject<'_, 'py> for Strata {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (sizes, of_unit, reweighted, block_share): (_, Option<Input1<u32>>, _, _) =
            object.extract()?;
        let of_unit = of_unit.as_ref().map(|codes| codes.as_slice()).transpose()?;
        let of_unit = guarded(|| Ok(of_unit.map(|codes| codes.iter().copied().collect())))?;
        Ok(Self { sizes, of_unit, reweighted, block_share })
    }
}

#[pyclass(frozen, name = "Design", module = "jelrs._core")]
pub struct NativeDesign(pub Arc<Design>);

#[pymethods]
impl NativeDesign {
    #[new]
    fn new(
        sizes: Vec<usize>,
        strata: Strata,
        weights: Option<Input1<f64>>,
        clusters: Option<(Input1<u32>, bool)>,
        blocks: Option<(usize, usize, bool)>,
        weighs_by_size: bool,
    ) -> PyResult<Self> {
        guarded(|| {
            let units = match (clusters, blocks) {
                (Some((of_row, positional)), _) => Units::clusters(
                    of_row.as_slice()?.into(),
                    strata.sizes.iter().sum(),
                    positional,
                ),
                (_, Some((length, step, stationary))) => Units::Blocks { length, step, stationary },
                _ => Units::Rows,
            };
            let weights = weights.map(|weights| weights.as_slice().map(Vec::from)).transpose()?;
            Ok(Self(
                Design { sizes, weights, units, strata, is_missing: Vec::new(), weighs_by_size }
                    .into(),
            ))
        })
    }

    #[getter]
    fn sizes(&self) -> &[usize] {
        &self.0.sizes
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Option<Output1<'py, f64>>> {
        guarded(|| Ok(self.0.weights.as_ref().map(|weights| weights.clone().into_pyarray(py))))
    }

    #[getter]
    fn cluster_of_row<'py>(&self, py: Python<'py>) -> PyResult<Option<Output1<'py, u32>>> {
        guarded(|| {
            let Units::Clusters { of_row, .. } = &self.0.units else { return Ok(None) };
            Ok(Some(Vec::from(&of_row[..]).into_pyarray(py)))
        })
    }

    #[getter]
    fn stratum_of_unit<'py>(&self, py: Python<'py>) -> PyResult<Output1<'py, u32>> {
        let strata = (0..self.0.unit_count()).map(|unit| self.0.strata.of(unit) as u32);
        guarded(|| Ok(Vec::from_iter(strata).into_pyarray(py)))
    }

    #[getter]
    fn n_units(&self) -> usize {
        self.0.unit_count()
    }

    /// Whether a resample is no more than a list of rows, as many as the data have.
    #[getter]
    fn draws_plain_rows(&self) -> bool {
        !matches!(self.0.units, Units::Clusters { .. }) && self.0.strata.of_unit.is_none()
    }

    /// Whether a deletion removes one row and leaves the other rows' weights alone.
    #[getter]
    fn deletes_single_rows(&self) -> bool {
        self.0.deletes_single_rows()
    }

    /// For each unit, whether any of its rows has a positive weight.
    fn positive_weight_units<'py>(&self, py: Python<'py>) -> PyResult<Output1<'py, bool>> {
        guarded(|| Ok(self.0.positive_weight_units().into_pyarray(py)))
    }

    /// Each cluster's weight in each sample, sample after sample.
    fn cluster_weights<'py>(&self, py: Python<'py>) -> PyResult<Option<Output1<'py, f64>>> {
        guarded(|| Ok(self.0.cluster_weights().map(|weights| weights.into_pyarray(py))))
    }

    /// The design without the incomplete rows, the rows that supply its values, the numbers that
    /// its units have here, and its sample sizes.
    fn omitting<'py>(
        &self,
        complete: Input1<'py, bool>,
    ) -> PyResult<(Self, Output1<'py, u32>, Output1<'py, u32>, Omitted)> {
        guarded(|| {
            let Omission { design, rows, former_units } =
                Omission::new(&self.0, complete.as_slice()?)?;
            let sizes = omitted(0, SampleSizes::new(&self.0, &design, former_units.as_deref()));
            let units = former_units.unwrap_or_else(|| (0..design.unit_count() as u32).collect());
            let [rows, units] = [rows, units].map(|indices| indices.into_pyarray(complete.py()));
            Ok((Self(design.into()), rows, units, sizes))
        })
    }

    /// For each row, whether it remains once these units are deleted.
    fn rows_without<'py>(
        &self,
        py: Python<'py>,
        units: Vec<usize>,
    ) -> PyResult<Output1<'py, bool>> {
        guarded(|| Ok(self.0.rows_without(&units).into_pyarray(py)))
    }

    /// All rows' weights once these units are deleted.
    fn weights_without<'py>(
        &self,
        py: Python<'py>,
        units: Vec<usize>,
    ) -> PyResult<Output1<'py, f64>> {
        guarded(|| Ok(self.0.weights_without(&units).into_pyarray(py)))
    }

    /// The rows of one replicate, sample after sample, and their design.
    fn resample<'py>(
        &self,
        py: Python<'py>,
        seed: u64,
        replicate: usize,
    ) -> PyResult<(Output1<'py, isize>, Self)> {
        guarded(|| {
            let resample = Scheme::new(&self.0).resample(Stream::new(seed, replicate));
            let rows = Vec::from_iter(resample.rows.iter().map(|&row| row as isize));
            Ok((rows.into_pyarray(py), Self(resample.design.into())))
        })
    }

    /// Fills each row of `out` with the rows of one resample, if the design `draws_plain_rows`.
    fn draw_rows(
        &self,
        seed: u64,
        first: usize,
        mut out: PyReadwriteArray2<isize>,
        workers: Option<usize>,
    ) -> PyResult<()> {
        guarded(|| {
            let (py, out) = (out.py(), out.as_array_mut());
            run(py, workers, || {
                let (scheme, cost) = (Scheme::new(&self.0), out.ncols() / 2);
                Resamples { seed, first }.draw(out, cost, |stream, out| {
                    let mut slots = out.iter_mut();
                    scheme.draw_rows(stream, |_, _, row| {
                        *slots.next().expect("the resamples are of one length") = row as isize;
                    });
                });
                Ok(())
            })
        })
    }
}
