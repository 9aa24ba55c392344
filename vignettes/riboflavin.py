# %% [markdown]
# # Which genes drive riboflavin production?
#
# Sardy, Hengartner, Bobenko and Lin ("What needles do sparse neural networks find in nonlinear
# haystacks", section 4) ask which genes of *Bacillus subtilis* affect its production of riboflavin,
# and whether they act linearly. This page sets their claims beside our results, then fits the
# package's default. Nobody knows the true genes. There is also [a version in R](riboflavin_r.md).
#
# The data are from DSM and Bühlmann, Kalisch and Meier (2014), through the R package hdi (GPL).

# %%
import os

import pandas as pd

import qutsparse as qs

QUICK = os.environ.get("QUTSPARSE_QUICK") == "1"
STARTS, HALVES = (4, 4) if QUICK else (100, 100)

y, X = qs.datasets.load_riboflavin()
print(f"{X.shape[0]} samples, {X.shape[1]} genes")

# %% [markdown]
# ## The paper's analysis
#
# The paper uses 8 neurons and 100 starts. It compares its needles with those of R's `cv.glmnet`
# and of Lasso-Zero, and names two genes by their positions. `compare()` runs glmnet if
# [R is set up](../docs/r.md); otherwise this page takes scikit-learn's cross-validated lasso.

# %%
model = qs.SparseNetwork(y, X, method="paper", hidden=8)
paper = model.fit(starts=STARTS)
linear = paper.compare("lasso_cv" if QUICK else None).needles
lasso_name = "glmnet_1se" if "glmnet_1se" in linear else "lasso_cv"
lasso = linear[lasso_name]

seeds = [] if QUICK else range(5)  # Lasso-Zero is slow, and random
lasso_zero = [paper.compare("lasso_zero", seed=seed).needles["lasso_zero"] for seed in seeds]
named = list(X.columns[[2564 - 1, 4003 - 1]])


# %% tags=["hide"]
def among(needles):
    return ", ".join(gene for gene in named if gene in needles) or "neither"


answers = pd.Series([", ".join(sorted(genes)) for genes in lasso_zero]).value_counts()
by_seed = "<br>".join(
    f"{genes} ({count} of {len(seeds)} seeds)" for genes, count in answers.items()
)
pd.DataFrame(
    [
        ("Threshold", "1.965", f"{paper.lam:.3f} ± {paper.threshold.mc_error:.3f} (Monte Carlo)"),
        ("Live neurons", "1", paper.n_neurons),
        ("Needles", "30", len(paper.needles)),
        ("Needles of the lasso", "30", f"{len(lasso)} (`{lasso_name}`)"),
        ("Needles in both", '"essentially the same"', len(set(lasso) & set(paper.needles))),
        ("Genes 2564 and 4003 in the lasso", "both", among(lasso)),
        ("Genes 2564 and 4003 in the network", "not stated", among(paper.needles)),
        ("Lasso-Zero", "genes 2564 and 4003", by_seed or "not run"),
    ],
    columns=["", "The paper", "Here"],
).set_index("")

# %% [markdown]
# ## Where we differ
#
# **The number of needles.** The objective is not convex. To see its local minima, fix the penalty
# at the paper's value and keep the result of every start.

# %%
fits = [model.fit(lam=1.965, starts=1, seed=seed) for seed in range(STARTS)]
ends = pd.DataFrame(
    {
        "objective": [round(res.objective, 4) for res in fits],
        "needles": [len(res.needles) for res in fits],
        "neurons": [res.n_neurons for res in fits],
        "shared with the lasso": [len(set(res.needles) & set(lasso)) for res in fits],
    }
)
ends.value_counts().sort_index().reset_index(name="starts").set_index("objective")

# %% tags=["hide"]
best = min(fits, key=lambda res: res.objective)
nearest = min(fits, key=lambda res: abs(len(res.needles) - 30))
print(
    f"The best minimum has {len(best.needles)} needles. The one whose count is nearest the paper's "
    f"30 has {len(nearest.needles)}, and shares {len(set(best.needles) & set(nearest.needles))} "
    f"with the best. Its objective is only {nearest.objective / best.objective - 1:.2%} higher. "
    "So the count turns on which minimum a solver reaches. The paper gives no objective and no "
    "list of genes, so we cannot tell which it reached.\n"
)
if lasso_zero:
    both = sum(set(named) <= set(genes) for genes in lasso_zero)
    only = sum(set(named) == set(genes) for genes in lasso_zero)
    print(
        "**Lasso-Zero** adds random columns and simulates its threshold, so its answer depends on "
        f"the seed. Of {len(seeds)} seeds, {both} select both of the paper's genes and {only} "
        "select those alone. Ours is a separate implementation, not the authors' code.\n"
    )
weights, bias = best.layers[0]
score = X @ weights[0] + bias[0]
print(
    "**One neuron** is the paper's reason to call the effect linear. The fit is indeed almost a "
    f"line: its correlation with the neuron's input is {abs(score.corr(best.fittedvalues)):.4f} in "
    "size. But one neuron can bend, and the [simulation](simulation.md) shows this objective "
    "preferring one neuron when the truth has several. The count is not a test of linearity."
)

# %% [markdown]
# ## The default fit
#
# An l1 penalty shrinks the real effects, and other genes then take up what is left. The default
# method does not shrink: each needle must improve the fit by more than chance would. Its search has
# no random starts, and its threshold comes from permuting the response
# ([why it differs](why_the_default_differs.md)).

# %%
res = qs.SparseNetwork(y, X).fit()
print(res.summary())

# %% caption="The permutation null distribution, with the threshold and the observed statistic"
res.plot("null")

# %% tags=["hide"]
print(
    f"The default keeps {len(res.needles)} genes. The published method also has "
    f"{', '.join(gene for gene in res.needles if gene in paper.needles) or 'none of them'}. "
    f"Tested one by one, {(res.table['shape'] == 'linear').sum()} of the {len(res.needles)} act "
    "linearly. The threshold guards against reporting genes when none matters. It does not certify "
    "each gene in the list."
)

# %% [markdown]
# ## How sure are the four genes?
#
# Genes that are expressed together are hard to tell apart, and a batch that nobody recorded can
# move many of them with the response. Each gene's probability allows for that
# [background](../docs/findings.md#hidden-batches).

# %%
res.table[["stands_for"]].assign(
    probability=res.features["probability"].round(2),
    stand_ins=res.table["stand_ins"].map(", ".join),
)

# %% caption="Each gene's probability, with the findings marked and the needles ringed"
res.plot("findings")

# %% tags=["hide"]
for sentence in res.summary().lead:
    print(f"- {sentence}")

# %% [markdown]
# ## Stability
#
# `stability()` redoes the whole fit, threshold included, on random halves of the samples.

# %% caption="The share of half-samples that select each gene, against the cutoff for stability"
stability = res.stability(subsamples=HALVES)
stability.plot()

# %% tags=["hide"]
own = stability.frequencies[res.needles]
print(
    f"Of {HALVES} halves, the shares that select the needles are: "
    f"{', '.join(f'{gene} {share:.0%}' for gene, share in own.items())}. A gene counts as stable "
    f"from {stability.cutoff:.0%}, and **{len(stability.stable) or 'no'} genes are stable**. A "
    f"half has about {len(y) // 2} samples, and selects {stability.frequencies.sum():.1f} genes on "
    "average."
)

# %% [markdown]
# These frequencies are low. Half the samples have much less power, and correlated genes share their
# selections, so this does not show that the needles are false. It does show that these data cannot
# confirm any one of them. The evidence that some genes matter is strong; the findings
# are where an experiment should start.
