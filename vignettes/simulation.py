# %% [markdown]
# # The paper's simulation
#
# Sardy, Hengartner, Bobenko and Lin ("What needles do sparse neural networks find in nonlinear
# haystacks", section 3) ask how often their method recovers a sparse network exactly. This page
# repeats that study with `method="paper"`, and puts the default method on the same samples.
#
# ## The design
#
# The paper's truth has h neurons, each the shifted softplus of a difference of two features:
# `y = 10 + sum(softplus(x_b - x_a) - log 2) / sqrt(h) + 0.1 * noise`. There are 300 rows of p1
# standard normal features, and the fitted network has p2 neurons. That is the built-in scenario
# `P<h>`. Every run is judged at the same 30,000 new points.

# %%
import os
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

import qutsparse as qs

QUICK = os.environ.get("QUTSPARSE_QUICK") == "1"
RUNS, UNPENALISED_RUNS = (2, 1) if QUICK else (40, 20)
PAIRS = [1, 2] if QUICK else [1, 2, 4]
SIZES = [16, 32] if QUICK else [16, 32, 64, 128, 256, 512]
MULTIPLES = [0.7, 1.0] if QUICK else [0.5, 0.7, 1.0, 1.4, 2.0, 2.8]
NARROW = SIZES[0]
NEW = np.random.default_rng(0).standard_normal((max(SIZES), 30_000)).T


def draw(h, p1, rng):
    sample = qs.studies.scenario(f"P{h}", p=p1)(rng)
    (first, _), (output, intercept) = sample.layers
    used = np.flatnonzero(sample.support)
    neurons = np.logaddexp(0, NEW[:, used] @ first[:, used].T) - np.log(2)
    return replace(sample, X_new=NEW[:, :p1], truth_new=neurons @ output[0] + intercept)


# %% [markdown]
# The paper starts its solver either at the true weights, which only a simulation knows, or at one
# random point. With one hidden layer the threshold does not depend on p2, so each sample needs it
# once.

# %%
thresholds = {}


def fit(start, p2, multiple, sample):
    options = {"seed": sample.seed, "n_jobs": 1, "progress": False}
    if start == "default":
        return qs.SparseNetwork(sample.y, sample.X, hidden=p2).fit(**options)
    if sample.seed not in thresholds:
        thresholds[sample.seed] = qs.qut(sample.X, hidden=p2, **options).lam
    return qs.SparseNetwork(sample.y, sample.X, hidden=p2, method="paper").fit(
        lam=multiple * thresholds[sample.seed],
        starts=1,
        start_params=sample.layers if start == "truth" else None,
        **options,
    )


# %% [markdown]
# There are two criteria. The paper's is the **pattern**: the first layer's zeros are all in the
# right places, up to the order of the neurons. The looser one is the **set**: the right features
# are selected, however the neurons share them.


# %%
def right_pattern(res, sample):
    found, true = res.layers[0][0] != 0, sample.layers[0][0] != 0
    return sorted(found.tolist()) == sorted(true.tolist())


MEASURES = {
    "pattern": right_pattern,
    "objective": lambda res, sample: res.objective,
    "neurons": lambda res, sample: res.n_neurons,
    "converged": lambda res, sample: res.converged,
}


def simulate(name, cells, settings, runs):
    """A row for each run of each setting (start, p2, multiple) in each cell (h, p1)."""
    folder = None if QUICK else os.environ.get("QUTSPARSE_CHECKPOINTS")
    scenarios = {f"P{h} p={p1}": (h, p1) for h, p1 in cells}
    methods = {str(setting): setting for setting in settings}
    study = qs.studies.run(
        {label: partial(draw, *cell) for label, cell in scenarios.items()},
        {label: partial(fit, *setting) for label, setting in methods.items()},
        repetitions=runs,
        measures=MEASURES,
        checkpoint=Path(folder, f"{name}.jsonl") if folder else None,
        progress=False,
    )
    rows = study.runs.rename(columns={"exact_recovery": "set"})
    assert rows["error"].isna().all(), "a run failed"
    rows[["h", "p1"]] = pd.DataFrame(rows["scenario"].map(scenarios).tolist())
    rows[["start", "p2", "multiple"]] = pd.DataFrame(rows["method"].map(methods).tolist())
    return rows


