//! The user's function on its data, and its rows summed by unit.

use std::sync::Arc;

use crate::kernels::design::Units;
use crate::kernels::numeric::linalg::{self, Matrix};
use crate::kernels::statistic::prelude::*;

/// The rows of a function at a parameter value, or `None` outside the parameter space.
pub type RowsAt<'a> = &'a (dyn Fn(&[f64]) -> Result<Option<Matrix>> + Sync);

pub struct Function<'a> {
    user: Arc<dyn UserFunction>,
    data: Data<'a>,
    pub rows: usize,
    pub width: usize,
}

impl<'a> Function<'a> {
    /// Refuses a function that is not finite at `start`. `name` is what the user knows it as.
    pub fn new(
        user: Arc<dyn UserFunction>,
        data: Data<'a>,
        start: &[f64],
        name: &str,
    ) -> Result<Self> {
        let mut function = Self { user, rows: data[0].rows, data, width: 0 };
        let values = function.call(start)?;
        function.width = values.ncols();
        match values.iter().position(|value| !value.is_finite()) {
            None => Ok(function),
            Some(place) => {
                let (value, row) = (values[place], place % function.rows);
                let message =
                    format!("`{name}` is not finite at `start`: it gives {value} in row {row}");
                refuse(Status::Undefined, message)
            }
        }
    }

    fn call(&self, theta: &[f64]) -> Result<Matrix> {
        let data = self.data.iter().map(|array| as_view(&array.values, array.rows));
        self.user.call(&Vec::from_iter([as_view(theta, theta.len())].into_iter().chain(data)))
    }

    pub fn at(&self, theta: &[f64]) -> Result<Option<Matrix>> {
        if !theta.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let values = self.call(theta)?;
        if values.ncols() != self.width {
            let (first, now) = (self.width, values.ncols());
            let message =
                format!("the function returned {first} columns at `start`, and then {now}");
            return refuse(Status::Undefined, message);
        }
        Ok(Extent::of(values.as_slice()).sum.is_finite().then_some(values))
    }
}

/// The sum of each unit's rows.
pub fn by_unit(design: &Design, rows: Matrix) -> Result<Matrix> {
    if matches!(design.units, Units::Rows) {
        return Ok(rows);
    }
    let mut sums = linalg::zeros(design.unit_count(), rows.ncols());
    let take_out = |row: usize, copies: f64, _: f64, totals: &mut [f64]| {
        totals.iter_mut().zip(&rows.row(row)).for_each(|(total, value)| *total -= copies * value);
    };
    design.for_each_change(rows.ncols(), take_out, sums.as_mut_slice(), |_, change, sums| {
        sums.copy_from_slice(change);
        Ok(())
    })?;
    Ok(sums)
}
