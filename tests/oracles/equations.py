"""Equations and a likelihood whose solutions have closed forms."""

import numpy as np


def variation(t, x):
    return np.c_[x - np.exp(t[0]), (x - np.exp(t[0])) ** 2 - (t[1] * np.exp(t[0])) ** 2]


def normal(t, x):
    return -np.log(t[1]) - ((x - t[0]) / t[1]) ** 2 / 2