cells = [(h, p1) for h in PAIRS for p1 in SIZES]
settings = [(start, p2, 1.0) for start in ("truth", "random", "default") for p2 in SIZES]
settings += [(start, NARROW, times) for start in ("truth", "random") for times in MULTIPLES]
penalised = simulate("penalised", cells, settings, RUNS)
grid = penalised[penalised["multiple"] == 1]

# %%
small = [(h, p1) for h, p1 in cells if h <= 2 and (not QUICK or p1 > NARROW)]
with warnings.catch_warnings():
    warnings.simplefilter("ignore", qs.ConvergenceWarning)  # counted below
    settings = [("truth", NARROW, 0.0), ("random", NARROW, 0.0)]
    unpenalised = simulate("unpenalised", small, settings, UNPENALISED_RUNS)

# %% tags=["hide"]
print(
    f"Each cell has **{RUNS} runs**, and {UNPENALISED_RUNS} without the penalty; the paper has "
    f"100. A share therefore has a standard error of up to {0.5 / np.sqrt(RUNS):.2f}. The methods "
    "and widths of one h and p1 share their samples."
)
STARTS = {
    "truth": "Paper, from the truth",
    "random": "Paper, one random start",
    "default": "Default",
}
COLOURS = {"truth": "#0072B2", "random": "#D55E00", "default": "#009E73"}


def heat_maps(measure, title, top=1.0, colours="cividis"):
    size = (3.1 * len(PAIRS) + 0.4, 8.4)
    figure, panels = plt.subplots(3, len(PAIRS), figsize=size, layout="constrained")
    for (start, h), part in grid.groupby(["start", "h"]):
        panel = panels[list(STARTS).index(start), PAIRS.index(h)]
        means = part.pivot_table(measure, "p2", "p1").to_numpy()
        image = panel.imshow(means, colours, vmin=0, vmax=top, origin="lower", aspect="auto")
        for (row, column), mean in np.ndenumerate(means):
            ink = "white" if sum(image.to_rgba(mean)[:3]) < 1.5 else "black"
            panel.text(column, row, f"{mean:.2f}", ha="center", va="center", color=ink, size=8)
        panel.set_title(f"{STARTS[start]}, h = {h}", size=10)
        panel.set_xticks(range(len(SIZES)), SIZES)
        panel.set_yticks(range(len(SIZES)), SIZES)
    figure.supxlabel("Features, p1")
    figure.supylabel("Neurons, p2")
    figure.suptitle(f"{title}, {RUNS} runs a cell")
    plt.show()


# %% [markdown]
# ## Exact recovery: the paper's Figure 1

# %% tags=["hide"] caption="Heat maps of the share of runs with the right first-layer pattern"
heat_maps("pattern", "Share of runs with the right pattern")

# %% tags=["hide"] caption="Heat maps of the share of runs with the right set of features"
heat_maps("set", "Share of runs with the right set of features")

# %% [markdown]
# The paper finds a regime in which the pattern is recovered with high probability, and better
# results from the truth than from a random start. Its text gives no figures to compare cell by
# cell. The table averages each of our maps.

# %%
by_start = grid.groupby(["h", "start"])[["pattern", "set", "neurons", "prediction_error"]].mean()
by_start.round(2).reset_index().set_index("h")

# %% [markdown]
# The rows of a map from the truth are the same by construction. That start has the true output
# weights too, so the spare neurons begin at zero with no gradient, and stay there.
#
# A random start does not fail for want of a better solver. Compare the two starts' objectives on
# the same samples, where the truth has more than one neuron:

# %%
several = grid[grid["h"] > 1].pivot(index=["h", "p1", "p2", "repetition"], columns="start")
objectives, neurons = several["objective"], several["neurons"]
pd.DataFrame(
    {
        "mean objective, from the truth": objectives["truth"],
        "mean objective, random start": objectives["random"],
        "random start is lower": objectives["random"] < objectives["truth"] - 1e-6,
        "random start ends with one neuron": neurons["random"] == 1,
    }
).groupby("h").mean().round(2)

# %% [markdown]
# The output weights have unit norm, so h equal neurons get `1 / sqrt(h)` each, while a lone neuron
# gets all of it. The same linear effect therefore costs less penalty in one neuron. The true
# pattern is then only a local minimum, and the best of many starts will not return it. The paper
# expects the opposite: that more starts bring the result towards that of the true start.
#
# The default aims at the set. It can leave a neuron small weights on another neuron's needles, or
# add a neuron. The pattern counts either as a failure, so read the default's needles
# rather than its wiring.
#
# ## Prediction: the paper's Figure 2
#
# The error is the root mean square distance from the true function at the new points.

