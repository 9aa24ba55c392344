# %% [markdown]
# # A tour of sparsity
#
# A model can be sparse in features, in groups of features, in curves or in examples. Each kind
# comes from a corner, in the penalty or in the loss. The reference pages are
# [linear and additive models](../docs/linear-models.md) and
# [support vector machines](../docs/support-vector-machines.md).

# %%
import os
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import entr, expit

import qutsparse as qs

QUICK = os.environ.get("QUTSPARSE_QUICK") == "1"
RUNS, FOLDS, POINTS = (3, 2, 100) if QUICK else (200, 10, 1000)
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"

# %% [markdown]
# ## The penalties' unit balls
#
# A penalised fit is the point where the contours of the loss first touch a ball of the penalty.
# They tend to touch at a corner or an edge, and there some coefficients are exactly zero. Below,
# b1 and b2 form one group and b3 is a group of its own. Group weights are left out, and the
# first three penalties are drawn without groups.


# %%
def positive_norm(b1, b2):
    return np.hypot(np.maximum(b1, 0), np.maximum(b2, 0))


penalties = {
    "ridge": lambda b1, b2, b3: b1**2 + b2**2 + b3**2,
    "lasso": lambda b1, b2, b3: abs(b1) + abs(b2) + abs(b3),
    "lhalf": lambda b1, b2, b3: abs(b1) ** 0.5 + abs(b2) ** 0.5 + abs(b3) ** 0.5,
    "group": lambda b1, b2, b3: np.hypot(b1, b2) + abs(b3),
    "coop": lambda b1, b2, b3: positive_norm(b1, b2) + positive_norm(-b1, -b2) + abs(b3),
}

# %% tags=["hide"] caption="Slices of five unit balls, within a group and between groups"
across, up = np.meshgrid(*2 * [np.linspace(-1.2, 1.2, 481)])
figure, panels = plt.subplots(2, 5, figsize=(9.5, 4.4), layout="constrained")
for (name, penalty), column in zip(penalties.items(), panels.T, strict=True):
    slices = {"b2": penalty(across, up, 0), "b3": penalty(across, 0, up)}
    for panel, (label, values) in zip(column, slices.items(), strict=True):
        panel.contourf(across, up, values, [-1, 1], colors=BLUE, alpha=0.3)
        panel.contour(across, up, values, [1], colors=BLUE)
        panel.axhline(0, color="grey", linewidth=0.5)
        panel.axvline(0, color="grey", linewidth=0.5)
        panel.set(aspect="equal", xticks=[], yticks=[], xlabel="b1", ylabel=label)
    column[0].set_title(name)
for panel, words in zip(panels[:, 0], ["Within a group\nb2", "Between groups\nb3"], strict=True):
    panel.set_ylabel(words)
plt.show()

# %% [markdown]
# Ridge has no corner, so it selects nothing. The lasso has corners on every axis. `"lhalf"` has
# sharper ones, at the price of convexity. The group lasso is round within a group, so a group
# enters whole. The cooperative lasso is round only where a group's signs agree.
#
# ## Group against cooperative lasso
#
# The cooperative lasso (Chiquet, Grandvalet and Charbonnier) bets that the effects within a group
# share a sign. Here two groups matter. Their coefficients all have one size, and either agree in
# sign or alternate.

# %%
ROWS, GROUPS, WIDTH = 100, 20, 6
groups = np.repeat(np.arange(GROUPS), WIDTH)
SIGNS = {"agree": np.ones(WIDTH), "alternate": np.resize([1, -1], WIDTH)}
SIZES = [0.3, 0.6] if QUICK else [0.1, 0.15, 0.2, 0.3, 0.4, 0.6]


def grouped_sample(signs, size, rng):
    beta = np.zeros(GROUPS * WIDTH)
    beta[: 2 * WIDTH] = size * np.concatenate([SIGNS[signs], -SIGNS[signs]])
    X, X_new = rng.standard_normal((2, ROWS, len(beta)))
    y = X @ beta + rng.standard_normal(ROWS)
    return qs.studies.Sample(y, X, beta != 0, X_new, X_new @ beta, {"groups": groups})


scenarios = {
    f"{signs} {size}": partial(grouped_sample, signs, size) for signs in SIGNS for size in SIZES
}
study = qs.studies.run(scenarios, ["group", "coop"], repetitions=RUNS, progress=False)

