"""Sensitivity and specificity at a cutoff of 0.25 under verification bias, with one covariate."""

import numpy as np
from scipy import optimize


def equations(theta, method, score, disease, x, known=None):
    """The sums of the two logistic scores and of the two rates' equations, stacked."""
    z, v, d = np.c_[np.ones(len(score)), score, x], ~np.isnan(disease), np.nan_to_num(disease)
    rho, pi = 1 / (1 + np.exp(-z @ theta[:3])), 1 / (1 + np.exp(-z @ theta[3:6]))
    inverse = v / (pi if known is None else known)
    e, k = {"dr": (inverse, 1), "ipw": (inverse, 0), "msi": (v * 1.0, 1), "fi": (0, 1)}[method]
    case, control = e * d + k * (1 - e) * rho, e * (1 - d) + k * (1 - e) * (1 - rho)
    rates = np.c_[case * ((score >= 0.25) - theta[6]), control * ((score < 0.25) - theta[7])]
    return np.c_[z * (v * (d - rho))[:, None], z * (v - pi)[:, None], rates].sum(axis=0)


def solve(method, *data):
    """The six logistic coefficients, and then the two rates."""
    return optimize.root(equations, [0] * 6 + [0.5, 0.5], (method, *data), tol=1e-14).x


def newton_step(method, *whole):
    """The rates of any rows, after one Newton step from the solution for the whole sample."""
    theta = solve(method, *whole)

    def rates(*rest):
        jacobian = np.transpose(
            [equations(theta + 1e-20j * e, method, *rest).imag * 1e20 for e in np.eye(8)]
        )
        return (theta - np.linalg.solve(jacobian, equations(theta, method, *rest)))[6:]

    return rates
