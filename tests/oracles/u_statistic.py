"""U-statistics from every choice of rows."""

import itertools

import numpy as np


def distance(a, b):
    return np.abs(a - b)


def u_statistic(kernel, *degrees):
    def function(*samples):
        shape = list(zip(samples, degrees, strict=True))
        ways = (itertools.combinations(range(len(sample)), degree) for sample, degree in shape)
        rows = np.array([sum(choice, ()) for choice in itertools.product(*ways)])
        owners = [sample for sample, degree in shape for _ in range(degree)]
        return kernel(*(sample[rows[:, slot]] for slot, sample in enumerate(owners))).mean(axis=0)

    return function
