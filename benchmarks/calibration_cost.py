"""Times the default calibration against "chi2", on each row of run.py that uses the default.

python benchmarks/calibration_cost.py [word ...]
"""

import functools
import statistics
import sys
from unittest import mock

import numpy as np

import jelrs
from harness import chosen_rows, seconds

TARGET = 1.1
# The two take turns, so that a slow spell of the machine hits both.
TURNS = 5


def uses_default(job):
    with mock.patch("jelrs.jel", wraps=jelrs.jel) as spy:
        job.ours()
    return spy.called and "calibration" not in spy.call_args.kwargs


def time_with(calibration, job):
    with mock.patch("jelrs.jel", functools.partial(jelrs.jel, calibration=calibration)):
        return seconds(job.ours, budget=0.2)


def main(words):
    print('| job | default over "chi2" | met |\n|---|---|---|')
    for row in chosen_rows(words).values():
        if uses_default(job := row.build(np.random.default_rng(0))):
            turns = (time_with(None, job) / time_with("chi2", job) for _ in range(TURNS))
            ratio = statistics.median(turns)
            print(f"| {row.job} | {ratio:.2f} | {'yes' if ratio <= TARGET else 'NO'} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
