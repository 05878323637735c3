"""P-values against a pooled null distribution, and their adjustment for many tests."""

import numpy as np

from jelrs._utils.types import Alternative, Floats


def pooled_pvalues(null_ratios: Floats, signed: Floats, alternative: Alternative) -> Floats:
    """For each signed ratio, the share of all the null ratios that are at least as extreme."""

    def oriented(ratios: Floats) -> Floats:
        if alternative == "two-sided":
            return np.abs(ratios)
        return ratios if alternative == "greater" else -ratios

    rising, observed = np.sort(oriented(null_ratios[~np.isnan(null_ratios)])), oriented(signed)
    # Shuffles of tied data repeat the observed ratio, up to rounding.
    at_least = len(rising) - np.searchsorted(rising, observed * (1 - 1e-9 * np.sign(observed)))
    return np.where(np.isnan(signed), np.nan, (1 + at_least) / (1 + len(rising)))


def adjusted_pvalues(pvalue: Floats, adjust: str) -> Floats:
    """By Holm, Benjamini and Hochberg, or Benjamini and Yekutieli. A NaN counts as no test."""
    count = np.count_nonzero(~np.isnan(pvalue))
    order, ranks = np.argsort(pvalue)[:count], np.arange(1, count + 1)
    if adjust == "holm":
        rising = np.maximum.accumulate(pvalue[order] * ranks[::-1])
    else:
        factor = count * (np.sum(1 / ranks) if adjust == "by" else 1)
        rising = np.minimum.accumulate((pvalue[order] * factor / ranks)[::-1])[::-1]
    qvalue = np.full_like(pvalue, np.nan)
    qvalue[order] = np.minimum(rising, 1)
    return qvalue
