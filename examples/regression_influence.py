"""Which observations drive a regression, and what clustering does to its errors.

The data are Brownlee's (1965) stack loss measurements and Grunfeld's investment data, both as
shipped with statsmodels.
"""

import numpy as np
import pandas as pd
from statsmodels.datasets import grunfeld, stackloss

import jelrs
from jelrs import stats

plant = stackloss.load_pandas()
data = plant.endog, plant.exog
names = ["intercept", *plant.exog.columns]

print("The ammonia that a plant lost on 21 days, regressed on how it was run:")
print(jelrs.jel(data, "ols"), end="\n\n")

print("The days that the other days predict worst:")
fit = jelrs.jackknife(data, "ols")
days = pd.DataFrame(
    {
        "leverage": fit.leverage,
        "error": fit.loo_residuals,
        "studentized": fit.studentized_residuals,
        "outlier p": fit.outlier_pvalues,
    },
    index=pd.RangeIndex(1, fit.n + 1, name="day"),
)
print(days.sort_values("studentized", key=abs, ascending=False).head(3).round(3), end="\n\n")

print("The day whose deletion moves each coefficient most, in standard errors:")
shifts = (fit.leave_one_out - fit.estimate) / fit.standard_error
for name, shift in zip(names, shifts.T, strict=True):
    row = np.argmax(np.abs(shift))
    print(f"{name:>10}: day {days.index[row]}, {shift[row]:+.2f}")

print("\nLeave-one-out squared prediction error, by the number of PLS components:")
for count, press in enumerate(jelrs.jackknife(data, stats.PLS(3, scale=True)).press):
    print(f"{count:>10}: {press:.1f}")

print("\nInvestment on market value and capital, for 11 firms over 20 years. Standard errors:")
firms = grunfeld.load_pandas().data
panel = firms["invest"], firms[["value", "capital"]]
print("deleting years of a firm:", jelrs.jackknife(panel, "ols").standard_error.round(4))
by_firm = jelrs.jackknife(panel, "ols", groups=firms["firm"])
print("deleting whole firms:    ", by_firm.standard_error.round(4))
