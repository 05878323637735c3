"""AUC, ROC and PartialAUC refuse `(y_true, y_score)`, and take two honest samples."""

import numpy as np
import pytest

from jelrs import jel, stats

Y = np.random.default_rng(0).random(120) < 0.4
SCORE = np.random.default_rng(1).normal(1.5 * Y)
CODES = {"0/1": lambda y: 1 * y, "1/2": lambda y: y + 1, "-1/1": lambda y: 2 * y - 1}


def rated(scores):
    return np.clip(np.round(scores + 2.5), 1, 5)


def is_refused(first, second, **keywords):
    try:
        stats.AUC()(first, second, **keywords)
    except ValueError as refusal:
        return "roc_auc" in str(refusal)
    return False


def share_refused(draw, n, repetitions=300):
    rng = np.random.default_rng(n)
    return np.mean([is_refused(*draw(rng, n)) for _ in range(repetitions)])


@pytest.mark.parametrize("statistic", ["auc", stats.ROC(0.2), stats.PartialAUC((0, 0.5))])
@pytest.mark.parametrize(
    "data",
    [(Y, Y), (Y, SCORE), (SCORE, Y), (Y + 1, SCORE), (Y, rated(SCORE)), (rated(SCORE), Y + 1)],
)
def test_the_refusal_names_both_remedies(statistic, data):
    with pytest.raises(ValueError, match=r'"roc_auc".*"cases"'):
        jel(data, statistic)


@pytest.mark.parametrize("n", [10, 30, 100])
@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("prediction", ["hard", "score", "rating"])
def test_two_labels_first_are_always_caught(prediction, code, n):
    def draw(rng, n):
        y = rng.permutation(np.arange(n) < 0.4 * n)
        score = rng.normal(1.5 * y)
        forms = {"hard": CODES[code](score > 0.75), "score": score, "rating": rated(score)}
        return CODES[code](y), forms[prediction]

    assert share_refused(draw, n, 100) == 1


@pytest.mark.parametrize("n", [10, 30, 100])
def test_honest_ratings_are_rarely_refused(n):
    def draw(rng, n):
        return rated(rng.normal(1, size=n)), rated(rng.normal(size=n))

    assert share_refused(draw, n, 1000) <= 0.007


def test_three_classes_and_ratings_first_are_caught_by_their_correlation():
    def three_classes(rng, n):
        y = rng.integers(3, size=n)
        return y, rng.normal(y)

    def ratings_first(rng, n):
        y = rng.random(n) < 0.4
        return rated(rng.normal(1.5 * y)), y + 1

    for draw in (three_classes, ratings_first):
        assert share_refused(draw, 30) < 0.4
        assert share_refused(draw, 100) > 0.97


def test_what_is_taken_at_its_word():
    assert stats.AUC()({"cases": Y, "controls": Y}) == 0.5
    assert not is_refused(Y[1:], Y)
    # Ratings from a table of counts, in either order.
    cases, controls = np.repeat([1, 2, 3], [10, 20, 30]), np.repeat([1, 2, 3], [30, 20, 10])
    assert not is_refused(cases, controls)
    assert not is_refused(cases[::-1], controls)
    # The cases use only the top of the scale.
    assert not is_refused([4, 5, 5, 4, 5], [1, 3, 2, 4, 3])
    assert not is_refused([4, 5, 5, 4, 4], [1, 2, 2, 1, 1])
    assert not is_refused(SCORE, SCORE + 1)


def test_matched_ratings_need_paired():
    data, rows = (rated(SCORE + 1), rated(SCORE)), np.arange(120)
    assert is_refused(*data)
    assert jel(data, "auc", groups=(rows, rows), paired=True).estimate > 0.5


def test_missing_values_hide_nothing():
    holes = np.where(np.arange(120) % 7, 0, np.nan)
    assert is_refused(Y + holes, SCORE, nan_policy="omit")
    assert is_refused(rated(SCORE) + holes, SCORE + holes[::-1], nan_policy="omit")


def test_labels_that_are_sorted_or_long():
    y = np.arange(5000) >= 4000
    assert is_refused(y, np.random.default_rng(2).normal(y))


def test_batches():
    rng = np.random.default_rng(3)
    models = rng.normal(Y[:, None], size=(120, 6))
    assert is_refused(Y, models)
    assert is_refused(Y, models.T, axis=-1)
    assert is_refused(rated(SCORE), SCORE[:, None, None] + models.reshape(120, 2, 3))
    # Genotypes, of which the first are rare. Some of so many columns are correlated by chance.
    rates = np.r_[[0.02] * 4, np.full(20_000, 0.4)]
    cases, controls = rng.binomial(2, rates, (2, 60, len(rates)))
    assert not is_refused(cases, controls)
