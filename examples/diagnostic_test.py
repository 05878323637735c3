"""A marker study, from the AUC to the comparison of two markers.

The data are the Wisconsin breast cancer measurements of Wolberg, Street and Mangasarian, as shipped
with scikit-learn.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer

import jelrs
from jelrs import stats

study = load_breast_cancer()
is_malignant = study.target == 0


def marker(name):
    scores = study.data[:, list(study.feature_names).index(name)]
    return scores[is_malignant], scores[~is_malignant]


radius, texture = marker("mean radius"), marker("mean texture")

print("How well does the mean radius tell malignant from benign?")
print(jelrs.jel(radius, "auc"), end="\n\n")

print("Its sensitivity at false positive rates of 5%, 10% and 20%:")
print(jelrs.jel(radius, stats.ROC([0.05, 0.1, 0.2])), end="\n\n")

print("Its mean sensitivity over false positive rates up to 20%:")
print(jelrs.jel(radius, stats.PartialAUC((0, 0.2), normalize=True)), end="\n\n")

print("Is it better than texture? Both were measured on the same tumours, so the test is paired.")
for statistic in (stats.AUC(), stats.ROC(0.1)):
    gap = jelrs.difference(jelrs.jel(radius, statistic), jelrs.jel(texture, statistic), paired=True)
    low, high = gap.confidence_interval()
    print(
        f"{statistic}: {gap.estimate:.3f} ({low:.3f} to {high:.3f}), p = {gap.test(0).pvalue:.1e}"
    )

print("\nIf larger tumours had been biopsied more often, the naive rates would mislead.")
score = study.data[:, 0]
is_verified = np.random.default_rng(0).random(len(score)) < 1 / (1 + np.exp(-0.4 * (score - 13)))
disease = np.where(is_verified, is_malignant, np.nan)
rates = stats.SensitivitySpecificity(cutoff=14)
print("All biopsied:     ", rates(score, is_malignant).round(3))
print("Biopsied only:    ", rates(score[is_verified], disease[is_verified]).round(3))
print(jelrs.jel((score, disease), rates))
