//! Elements on count data, kept between calls for their score intervals and tests.

use std::collections::HashMap;
use std::sync::Arc;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Input1, Input2, Output1, Output2, stack};
use super::callback::Callback;
use super::design::NativeDesign;
use super::guard::guarded;
use super::report::Report;
use super::{registry, run_on, threads};
use crate::kernels::engine::counts::{
    Codes, Combination, Element, Elements, Leaf, Source, Tabulated,
};
use crate::kernels::error::Result;
use crate::kernels::numeric::parallel::{self, Threads};
use crate::kernels::numeric::{Vec, memory};
use crate::kernels::statistic::FitInfo;

#[pyclass(frozen, name = "Counts", module = "jelrs._core")]
pub struct NativeCounts {
    /// `None` for a refused element.
    elements: Vec<Option<Element>>,
    combination: Combination,
    threads: Threads,
}

#[derive(FromPyObject)]
pub enum AnyCodes<'py> {
    Bytes(Input2<'py, u8>),
    Floats(Input2<'py, f64>),
}

/// The fields of a `Source`, and of a `Leaf` with the statistic in place of its formula.
type SourceFields<'py> = (AnyCodes<'py>, Input1<'py, isize>, u32, usize, Option<u32>);
type LeafFields<'py> = (Bound<'py, PyAny>, [usize; 2], Input1<'py, isize>);

/// `combination` is a sign for each leaf, or a function. The report takes each element as a column.
#[pyfunction]
pub fn tabulate<'py>(
    design: &NativeDesign,
    sources: Vec<SourceFields<'py>>,
    leaves: Vec<LeafFields<'py>>,
    combination: Bound<'py, PyAny>,
    numbers: Input1<'py, isize>,
    workers: Option<usize>,
) -> PyResult<(NativeCounts, Bound<'py, PyDict>)> {
    guarded(|| {
        let (py, numbers) = (numbers.py(), numbers.as_slice()?);
        let (combination, threads) = match combination.is_callable() {
            true => {
                (Combination::Function(Arc::new(Callback(combination.unbind()))), Threads::Caller)
            }
            false => (Combination::Signs(combination.extract()?), threads(workers)),
        };
        let mut work = Elements {
            design: &design.0,
            sources: Vec::new(),
            leaves: Vec::new(),
            combination: &combination,
            numbers,
        };
        for &(ref codes, ref columns, levels, sample, scaled_with) in &sources {
            let codes = match codes {
                AnyCodes::Bytes(codes) => Codes::Bytes(codes.as_array()),
                AnyCodes::Floats(codes) => Codes::Floats(codes.as_array()),
            };
            work.sources.push(Source {
                codes,
                columns: columns.as_slice()?,
                levels,
                sample,
                scaled_with,
            });
        }
        for (statistic, sources, components) in &leaves {
            let formula = registry::formula(statistic)?;
            work.leaves.push(Leaf {
                formula,
                sources: *sources,
                components: components.as_slice()?,
            });
        }
        let Tabulated { elements, refusals, omitted } = run_on(py, threads, || work.tabulate())?;
        let mut report = Report::new(elements.len(), 1);
        refusals.iter().for_each(|(element, refusal)| report.refuse_column(*element, refusal));
        for (element, sizes) in omitted {
            report.add_fit(element, FitInfo::default(), Some(sizes));
        }
        let estimate =
            |element: &Option<Element>| element.as_ref().map_or(f64::NAN, |own| own.estimate);
        let report = report.with_numbers(py, elements.iter().map(estimate).collect())?;
        Ok((NativeCounts { elements, combination, threads }, report))
    })
}

impl NativeCounts {
    /// `work` on each element and its input. Equal tables are common in a batch, and are solved once.
    fn map<const K: usize>(
        &self,
        py: Python<'_>,
        items: &[(usize, f64)],
        work: impl Fn(&Element, f64) -> Result<[f64; K]> + Sync + Send,
    ) -> PyResult<Vec<[f64; K]>> {
        let Some(first) = self.elements.iter().flatten().next() else {
            return Ok(vec![[f64::NAN; K]; items.len()]);
        };
        let is_share = first.is_share(&self.combination);
        let cost_each = if is_share { 30 } else { 2000 * first.counts.len() };
        let may_repeat = !is_share && self.threads != Threads::Caller;
        let length = parallel::items_per_task(cost_each).max(items.len() / 8);
        let task = |items: &[(usize, f64)]| {
            let mut known = HashMap::new();
            let each = |&(element, input): &(usize, f64)| {
                let Some(element) = self.elements[element].as_ref().filter(|_| !input.is_nan())
                else {
                    return Ok([f64::NAN; K]);
                };
                if !may_repeat {
                    return work(element, input);
                }
                let key = element.fingerprint(input);
                if let Some(&found) = known.get(&key) {
                    return Ok(found);
                }
                memory::make_place(&mut known);
                work(element, input).inspect(|&found| _ = known.insert(key, found))
            };
            items.iter().map(each).collect::<Result<Vec<_>>>()
        };
        let cost = cost_each * length.min(items.len());
        let parts = || parallel::tracked_map(items.chunks(length), cost, task);
        Ok(Vec::joined(&run_on(py, self.threads, parts)?))
    }
}

#[pymethods]
impl NativeCounts {
    /// A row of lower ends and a row of upper ends, given each element's critical value.
    fn intervals<'py>(&self, critical: Input1<'py, f64>) -> PyResult<Output2<'py>> {
        guarded(|| {
            let items: Vec<_> = critical.as_array().iter().copied().enumerate().collect();
            let interval =
                |element: &Element, critical| element.interval(&self.combination, critical);
            Ok(stack(critical.py(), &self.map(critical.py(), &items, interval)?))
        })
    }

    /// X^2 over the design effect, negative where the data lie below the value.
    fn signed_statistics<'py>(
        &self,
        elements: Input1<'py, isize>,
        values: Input1<f64>,
    ) -> PyResult<Output1<'py, f64>> {
        guarded(|| {
            let (py, elements) =
                (elements.py(), elements.as_slice()?.iter().map(|&own| own as usize));
            let items: Vec<_> = elements.zip(values.as_array().iter().copied()).collect();
            let found = self.map(py, &items, |element, value| {
                Ok([element.signed_statistic(&self.combination, value)?])
            })?;
            Ok(found.into_flattened().into_pyarray(py))
        })
    }
}
