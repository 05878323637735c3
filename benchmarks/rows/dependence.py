"""Rank statistics and compiled U-statistics. The peers give no interval."""

import jelrs
from harness import Job, row
from jelrs import stats


def beside_scipy(rng, statistic, peer, decimals=None):
    import scipy.stats

    x, noise = rng.normal(size=(2, 1_000_000))
    pair = (x, x + noise) if decimals is None else (x.round(decimals), (x + noise).round(decimals))
    return Job(
        lambda: jelrs.jel(pair, statistic).confidence_interval(),
        lambda: getattr(scipy.stats, peer)(*pair),
    )


@row("Spearman, n = 1,000,000", "SciPy `spearmanr`", 3)
def spearman(rng):
    return beside_scipy(rng, "spearman", "spearmanr")


@row("Spearman with ties, n = 1,000,000", "SciPy `spearmanr`", 3)
def spearman_tied(rng):
    return beside_scipy(rng, "spearman", "spearmanr", 2)


@row("Kendall, n = 1,000,000", "SciPy `kendalltau`", 2)
def kendall(rng):
    return beside_scipy(rng, "kendall", "kendalltau")


@row("Kendall with ties, n = 1,000,000", "SciPy `kendalltau`", 2)
def kendall_tied(rng):
    return beside_scipy(rng, "kendall", "kendalltau", 2)


@row("copula at one point, n = 1,000,000", "SciPy `spearmanr`", 1)
def copula(rng):
    return beside_scipy(rng, stats.Copula(0.4, 0.6), "spearmanr")


@row("tail copula at one point, n = 1,000,000", "SciPy `spearmanr`", 1)
def tail_copula(rng):
    return beside_scipy(rng, "tail_copula", "spearmanr")


# A sum for each row in each of at most 32 tasks, where `pdist` holds 10,000 times the input.
@row("compiled kernel abs(a - b), n = 20,000", "SciPy `pdist`", 1 / 1.5, memory=64)
def compiled_kernel(rng):
    import numba
    from scipy.spatial.distance import pdist

    kernel = numba.cfunc("float64(float64, float64)")(lambda a, b: abs(a - b))
    statistic, x = stats.UStatistic(kernel, 2), rng.normal(size=20_000)
    return Job(
        lambda: jelrs.jel(x, statistic).confidence_interval(),
        lambda: pdist(x[:, None], "cityblock"),
        (x,),
    )
