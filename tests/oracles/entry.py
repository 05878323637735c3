"""What the catalogue records of one statistic."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from jelrs import stats


@dataclass(frozen=True)
class Entry:
    """A statistic, its literal definition, and what the manual says that it can do.

    No default skips a check. An entry without `weighted`, for one, must refuse weights.
    """

    statistic: stats.Statistic
    # The estimate, as a function of the arrays.
    literal: Callable
    # Makes the arrays, from a generator, a number of rows and whether there are ties.
    sampler: Callable
    _: KW_ONLY
    # The power of the data's unit that the value is in. None if no one unit suits all the arrays
    # and parameters, and the family's own tests then change each of them.
    power: int | None
    independent: bool = False
    # `literal` with a last argument of weights: one array, or one for each sample.
    weighted: Callable | None = None
    # Given the whole data, these return the statistic of the rows that a deletion leaves and of
    # the rows that a resample draws. They serve where something of the whole data is held fixed.
    # `deleted` defaults to `resampled`, and that to `literal`.
    deleted: Callable | None = None
    resampled: Callable | None = None
    # For a ratio whose interval bends for its denominator: the value and that denominator, from the
    # arrays and one array of all rows' weights.
    with_denominator: Callable | None = None
    # Given the data, the labels of rows that the statistic itself treats as separate samples.
    own_strata: Callable | None = None
    # It reads neighbouring rows, so it always has blocks and refuses clusters, strata and gaps.
    serial: bool = False
    # Whether `jel` gives it the score interval.
    is_count_data: bool = False
    # Words of the refusal, if `bootstrap` refuses it.
    bootstrap_refusal: str | None = None
    # Whether a further axis is a batch. If not, the statistic takes a matrix or one series.
    batches: bool = True
    # The fewest rows on which every design has an answer, and enough to need several threads.
    min_rows: int = 0
    many_rows: int = 40_000
    # Looser only where the literal definition is itself solved or differentiated numerically.
    rtol: float = 1e-12
    tolerance: float = 1e-9

    def data(self, seed, n=24, ties=False):
        return tuple(self.sampler(np.random.default_rng(seed), max(n, self.min_rows), ties))

    def rows(self, data):
        """The row numbers of each sample."""
        return tuple(np.arange(len(array)) for array in (data if self.independent else data[:1]))

    def take(self, data, rows):
        """The arrays cut to these rows of each sample."""
        rows = rows if self.independent else list(rows) * len(data)
        return tuple(array[own] for array, own in zip(data, rows, strict=True))

    def per_row(self, data, make):
        """A keyword such as `groups`, as the verbs take it, from a function of a sample's size."""
        made = tuple(make(len(rows)) for rows in self.rows(data))
        return made if self.independent else made[0]

    def on_resample(self, data):
        """The literal statistic as a function of the row numbers drawn from each sample."""
        return self._of_rows(self.resampled, data)

    def on_deletion(self, data):
        """The literal statistic as a function of the row numbers left in each sample."""
        return self._of_rows(self.deleted or self.resampled, data)

    def on_weighted(self, data, weights):
        """The literal weighted statistic as a function of the row numbers left in each sample."""

        def function(*rows):
            kept = self.take(weights, rows) if self.independent else weights[rows]
            return self.weighted(*self.take(data, rows), kept)

        return function

    def _of_rows(self, prepare, data):
        if prepare is None:
            return lambda *rows: self.literal(*self.take(data, rows))
        return prepare(*data)


def of_rows(prepare):
    """For `deleted` or `resampled` of one sample, when `prepare` returns a function of arrays."""

    def prepared(*data):
        function = prepare(*data)
        return lambda rows: function(*(array[rows] for array in data))

    return prepared
