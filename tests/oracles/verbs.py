"""The three verbs with one signature, and the figures by which their results are compared."""

import functools

import numpy as np

import jelrs

VERBS = {
    "jel": jelrs.jel,
    "jackknife": jelrs.jackknife,
    "bootstrap": functools.partial(jelrs.bootstrap, n_resamples=60, rng=1),
}


def figures(fit):
    return np.array([fit.estimate, fit.standard_error, *fit.confidence_interval(0.8)])


def cases(entries):
    """Each entry's name with each verb that takes it. test_verbs.py checks the other's refusal."""
    return [
        (name, verb)
        for name, entry in entries.items()
        for verb in VERBS
        if verb != "bootstrap" or not entry.bootstrap_refusal
    ]
