"""Runs methods on the same simulated samples, and counts what their intervals do."""

import functools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import jelrs

METHODS = {
    "default": jelrs.jel,
    "chi2": functools.partial(jelrs.jel, calibration="chi2"),
    "jackknife": jelrs.jackknife,
}
# A value this many standard deviations from the truth is rejected 80% of the time by a z test.
EFFECT = 2.8


class Figures(NamedTuple):
    """Shares of all samples. The first four add up to 1."""

    coverage: float
    # The interval lies wholly below, or wholly above, the true value.
    below: float
    above: float
    refused: float
    # It excludes a value `EFFECT` standard deviations of the estimate away, on average over the
    # two sides.
    power: float
    median_length: float


class Scenario(NamedTuple):
    truth: float
    # Takes a verb and a generator, and gives the verb's result on a new sample.
    fit: Callable

    def simulate(self, repetitions, names=METHODS):
        def method(verb):
            return lambda seed, _: ends(self.fit(verb, np.random.default_rng(seed)))

        methods = {name: method(METHODS[name]) for name in names}
        return tally(lambda rng: rng.integers(2**62), methods, self.truth, repetitions)


def tally(draw, methods, truth, repetitions, seed=0):
    """`Figures` for each method, or None for one that refuses every sample.

    `methods` maps a name to a function of `draw(rng)` and `rng`, which returns an estimate and two
    ends. Of several components the last is used.
    """
    samples, resamples = np.random.default_rng(seed).spawn(2)
    found = np.full((len(methods), 3, repetitions), np.nan)
    with warnings.catch_warnings(action="ignore"):
        for repetition in range(repetitions):
            sample = draw(samples)
            for numbers, method in zip(found, methods.values(), strict=True):
                try:
                    numbers[:, repetition] = [np.ravel(x)[-1] for x in method(sample, resamples)]
                except ValueError:
                    continue
        # From the quartiles, since a ratio may have no variance.
        deviation = np.subtract(*np.nanpercentile(found[0, 0], [75, 25])) / 1.349
        return {
            name: _figures(low, high, truth, EFFECT * deviation)
            for name, (_, low, high) in zip(methods, found, strict=True)
        }


def ends(fit):
    return fit.estimate, *fit.confidence_interval()


def _figures(low, high, truth, effect):
    refused = np.isnan(low) | np.isnan(high)
    if refused.all():
        return None
    rejected = [(value < low) | (high < value) for value in (truth - effect, truth + effect)]
    flags = (low <= truth) & (truth <= high), high < truth, truth < low, refused, rejected
    return Figures(*map(np.mean, flags), np.nanmedian(high - low))
