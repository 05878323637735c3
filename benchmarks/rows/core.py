"""Means, the AUC, the joint test and Python callables. A row imports its own peer."""

import subprocess
import sys
import warnings

import numpy as np

import jelrs
from harness import Job, row


@row("mean, n = 100", "statsmodels `ci_mean`", 30)
def mean_small(rng):
    from statsmodels.emplike.descriptive import DescStat

    x = rng.exponential(size=100)
    return Job(lambda: jelrs.jel(x).confidence_interval(), lambda: DescStat(x).ci_mean())


@row("mean, n = 1,000,000", "`np.std`", 1 / 4, memory=4)
def mean_large(rng):
    x = rng.lognormal(size=1_000_000)
    return Job(lambda: jelrs.jel(x).confidence_interval(), lambda: np.std(x), (x,))


def mean_batch(x):
    from scipy.stats import ttest_1samp

    return Job(
        lambda: jelrs.jel(x).confidence_interval(),
        lambda: ttest_1samp(x, 0).confidence_interval(),
        (x,),
    )


@row("20,000 means, n = 200, C order", "SciPy `ttest_1samp`", 1.5, memory=4)
def mean_batch_c(rng):
    return mean_batch(rng.exponential(size=(200, 20_000)))


@row("20,000 means, n = 200, Fortran order", "SciPy `ttest_1samp`", 1.5, memory=4)
def mean_batch_fortran(rng):
    return mean_batch(rng.exponential(size=(20_000, 200)).T)


@row("joint test, 100,000 x 10", "statsmodels `mv_test_mean`", 4, memory=4)
def joint_test(rng):
    from statsmodels.emplike.descriptive import DescStat

    warnings.simplefilter("ignore", FutureWarning)

    x, null = rng.exponential(size=(100_000, 10)), np.ones(10)
    return Job(lambda: jelrs.jel(x).joint_test(null), lambda: DescStat(x).mv_test_mean(null), (x,))


@row("AUC, n = 1,000,000", "scikit-learn `roc_auc_score`", 10, memory=4)
def auc_large(rng):
    from sklearn.metrics import roc_auc_score

    is_case = rng.random(1_000_000) < 0.5
    score = rng.normal(size=len(is_case)) + is_case
    samples = score[is_case], score[~is_case]
    return Job(
        lambda: jelrs.jel(samples, "auc").confidence_interval(),
        lambda: roc_auc_score(is_case, score),
        samples,
    )


@row("20,000 AUCs, 100 + 100", "SciPy `mannwhitneyu`", 6, memory=4)
def auc_batch(rng):
    from scipy.stats import mannwhitneyu

    samples = rng.normal(0.5, size=(100, 20_000)), rng.normal(size=(100, 20_000))
    return Job(
        lambda: jelrs.jel(samples, "auc").confidence_interval(),
        lambda: mannwhitneyu(*samples),
        samples,
    )


@row("jackknife of a Python function, n = 2,000", "resample `jackknife.variance`", 1)
def jackknife_callable(rng):
    from resample import jackknife

    def variation(x):
        return x.std() / x.mean()

    x = rng.exponential(size=2000)
    return Job(
        lambda: jelrs.jackknife(x, variation).standard_error,
        lambda: jackknife.variance(variation, x),
    )


@row("`import jelrs`, in a new interpreter", "`import numpy`, plus 50 ms", 1)
def import_time(rng):
    def python(code):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    return Job(python("import jelrs"), python("import numpy, time; time.sleep(0.05)"))
