"""Count data: a confusion matrix, and a batch of proportions."""

import jelrs
from harness import Job, row

SIZE = 1_000_000


@row("F1 of booleans, n = 1,000,000", "scikit-learn `f1_score`", 20, memory=4)
def f1(rng):
    from sklearn.metrics import f1_score

    truth = rng.random(SIZE) < 0.3
    predicted = truth ^ (rng.random(SIZE) < 0.2)
    return Job(
        lambda: jelrs.jel((truth, predicted), "f1").confidence_interval(),
        lambda: f1_score(truth, predicted),
        (1.0 * truth, 1.0 * predicted),
    )


@row("20,000 proportions of 0/1 floats, n = 200", "jelrs on 20,000 means", 1, memory=4)
def proportions(rng):
    values = rng.random((200, 20_000))
    flags = 1.0 * (values < rng.random(20_000))
    return Job(
        lambda: jelrs.jel(flags).confidence_interval(),
        lambda: jelrs.jel(values).confidence_interval(),
        (flags,),
    )
