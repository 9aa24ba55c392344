# %% [markdown]
# # Why the default differs from the paper
#
# The quantile universal threshold aims at one thing: when no feature matters, a fit should report
# a needle with probability `alpha`. This page gives pure noise to the published method
# (`method="paper"`) and to the default, and counts those false alarms.

# %%
import os
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binomtest

import qutsparse as qs

QUICK = os.environ.get("QUTSPARSE_QUICK") == "1"
RUNS = 2 if QUICK else 400
SPREADS = [0.1, 10] if QUICK else [0.1, 0.3, 1, 3, 10, 100]
ALPHA, STARTS, DRAWS = 0.05, 3, 2000


def fit(method, null, spread, sample):
    """Fit the response in units that give it this standard deviation."""
    y = spread * sample.y / sample.y.std()
    starts = STARTS if method == "paper" else None
    return qs.SparseNetwork(y, sample.X, method=method).fit(
        alpha=ALPHA, null=null, draws=DRAWS, starts=starts, seed=sample.seed, n_jobs=1
    )


def false_alarms(scenarios, settings):
    """The share of runs that report a needle, with its exact confidence interval."""
    methods = {str(setting): partial(fit, *setting) for setting in settings}
    runs = qs.studies.run(scenarios, methods, repetitions=RUNS, progress=False).runs
    rows = []
    for (scenario, label), alarms in runs.groupby(["scenario", "method"], sort=False)["any_needle"]:
        interval = binomtest(int(alarms.sum(skipna=False)), RUNS).proportion_ci()
        rows.append((scenario, *methods[label].args, alarms.mean(), *interval))
    return pd.DataFrame(rows, columns=["data", "method", "null", "spread", "rate", "low", "high"])


# %% tags=["hide"]
noise = qs.studies.scenario("N-normal")
print(
    f"Each rate comes from {RUNS} samples of {noise.n} rows and {noise.p} features, at "
    f"`alpha={ALPHA}`. The published method takes the best of {STARTS} starts. Bars and brackets "
    "are 95% intervals."
)

# %% [markdown]
# ## The units of the response
#
# Grams or milligrams should make no difference. Here the same Gaussian samples are fitted in
# different units, each method with its own default null.

# %%
methods = [("paper", "gaussian"), ("calibrated", "permutation")]
units = false_alarms("N-normal", [(*method, spread) for method in methods for spread in SPREADS])

# %% tags=["hide"] caption="False alarms against the standard deviation of the response"
NAMES = {"paper": "Paper", "calibrated": "Default"}
figure, panel = plt.subplots(figsize=(7, 3.8), layout="constrained")
for method, colour, marker in (("paper", "#D55E00", "o"), ("calibrated", "#009E73", "s")):
    own = units[units["method"] == method]
    bars = [own["rate"] - own["low"], own["high"] - own["rate"]]
    panel.errorbar(own["spread"], own["rate"], bars, c=colour, marker=marker, label=NAMES[method])
panel.axhline(ALPHA, color="black", linestyle=":", label="alpha")
panel.set(xscale="log", xlabel="Standard deviation of y", ylabel="Share of runs with a needle")
panel.set_xticks(SPREADS, map(str, SPREADS))
panel.legend(frameon=False)
plt.show()

# %% tags=["hide"]
rates = units.pivot(index="spread", columns="method", values="rate")
print(
    f"The published method's rate goes from {rates['paper'].iloc[0]:.1%} in the first units to "
    f"{rates['paper'].iloc[-1]:.1%} in the last. The default's lowest and highest rates are "
    f"{rates['calibrated'].min():.1%} and {rates['calibrated'].max():.1%}."
)

# %% [markdown]
# The paper's theorem is about a local minimum: at the threshold, the empty network is one with
# probability 1 - `alpha`. That uses the slope of softplus at zero, which is a half. A response in
# large units needs large weights, and far from zero the slope is one. There a feature buys twice
# the fit for the same penalty, so another minimum lies below the empty network, and the solver
# finds it.
#
# If that is the cause, then in large units the method should behave like a square-root lasso at
# half the lasso's own threshold. One sample shows it:

# %%
sample = qs.studies.scenario("N-normal")(0)
network = fit("paper", "gaussian", SPREADS[-1], sample)
lasso = qs.SparseLinear(sample.y, sample.X).fit(lam=network.lam)
print(f"The lasso's own threshold: {qs.qut(sample.X).lam:.2f}. The network's: {network.lam:.2f}.")
print(f"Needles of the network: {len(network.needles)}. Of the lasso there: {len(lasso.needles)}.")
print(f"In both: {np.sum(network.support & lasso.support)}.")

# %% [markdown]
# The default standardises the response and sets its threshold for the largest slope.
#
# ## Skewed data
#
# The paper simulates its threshold from Gaussian noise. When the features and the noise both have
# long tails, as unlogged expression levels do, an extreme response can meet an extreme value of
# some feature by chance. That gives a correlation which Gaussian noise almost never reaches.
# Permuting the observed response keeps its extremes in the null.
#
# To keep the units out of it, the response here has the smallest standard deviation above.

# %%
scenarios = {
    "normal X, normal noise": "N-normal",
    "normal X, t(3) noise": "N-t",
    "log-normal X, t(3) noise": "N-lognormal-t",
    "log-normal X, log-normal noise": "N-lognormal",
}
methods = [("paper", "gaussian"), ("paper", "permutation"), ("calibrated", "permutation")]
skewed = false_alarms(scenarios, [(*method, SPREADS[0]) for method in methods])

# %% tags=["hide"]
skewed["fit"] = skewed["method"].map(NAMES) + ", " + skewed["null"] + " null"
skewed["cell"] = [
    f"{row.rate:.1%} ({row.low:.1%} to {row.high:.1%})" for row in skewed.itertuples()
]
skewed.pivot(index="data", columns="fit", values="cell").loc[
    list(scenarios), skewed["fit"].unique()
]

# %% [markdown]
# ## What to use
#
# Use the default to find features, and `method="paper"` to reproduce the paper. With the published
# method, `null="permutation"` answers skewness but not the units.
#
# False alarms are half of the question. The [simulation](simulation.md) has the other half: which
# method finds the needles when there are some.
