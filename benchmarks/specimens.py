"""An instance of every built-in statistic, and data that suit it.

Both are found from the names of a statistic's parameters and arguments, so a new statistic joins
the robustness tests, the scaling survey and the coverage simulation by itself.
"""

import dataclasses

import numpy as np

from jelrs._api.lookup import by_name


def distance(a, b):
    return np.abs(a - b)


def mean_and_variance(theta, x):
    return np.column_stack([x - theta[0], (x - theta[0]) ** 2 - theta[1]])


def normal_density(theta, x):
    return -np.log(theta[1]) - ((x - theta[0]) / theta[1]) ** 2 / 2


def worse_of_two(s):
    return 1 - (1 - s) ** 2


# For required parameters. A class's name picks a value of its own.
PARAMETERS = {
    "at": 1.0,
    "beta": 2,
    "cutoff": 1.0,
    "degree": 2,
    "distortion": worse_of_two,
    "family": "frank",
    "fpr": 0.3,
    "g": mean_and_variance,
    "kernel": distance,
    "level": 0.8,
    "logpdf": normal_density,
    "n_components": 1,
    "q": 0.7,
    "r": 0.85,
    "shift": 0.5,
    "start": (1.0, 1.0),
    "u": 0.5,
    "v": 0.5,
    "PartialAUC.fpr": (0.1, 0.6),
    "QuantileRange.q": (0.2, 0.8),
}

# Arguments that hold codes, which have no units and must stay valid.
CODES = ("event", "rank", "disease")


def statistics():
    """By snake_case name."""

    def build(cls):
        required = [f.name for f in dataclasses.fields(cls) if f.default is dataclasses.MISSING]
        return cls(
            **{
                name: PARAMETERS.get(f"{cls.__name__}.{name}", PARAMETERS[name])
                for name in required
            }
        )

    return {name: build(cls) for name, cls in by_name().items()}


def data(statistic, law, n, rng):
    """A dict of arguments. `law(rng, size)` draws positive values of about 1."""
    names = [name for name in statistic._tags.arguments if name not in statistic._tags.optional]

    def draw(*size):
        return law(rng, size or n)

    if statistic._tags.independent:
        shifts = [0.3, 0] if names[0] == "cases" else [0, 0.3, 0.6]
        samples = {name: draw() + shift for name, shift in zip(names, shifts, strict=False)}
        return as_labels(statistic, samples)
    x, predictors = draw(), draw(n, 2)
    predictors[:, 1] += predictors[:, 0]
    # No matrix products: their threads would spin on beside the job that is timed next.
    life = draw() * np.exp(np.sum(np.tanh(predictors - 1) * [0.4, -0.2], axis=1))
    limit, is_ill = rng.exponential(4, n), rng.random(n) < x / (1 + x)
    response = np.sum(predictors * [1, 0.5], axis=1) + x if "X" in names else x + draw()
    if hasattr(statistic, "tail"):
        # A sum of light-tailed terms has no tail dependence. This mixture has 1/2 at every depth.
        response = np.where(rng.random(n) < 0.5, x, draw())
    if "y" in statistic._tags.keeps_nan:
        response[rng.random(n) < 0.2] = np.nan
    arrays = {
        "x": x,
        "y": response,
        "X": np.tanh(predictors - 1) if "time" in names else predictors,
        "W": rng.random((n, 1)),
        "t": rng.random(n),
        "rank": 1.0 + np.arange(n) % 3,
        "time": np.minimum(life, limit),
        "event": 1.0 * (life <= limit),
        "score": x,
        "y_score": x,
        "disease": np.where(rng.random(n) < 0.7, is_ill, np.nan),
        "numerator": response,
        "denominator": x,
        "y_true": 1.0 * is_ill if statistic._tags.encoded else response,
        "y_pred": x / (1 + x) if statistic._tags.encoded else x + 1,
    }
    if hasattr(statistic, "n_bins"):
        # Every bin must occur, since the last is the one whose coverage counts.
        arrays["y_pred"] = arrays["t"]
    elif hasattr(statistic, "threshold"):
        arrays["y_pred"] = 1.0 * (x > 1)
    return as_labels(statistic, {name: arrays[name] for name in names})


def as_labels(statistic, arrays):
    """Where `x` and `y` are labels, they say whether a value exceeds 1.1."""
    is_label = {"x", "y"} & set(statistic._tags.encoded)
    return {name: 1.0 * (own > 1.1) if name in is_label else own for name, own in arrays.items()}
