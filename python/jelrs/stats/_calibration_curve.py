"""How often the positive class occurs at each predicted probability."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from jelrs._design.design import Design
from jelrs._input.arrays import as_float_array
from jelrs._input.classes import listed, positive_label
from jelrs._input.labels import Axes
from jelrs._utils import validation
from jelrs._utils.arrays import as_table
from jelrs._utils.types import Floats

from ._base import Arguments, Arrays, Statistic, Tags
from ._confusion import ARGUMENTS, bin_codes, read_labels, read_scores
from ._counts import OfLabels, kernel
from ._parameters import optional_label

_MOST_BINS = 10_000


@dataclass(frozen=True)
class CalibrationCurve(OfLabels):
    """The share of positives in each bin of the predicted probability.

    The data are `(y_true, y_pred)`: labels of two classes, and the probabilities of the positive
    one. The estimate has a component for each bin that holds a row.

    Parameters
    ----------
    n_bins : int, default 5
        The number of bins, at most 10,000.
    strategy : {"uniform", "quantile"}, default "uniform"
        Bins of equal width, or with equal numbers of rows.
    positive : label, optional
        The positive class. It may be left out if the labels are booleans, 0 and 1, or -1 and 1.

    See Also
    --------
    BrierScore, LogLoss : One number for calibration and discrimination together.

    Notes
    -----
    The estimate and the result's `mean_predicted` are what scikit-learn's `calibration_curve`
    returns. `plot` draws one against the other. The bins are fixed by the full sample, and `jel`
    gives each Wilson's interval. It takes weights, which do not move the bins.

    In a batch, a bin that is empty for only some models is kept, and is NaN for those.

    Examples
    --------
    >>> import numpy as np
    >>> import jelrs
    >>> rng = np.random.default_rng(0)
    >>> risk = rng.random(500)
    >>> y = rng.random(500) < risk**2
    >>> fit = jelrs.jel((y, risk), jelrs.stats.CalibrationCurve(4))
    >>> fit.mean_predicted.round(3)
    array([0.126, 0.383, 0.625, 0.88 ])
    >>> fit.estimate.round(3)
    array([0.036, 0.153, 0.35 , 0.821])
    >>> fit.test(fit.mean_predicted).pvalue.round(3)
    array([0.004, 0.   , 0.   , 0.034])
    """

    n_bins: int = 5
    strategy: Literal["uniform", "quantile"] = "uniform"
    positive: Any = None

    _tags = Tags(
        ARGUMENTS,
        encoded=ARGUMENTS,
        weights_refusal=None,
        bounds=(0.0, 1.0),
        curve=("mean predicted probability", "share of positives"),
        is_grid=True,
        counts="always",
    )

    def __post_init__(self) -> None:
        self._set("n_bins", validation.integer(self.n_bins, "n_bins", 1))
        if self.n_bins > _MOST_BINS:
            raise ValueError(f"`n_bins` is {self.n_bins:,}, and the limit is {_MOST_BINS:,}")
        validation.one_of(self.strategy, "strategy", ("uniform", "quantile"))
        self._set("positive", optional_label(self.positive))

    def _encode(self, given: dict[str, Any], axis: int) -> tuple[Statistic, dict[str, Any]]:
        truth, risks = read_labels(given["y_true"], "y_true"), read_scores(given["y_pred"], axis)
        if len(truth.labels) > 2:
            raise ValueError(f"{self._title} needs two classes, not {listed(truth.labels)}")
        flags = truth.flags(positive_label(truth.labels, self.positive, self._title))
        if (is_outside := (risks < 0) | (risks > 1)).any():
            raise ValueError(
                f"`y_pred` must hold probabilities in [0, 1], but has {risks[is_outside][0]:.6g}"
            )
        along = normalize_axis_index(axis, risks.ndim, "`axis`") if risks.ndim > 1 else 0
        rows = np.moveaxis(risks, along, 0) if risks.ndim else risks
        if flags.dtype.kind == "f" and flags.shape == rows.shape[:1]:
            # A row without a label must not move the bins, or fill one.
            rows = np.where(np.isnan(flags), np.nan, rows.T).T
        codes = self._bin(rows)
        seen = codes[~np.isnan(codes)].astype(np.intp) if codes.dtype.kind == "f" else codes
        bins = np.flatnonzero(np.bincount(seen.ravel("K"))).tolist() or [0]
        formula = kernel("CalibrationCurve", 2, self.n_bins, components=len(bins), bins=bins)
        codes = np.moveaxis(codes, 0, along) if codes.ndim else codes
        return self._knowing(_formula=formula), {"y_true": flags, "y_pred": codes}

    def _bin(self, risks: Floats) -> Any:
        shares = np.linspace(0, 1, self.n_bins + 1)[1:-1]
        if self.strategy == "uniform" or not risks.size:
            return bin_codes(risks, shares, "left")
        if risks.ndim > 1:
            return np.stack([self._bin(own) for own in np.moveaxis(risks, -1, 0)], axis=-1)
        known = risks[~np.isnan(risks)]
        return bin_codes(
            risks, np.percentile(known, 100 * shares) if len(known) else shares, "left"
        )

    def _components(self, arguments: Arguments) -> Axes:
        return (("bin", tuple(self._formula.bins)),)

    def _by_products(
        self, given: Mapping[str, Any], arrays: Arrays, design: Design, axis: int
    ) -> dict[str, Floats]:
        risks = as_float_array(given["y_pred"], "y_pred")
        risks = np.moveaxis(risks, axis, 0) if risks.ndim > 1 else risks
        tables = (as_table(array).T for array in (*arrays.values(), risks))
        means = []
        for flags, codes, own in zip(*np.broadcast_arrays(*tables), strict=True):
            weights = design.weights
            if flags.dtype.kind == "f" or codes.dtype.kind == "f":
                rows = ~np.isnan(flags + codes)
                codes, own = codes[rows].astype(np.intp), own[rows]
                weights = None if weights is None else weights[rows]
            sums = np.bincount(codes, own if weights is None else own * weights, self.n_bins)
            with np.errstate(invalid="ignore"):
                means.append((sums / np.bincount(codes, weights, self.n_bins))[self._formula.bins])
        return {"mean_predicted": np.array(means)}
