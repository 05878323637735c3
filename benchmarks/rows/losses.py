"""A model's metric with its interval, beside scikit-learn's estimate alone."""

import jelrs
from harness import Job, row

SIZE = 1_000_000


@row("R2, n = 1,000,000", "scikit-learn's `r2_score`, with no interval", 0.5, memory=4)
def r2(rng):
    from sklearn.metrics import r2_score

    predicted = rng.normal(size=SIZE)
    y = predicted + rng.normal(size=SIZE)
    return Job(
        lambda: jelrs.jel((y, predicted), "r2").confidence_interval(),
        lambda: r2_score(y, predicted),
        (y, predicted),
    )
