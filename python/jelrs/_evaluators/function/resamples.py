"""The loop over resamples of the user's function, and the ways to draw them."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jelrs import _core
from jelrs._input.arrays import as_float_array
from jelrs._input.failures import MOST_FAILED, UNDEFINED
from jelrs._utils import progress
from jelrs._utils.types import Floats, Indices

from .probes import Probes
from .refits import Refits

# The arguments of one call for each of some resamples, made as they are needed. Beside them, a
# vectorized function's arrays for all those resamples at once, if it can take them.
Drawn: TypeAlias = tuple[Iterable[Sequence[Any]], Sequence[Any] | None]


class Resamples(NamedTuple):
    """The resamples that one seed draws from the `rows` of a design."""

    refits: Refits
    rows: Indices
    design: _core.Design
    seed: int
    workers: int | None
    # Ends the message on too many failures.
    hint: str

    def replicates(
        self, residual_order: int | None, total: int, numbers: range, out: Floats
    ) -> None:
        """Fills a column of `out` for each of these replicates. The whole call has `total`."""
        draw: Callable[[range], Drawn] = self._draw_units
        if residual_order is not None:
            series = as_float_array(self.refits.containers[0].rows_last(), "data")
            if series.ndim != 1:
                raise ValueError("`ARResiduals` resamples one series, so the data must be 1-D")
            draw = functools.partial(self._draw_residuals, series, residual_order)
        elif self.design.draws_plain_rows and not self.refits.weighted:
            draw = self._draw_rows
        self._fill(draw, self.refits.function.one, numbers, out.T, MOST_FAILED * total)

    def standard_errors(self, numbers: range, out: Floats) -> None:
        """Fills a column of `out` with the jackknife standard errors within each resample."""
        self._fill(
            lambda chunk: (map(self._resample, chunk), None),
            self.refits.standard_errors,
            numbers,
            out.T,
            np.inf,
        )

    def in_row_order(self, number: int) -> Floats:
        """One replicate again, with its units in the order of the data."""
        rows, design = self._resample(number)
        probes = Probes(self.refits, rows, design)
        first_rows = np.full(design.n_units, rows.max())
        np.minimum.at(first_rows, probes.unit_of_row, rows)
        return probes.in_order(first_rows)

    def _fill(
        self,
        draw: Callable[[range], Drawn],
        evaluate: Callable[..., Any],
        numbers: range,
        out: Floats,
        most_errors: float,
    ) -> None:
        """Fills a row of `out` for each resample, with NaN where the function is undefined."""
        first_error, error_count = None, 0
        for chunk in self.refits.chunks(len(numbers)):
            calls, stacked = draw(numbers[chunk.start : chunk.stop])
            if stacked is not None:
                # If the chunk fails, single calls find out which of its resamples do.
                with contextlib.suppress(*UNDEFINED):
                    out[chunk.start : chunk.stop] = self.refits.function.many(stacked, len(chunk))
                    continue
            for place, arguments in zip(chunk, calls, strict=True):
                progress.report(place / len(numbers))
                try:
                    out[place] = evaluate(*arguments)
                except UNDEFINED as error:
                    out[place] = np.nan
                    first_error, error_count = first_error or error, error_count + 1
                    if error_count > most_errors:
                        raise ValueError(
                            f"over {MOST_FAILED:.0%} of the replicates failed. The first raised "
                            f"{first_error!r}{self.hint}"
                        ) from first_error

    def _resample(self, number: int) -> tuple[Indices, _core.Design]:
        places, design = self.design.resample(self.seed, number)
        return self.rows[places], design

    def _draw_units(self, numbers: range) -> Drawn:
        calls = (
            self.refits.arguments(rows, design.weights, True, design.cluster_of_row)
            for rows, design in map(self._resample, numbers)
        )
        return calls, None

    def _draw_rows(self, numbers: range) -> Drawn:
        refits, drawn = self.refits, np.empty((len(numbers), len(self.rows)), np.intp)
        self.design.draw_rows(self.seed, numbers.start, drawn, self.workers)
        if len(self.rows) < refits.firsts[-1] + refits.containers[-1].size:
            # Some rows were omitted, so the design numbers the others differently.
            drawn = self.rows[drawn]
        calls = (refits.arguments(rows, None, True) for rows in drawn)
        return calls, refits.stacked(self.rows, drawn) if self._is_stacked(numbers) else None

    def _draw_residuals(self, series: Floats, order: int, numbers: range) -> Drawn:
        (container,) = self.refits.containers
        drawn = np.empty((len(numbers), len(series)))
        _core.simulate_autoregression(series, order, self.seed, numbers.start, drawn, self.workers)
        calls = (([container.like(values)], None) for values in drawn)
        return calls, [drawn.copy()] if self._is_stacked(numbers) else None

    def _is_stacked(self, numbers: range) -> bool:
        return self.refits.stacks and len(numbers) > 1
