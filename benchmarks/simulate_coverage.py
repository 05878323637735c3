"""Simulates the coverage and length of 95% intervals.

    python benchmarks/simulate_coverage.py [word ...]

The first table compares the methods over twenty settings. The second has every statistic, or those
whose name has one of the words. A sample that a method refuses counts as a miss.
"""

import sys
import warnings

import numpy as np
import scipy.stats

import jelrs
import specimens

RESAMPLES = 399
LAWS = {
    "mild": lambda rng, size: np.abs(rng.normal(1, 0.2, size)),
    "hard": lambda rng, size: rng.exponential(size=size),
}
COMPARED = ("mean", "variance", "pearson", "gini", "auc")
METHODS = ("chi2", "f", "bartlett", "bootstrap", "SciPy BCa", "normal")
# These cost far more than a sort, so they get a fifth of the repetitions and smaller samples for
# their true values.
COSTLY = ("aft", "copula_parameter", "estimating_equations", "maximum_likelihood")
COSTLY += ("transformation_model", "u_statistic")


def true_value(name, statistic, law):
    """The mean estimate of very large samples, of the last component if there are several."""
    rng, (n, count) = np.random.default_rng(0), (2_000, 40) if name in COSTLY else (100_000, 10)
    return np.mean(
        [np.ravel(statistic(specimens.data(statistic, law, n, rng)))[-1] for _ in range(count)]
    )


def scipy_bca(statistic, data, rng):
    """SciPy draws the rows and makes the interval. Only the estimates are ours."""
    if isinstance(statistic, jelrs.stats.MaximumLikelihood):
        raise ValueError("a numerical optimisation for each resample is too slow to simulate")
    if statistic._tags.serial:
        raise ValueError("SciPy does not resample blocks")
    arrays = list(data.values())

    def by_batch(*resamples, axis):
        return np.asarray(statistic(dict(zip(data, resamples, strict=True)), axis=axis)).T

    def one_by_one(rows):
        return np.ravel(statistic({name: values[rows] for name, values in data.items()}))[-1]

    options = {"n_resamples": RESAMPLES, "rng": rng}
    if statistic._tags.matrices or "rank" in data:
        return scipy.stats.bootstrap(
            [np.arange(len(arrays[0]))], one_by_one, **options
        ).confidence_interval
    return scipy.stats.bootstrap(
        arrays, by_batch, paired=not statistic._tags.independent, **options
    ).confidence_interval


def interval(method, statistic, data, rng):
    if method == "SciPy BCa":
        return scipy_bca(statistic, data, rng)
    if method == "normal":
        fit = jelrs.jackknife(data, statistic)
        return scipy.stats.norm.interval(0.95, fit.estimate, fit.standard_error)
    return jelrs.jel(
        data, statistic, calibration=method, n_resamples=RESAMPLES, rng=rng
    ).confidence_interval()


def simulate(statistic, law, n, truth, repetitions, methods=METHODS):
    """Each method's coverage and median length, on the same samples.

    A refused sample is a miss, and has no length. A method that refuses them all has no figures.
    """
    rng, ends = np.random.default_rng(n), np.full((len(methods), repetitions, 2), np.nan)
    with warnings.catch_warnings(action="ignore"):
        for repetition in range(repetitions):
            data = specimens.data(statistic, law, n, rng)
            for index, method in enumerate(methods):
                try:
                    ends[index, repetition] = np.reshape(
                        interval(method, statistic, data, rng), (2, -1)
                    )[:, -1]
                except ValueError:
                    continue
        low, high = ends.transpose(2, 0, 1)
        coverage = np.mean((low <= truth) & (truth <= high), axis=1)
        coverage[np.isnan(low).all(axis=1)] = np.nan
        return coverage, np.nanmedian(high - low, axis=1)


def mean_errors(repetitions, methods=METHODS):
    """Each method's mean absolute error of coverage over the twenty settings."""
    statistics, errors = specimens.statistics(), []
    for name in COMPARED:
        for law in LAWS.values():
            truth = true_value(name, statistics[name], law)
            errors += [
                simulate(statistics[name], law, n, truth, repetitions, methods)[0] - 0.95
                for n in (25, 80)
            ]
    return np.abs(errors).mean(axis=0)


def main(words):
    def line(*cells):
        print("| " + " | ".join(cells) + " |", flush=True)

    warnings.simplefilter("ignore", jelrs.JelWarning)
    if not words:
        line(*METHODS)
        line(*["---"] * len(METHODS))
        line(*(f"{error:.3f}" for error in mean_errors(1500)))
        print()
    line("statistic", "law", "n", *METHODS)
    line(*["---"] * (3 + len(METHODS)))
    for name, statistic in specimens.statistics().items():
        for kind, law in LAWS.items() if not words or any(word in name for word in words) else ():
            truth = true_value(name, statistic, law)
            for n in (30, 200):
                found = zip(
                    *simulate(statistic, law, n, truth, 100 if name in COSTLY else 500), strict=True
                )
                line(
                    name,
                    kind,
                    str(n),
                    *(f"{c:.3f} ({length:.2g})" if c >= 0 else "" for c, length in found),
                )


if __name__ == "__main__":
    main(sys.argv[1:])