# %% tags=["hide"] caption="Heat maps of the mean prediction error at the threshold"
heat_maps("prediction_error", "Prediction error", top=0.3, colours="cividis_r")

# %% tags=["hide"] caption="Prediction error against p1, with and without the penalty"
narrow = pd.concat([penalised, unpenalised]).query("p2 == @NARROW and h <= 2")
figure, panels = plt.subplots(1, 2, figsize=(9, 4.4), sharey=True, layout="constrained")
for (h, start, multiple), part in narrow.query("multiple in (0, 1)").groupby(
    ["h", "start", "multiple"]
):
    errors = part.groupby("p1")["prediction_error"].mean()
    label = STARTS[start] + ("" if multiple else ", no penalty")
    panel = panels[h - 1]
    panel.plot(errors, "o-" if multiple else "x--", color=COLOURS[start], label=label)
    panel.set(xscale="log", yscale="log", xlabel="Features, p1", title=f"h = {h}, p2 = {NARROW}")
    panel.set_xticks(SIZES, SIZES)
    panel.set_xticks([], minor=True)
panels[0].set_ylabel("Mean prediction error")
panels[0].yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
panels[0].set_yticks([], minor=True)
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()

# %% tags=["hide"]
errors = narrow.pivot_table("prediction_error", ["start", "h", "p1"], "multiple").dropna()
helps = (errors[1.0] < errors[0.0]).groupby("start").agg(["sum", "size"])
print(
    "The paper finds that the penalty improves prediction when p1 is large and h is small. Here it "
    f"helps in {helps.loc['random', 'sum']} of {helps.loc['random', 'size']} cells from a random "
    f"start, and in {helps.loc['truth', 'sum']} of {helps.loc['truth', 'size']} from the truth. An "
    "unpenalised fit from the truth keeps only the h true neurons, and so has little room to "
    f"overfit when p1 is small. We fit without the penalty only at p2 = {NARROW}, where the paper "
    "has the whole grid, because wide dense networks are slow. Of those fits, "
    f"{1 - unpenalised['converged'].mean():.0%} stopped at the limit on steps."
)

# %% [markdown]
# ## Smaller and larger multiples of the threshold

# %% tags=["hide"] caption="Exact recovery against the multiple of the threshold"
scaled = penalised.query("p2 == @NARROW and start != 'default'")
shares = scaled.groupby(["h", "start", "multiple"])[["pattern", "set"]].mean()
figure, panels = plt.subplots(1, len(PAIRS), figsize=(9, 3.9), sharey=True, layout="constrained")
for h, panel in zip(PAIRS, panels, strict=True):
    for start in ("truth", "random"):
        for measure, line in (("pattern", "o-"), ("set", "x--")):
            label = f"{STARTS[start]}: {measure}"
            panel.plot(shares.loc[(h, start), measure], line, color=COLOURS[start], label=label)
    panel.axvline(1, color="grey", linewidth=0.7)
    panel.set(xscale="log", xlabel="Multiple of the threshold", title=f"h = {h}, p2 = {NARROW}")
    panel.set_xticks(MULTIPLES, MULTIPLES)
    panel.set_xticks([], minor=True)
panels[0].set_ylabel("Share recovered, over all p1")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
plt.show()

# %% tags=["hide"]
print(
    "The paper reports that neither smaller nor larger multiples did as well as the threshold. By "
    "its criterion, from the truth, we find:\n"
)
for h in PAIRS:
    own = shares.loc[(h, "truth"), "pattern"]
    best = f"{own.max():.2f} at the best multiple, {own.idxmax()}" if own.any() else "no better"
    print(f"- h = {h}: {own[1.0]:.2f} at the threshold, and {best}.")

# %% [markdown]
# Smaller multiples are worse here too, but larger ones can be better. A likely cause is that the
# threshold assumes the slope of softplus at zero, which is a half. Where the signal carries a
# neuron up the steeper side, noise features pull harder than that allows for.
# [The units of the response](why_the_default_differs.md) have the same effect.
#
# The paper does not give its learning rate, its starting distribution or when it stops. Our solver
# runs until it settles, so a solver that stops early may behave differently.
