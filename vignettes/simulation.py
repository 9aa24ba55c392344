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
