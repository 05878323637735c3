"""Sensitivity and specificity under verification bias."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from jelrs import bootstrap, jackknife, jel
from jelrs.stats import SensitivitySpecificity
from oracles.support import assert_same_spread, drawn_rows, literal_deletions
from oracles.verification import newton_step, solve

ROWS = np.arange(120)
SCORE, X = 2 * np.sin(ROWS), np.cos(0.9 * ROWS**2)
TRUTH = SCORE + 2 * np.cos(2.3 * ROWS) > 0
DISEASE = np.where(np.cos(3.7 * ROWS) < 0.4 + SCORE / 4, TRUTH, np.nan)
METHODS = ["dr", "ipw", "msi", "fi"]


@pytest.mark.parametrize(
    ("method", "estimate", "joint", "ends"),
    [
        (
            "dr",
            (0.7201653616, 0.7953086163),
            2.339129149,
            (0.5620664347, 0.8408065043, 0.6694472329, 0.8934313954),
        ),
        (
            "ipw",
            (0.7384167732, 0.7940430141),
            2.393647594,
            (0.5724829468, 0.8598402461, 0.6675109222, 0.8956748315),
        ),
        (
            "msi",
            (0.7155111563, 0.7927412480),
            2.359944920,
            (0.5674149620, 0.8329643499, 0.6705832743, 0.8875577292),
        ),
        (
            "fi",
            (0.7159651871, 0.7931845039),
            2.751139030,
            (0.5769869637, 0.8288751069, 0.6786295506, 0.8860084909),
        ),
    ],
)
def test_worked_examples(method, estimate, joint, ends):
    fit = jel((SCORE, DISEASE), SensitivitySpecificity(0.25, method), calibration="chi2")
    assert_allclose(fit.estimate, estimate, rtol=1e-9)
    assert_allclose(fit.joint_test((0.7, 0.7)).statistic, joint, rtol=1e-9)
    assert_allclose(np.transpose(fit.confidence_interval()).ravel(), ends, rtol=1e-9)
    assert fit.joint_test(fit.confidence_region(0.9)[17]).pvalue == pytest.approx(0.1)


@pytest.mark.parametrize("groups", [None, 15])
@pytest.mark.parametrize(
    ("method", "known"), [*((m, None) for m in METHODS), ("dr", 0.5 + SCORE / 5)]
)
def test_a_deletion_is_one_newton_step(method, known, groups):
    data = (SCORE, DISEASE, X) + (() if known is None else (known,))
    left = literal_deletions(newton_step(method, *data), data, groups=ROWS % (groups or 120))
    fit = jackknife(data, SensitivitySpecificity(0.25, method, known is not None), groups=groups)
    assert_same_spread(fit.leave_one_out, left)


def test_clusters_of_one_row_are_rows_with_many_covariates():
    data = SCORE, DISEASE, np.cos(np.outer(ROWS**2, [0.9, 1.3, 1.9, 2.9]))
    fit = jackknife(data, SensitivitySpecificity(0.25), groups=ROWS[::-1])
    assert_same_spread(
        fit.leave_one_out, jackknife(data, SensitivitySpecificity(0.25)).leave_one_out
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_bootstrap_refits(method):
    fit = bootstrap((SCORE, DISEASE, X), SensitivitySpecificity(0.25, method), n_resamples=5, rng=0)
    assert_allclose(
        fit.bootstrap_distribution,
        [solve(method, SCORE[r], DISEASE[r], X[r])[6:] for r in drawn_rows([120], 5, 0)[0]],
        rtol=1e-8,
    )


@pytest.mark.parametrize("method", METHODS)
def test_full_verification_gives_the_plain_rates(method):
    rates = (SCORE >= 0.25)[TRUTH].mean(), (SCORE < 0.25)[~TRUTH].mean()
    assert_allclose(jel((SCORE, TRUTH), SensitivitySpecificity(0.25, method)).estimate, rates)


def test_batches_units_and_omitted_scores():
    holed = np.where(ROWS % 11 == 0, np.nan, SCORE)
    batch = jel(
        (np.c_[1e9 * (SCORE - 0.25), holed - 0.25], DISEASE),
        SensitivitySpecificity(0),
        nan_policy="omit",
    )
    for column, rows in enumerate([ROWS, ROWS % 11 > 0]):
        alone = jel((SCORE[rows], DISEASE[rows]), SensitivitySpecificity(0.25))
        assert_allclose(
            np.array(batch.confidence_interval())[:, column], alone.confidence_interval()
        )
    assert batch.joint_test([0.7, 0.7]).pvalue.shape == (2,)


@pytest.mark.parametrize("verb", [jel, jackknife])
def test_rarely_verified_negatives_cover(verb):
    """About one false negative is verified, and it stands for 67."""
    rng = np.random.default_rng(0)
    disease = rng.random((1000, 300)) < 0.3
    score = rng.normal(1.5 * disease)
    known = np.where(score >= 0.75, 1, 0.015)
    seen = np.where(rng.random(known.shape) < known, disease, np.nan)
    fit = verb((score, seen, known), SensitivitySpecificity(0.75, "dr", True))
    (low, high), truth = fit.confidence_interval(), special.ndtr(0.75)
    assert (np.mean((low <= truth) & (truth <= high), axis=0) > 0.91).all()


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ((SCORE, 2 * DISEASE), {}, "must be 1, 0"),
        ((np.where(ROWS == 3, np.nan, SCORE), DISEASE), {}, "`score` has a missing"),
        ((SCORE, np.where(DISEASE == 1, np.nan, DISEASE)), {}, "2 verified rows"),
        ((SCORE + 9, DISEASE), {}, "one side"),
        ((SCORE, DISEASE, 3 * SCORE), {}, "collinear"),
        ((SCORE, 0 * DISEASE + (SCORE > 0)), {}, "disease model"),
        ((SCORE, np.where(SCORE > -1, TRUTH, np.nan)), {}, "verification model.*known_probability"),
        ((SCORE, DISEASE, X), {"known_probability": True}, r"\(0, 1\]"),
        ((SCORE, DISEASE, X), {"known_probability": True, "method": "fi"}, "known_probability"),
        ((SCORE, DISEASE), {"method": "em"}, "msi"),
    ],
)
def test_refusals(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        jel(data, SensitivitySpecificity(0.25, **options))