# %% tags=["hide"] caption="True positive rate and prediction error of the two penalties, by signs"
MEASURES = {"true_positive_rate": "Share of needles found", "prediction_error": "Prediction error"}
table = study.table
table["signs"] = table["scenario"].str.split().str[0]
figure, panels = plt.subplots(
    2, 2, figsize=(8, 5.6), sharex=True, sharey="row", layout="constrained"
)
for row, (measure, words) in zip(panels, MEASURES.items(), strict=True):
    for panel, signs in zip(row, SIGNS, strict=True):
        for method, colour, marker in (("group", BLUE, "o"), ("coop", VERMILION, "s")):
            own = table[(table["signs"] == signs) & (table["method"] == method)]
            bars = 2 * own[f"{measure}_se"]
            panel.errorbar(SIZES, own[measure], bars, color=colour, marker=marker, label=method)
        panel.set_title(f"Signs {signs}", size=10)
    row[0].set_ylabel(words)
panels[0, 0].legend(frameon=False)
figure.supxlabel("Size of each coefficient", size=10)
plt.show()

# %% tags=["hide"]
means = table.groupby(["signs", "method"])["true_positive_rate"].mean()
print(
    f"Both are at their thresholds. Each point is the mean of {RUNS} runs, with two standard "
    "errors. Over all sizes, where signs agree the cooperative lasso finds "
    f"{means['agree', 'coop']:.0%} of the needles and the group lasso "
    f"{means['agree', 'group']:.0%}. Where they alternate the shares are "
    f"{means['alternate', 'coop']:.0%} and {means['alternate', 'group']:.0%}."
)

# %% [markdown]
# ## Additive curves: the strength of concrete
#
# Give each feature a small spline basis and make that basis a group. The group lasso then selects
# curves. The data are from Yeh (1998), through the R package modeldata (MIT).

# %% caption="The fitted curve of each selected feature of the concrete data, with the residuals"
strength, mixes = qs.datasets.load_concrete()
additive = qs.SparseAdditive(strength, mixes).fit()
additive.plot("effects")

# %%
held_out = additive.compare("lasso_cv", folds=FOLDS).table
additive.table[["importance", "nonlinear"]].round(2)

# %% tags=["hide"]
print(
    f"`nonlinear` is the share of a curve's variance that a line misses. The model keeps "
    f"{len(additive.needles)} of the {mixes.shape[1]} features. Over {FOLDS} folds its held-out "
    f"mean squared error is {held_out.loc['qutsparse', 'error']:.0f}, against "
    f"{held_out.loc['lasso_cv', 'error']:.0f} for a cross-validated linear lasso. A mix was often "
    "tested at several ages, and these folds split rows, so errors on a new mix may be larger."
)

# %% [markdown]
# ## Classification: response to chemotherapy
#
# Which genes predict a complete response of breast cancer to chemotherapy? The data are from Hess
# et al. (2006), through the R package simone (GPL >= 2). Their genes were chosen on these same
# patients, so every accuracy below is optimistic, and the threshold's `alpha` does not hold.

# %% caption="The genes that the network and two lassos select"
response, genes = qs.datasets.load_hess_pcr()
network = qs.SparseNetwork(response, genes, family="binomial").fit()
comparison = network.compare(["lasso_qut", "lasso_cv"], folds=FOLDS)
comparison.plot()

# %%
comparison.table[["n_needles", "error", "error_se", "auc", "auc_se"]].round(2)

# %% tags=["hide"]
auc, counts = comparison.table["auc"], comparison.table["n_needles"]
guessing = 2 * (entr(response.mean()) + entr(1 - response.mean()))
print(
    "`error` is the held-out deviance of a patient, and giving everyone the overall rate of "
    f"response scores {guessing:.2f}. The network (`qutsparse`) keeps "
    f"{counts['qutsparse']} of the {genes.shape[1]} genes, for an AUC of {auc['qutsparse']:.2f}. "
    f"The lasso at its threshold keeps {counts['lasso_qut']}, for {auc['lasso_qut']:.2f}. The "
    "shortest list need not predict best: many correlated genes can each add a little. To predict "
    "from data like these, take `predict(average=True)`, which uses every gene and has an AUC of "
    f"{auc['qutsparse_averaged']:.2f}."
)

