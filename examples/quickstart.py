"""A first tour, on generated data."""

import numpy as np

import jelrs

rng = np.random.default_rng(0)

print("A skewed mean. The interval reaches further up than down, as the data do.")
costs = rng.lognormal(mean=6, sigma=1, size=80)
fit = jelrs.jel(costs)
print(fit, fit.test(500), sep="\n\n", end="\n\n")

print("The AUCs of four markers, in one call.")
cases = rng.normal(loc=[0, 0.5, 1, 1.5], size=(60, 4))
controls = rng.normal(size=(90, 4))
print(jelrs.jel((cases, controls), "auc"), end="\n\n")


def variation(x):
    return x.std() / x.mean()


print("Any function, by the jackknife and by the bootstrap.")
print(jelrs.jackknife(costs, variation), end="\n\n")
print(jelrs.bootstrap(costs, variation, rng=0))
