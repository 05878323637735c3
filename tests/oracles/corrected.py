"""The corrected calibration, step by step, from one element's pseudo-values."""

import numpy as np
from scipy import optimize, stats

from .support import el_ratio


def side_factors(values):
    z = values - values.mean()
    z /= np.sqrt(z @ z)
    skewness, kurtosis = np.sum(z**3), max(np.sum(z**4) - 2 / len(z), 0)
    return [1 + min(kurtosis + side * skewness / 3, 1 / 3) for side in (-1, 1)]


def corrected_interval(estimate, values, df, curvature=0.0, level=0.95):
    z, t = values - values.mean(), stats.t.ppf((1 + level) / 2, df)
    error = np.std(values, ddof=1) / np.sqrt(len(z))
    c = np.clip(curvature, -0.5 / error, 0.5 / error)

    def end(edge, factor):
        def miss(share):
            return min(el_ratio(z - share * edge), 1e9) - (t * factor) ** 2

        reach = abs(edge) * optimize.brentq(miss, 1e-6, 1, xtol=1e-14)
        d = np.sign(edge) * max(reach, 2 / 3 * t * error)
        return estimate + (np.expm1(2 * c * d) / (2 * c) if c else d)

    return [end(*side) for side in zip((z.min(), z.max()), side_factors(values), strict=True)]


def size_curvature(values, weights):
    """`weights` has an array of its units' weights for each sample."""
    z = values - values.mean()
    samples = zip(np.split(z, np.cumsum([len(w) for w in weights])[:-1]), weights, strict=True)
    pull = sum((own @ own) / (z @ z) * (w @ own) / w.sum() for own, w in samples)
    return -len(z) * pull / (z @ z)


def denominator_curvature(with_denominator, influence, weights):
    """-(dD / D) / dT, as each row's weight is tilted by its unit's `influence`."""
    # An imaginary step differentiates with no rounding error.
    value, denominator = with_denominator(weights * (1 + 1e-30j * influence))
    return -denominator.imag / denominator.real / value.imag


def transform_curvature(f, estimate, parent_values, values):
    z = values - values.mean()
    h = min(1 / np.sqrt(z @ z), 0.9 / np.abs(z).max())
    e = h * z @ (parent_values - parent_values.mean(axis=0)) / len(z)
    up, down = f(estimate + e), f(estimate - e)
    return (up + down - 2 * f(estimate)) / 2 / ((up - down) / 2) ** 2