# %% [markdown]
# ## Losses and their support vectors
#
# A row whose loss is flat at the solution has no say in it, and the rest are the support vectors.
# The hinge is flat for every row that is safely on its own side. That sparsity has a price: the
# hinge estimates only which class is likelier. Losses that estimate more of the probability keep
# more rows. These simulated data have a known probability to check against.

# %%
rng = np.random.default_rng(0)
points = rng.standard_normal((POINTS, 2))
chance = expit(points @ [2.5, 1.5])
labels = rng.binomial(1, chance)
LOW, HIGH = 0.25, 0.75
intervals = {
    "hinge": None,
    "asymmetric_hinge": (LOW, LOW),
    "double_hinge": (LOW, HIGH),
    "truncated_logistic": (LOW, HIGH),
    "squared_hinge": None,
}
machines = {
    loss: qs.SupportVectorMachine(labels, points, loss=loss, interval=interval).fit(C=10)
    for loss, interval in intervals.items()
}

# %% tags=["hide"] caption="Five losses, and below each the rows that it keeps as support vectors"
f = np.linspace(-3, 3, 301)
entropy = entr(LOW) + entr(1 - LOW)  # the same at HIGH
hinges = np.maximum(0, [1 - f, 1 + f])
double = np.maximum(0, entropy - np.minimum(LOW * f, HIGH * f))
truncated = np.maximum(-np.log(HIGH), np.logaddexp(0, -f))
curves = {
    "hinge": hinges,
    "asymmetric_hinge": hinges * [[1 - LOW], [LOW]],
    "double_hinge": [double, double[::-1]],
    "truncated_logistic": [truncated, truncated[::-1]],
    "squared_hinge": hinges**2,
}
figure, panels = plt.subplots(2, 5, figsize=(10.5, 4.8), sharey="row", layout="constrained")
for (loss, machine), (top, bottom) in zip(machines.items(), panels.T, strict=True):
    kept = np.isin(np.arange(POINTS), machine.support_vectors)
    bottom.scatter(*points[~kept].T, s=5, color="lightgrey", linewidths=0)
    bottom.scatter(*points[kept].T, s=6, c=np.where(labels[kept], VERMILION, BLUE), linewidths=0)
    top.plot(f, curves[loss][0], color=VERMILION, label="class 1")
    top.plot(f, curves[loss][1], "--", color=BLUE, label="class 0")
    top.set(title=loss, xlabel="Score", ylim=(-0.1, 3))
    bottom.set(xlabel=f"{machine.n_support} support vectors", xticks=[], yticks=[])
panels[0, 0].set_ylabel("Loss")
panels[0, 1].legend(frameon=False, fontsize=9)
plt.show()

# %% [markdown]
# With a flexible kernel, such as this Gaussian one, the share of support vectors tends to a limit
# as the rows grow. The true probability p and the interval (lo, hi) fix it: the mean of
# `min(1, p / lo, (1 - p) / (1 - hi))`, with lo = hi = 1/2 for the hinge. A finite sample usually
# needs more. The squared hinge keeps every row whose class is uncertain.


# %%
def limit(loss):
    low, high = intervals[loss] or (0.5, 0.5)
    return np.minimum(1, np.minimum(chance / low, (1 - chance) / (1 - high))).mean()


pd.DataFrame(
    {
        "share of support vectors": {loss: res.support_share for loss, res in machines.items()},
        "limit": {loss: limit(loss) for loss in machines},
    }
).drop("squared_hinge").round(2)

# %% [markdown]
# The double hinge tells whether the probability is below, inside or above its interval, so it can
# decline to decide. Here it does so for the patients above, each judged by a machine that did not
# see them.

# %%
fold = np.random.default_rng(0).permutation(len(response)) % FOLDS
decisions = pd.concat(
    qs.SupportVectorMachine(
        response[fold != k], genes[fold != k], loss="double_hinge", interval=(LOW, HIGH)
    )
    .fit(folds=FOLDS)
    .predict(genes[fold == k])
    for k in range(FOLDS)
)
words = {0: "no response", 1: "complete response", "reject": "undecided"}
pd.crosstab(response.map(words).rename("Outcome \\ decision"), decisions.map(words))
