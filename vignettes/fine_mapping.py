# %% [markdown]
# # Fine-mapping beside susieR
#
# Neighbouring variants are inherited together, so the one most associated with a trait is often not
# the one that acts. Fine-mapping asks for small sets that each very likely hold one that does.
#
# The data are 574 people's genotypes in one region, with a trait that was simulated from three of
# the variants. They are from Wang, Sarkar, Carbonetto and Stephens (2020), in the R package susieR
# (BSD-3-Clause). This page needs that package, and [R inside Python](../docs/r.md#r-inside-python).

# %%
import numpy as np
import pandas as pd
from rpy2.robjects import r

import qutsparse as qs

r('data(N3finemapping, package = "susieR")')
X = pd.DataFrame(qs.r.to_python(r("unname(N3finemapping$X)"))).rename(
    columns=lambda j: f"snp{j + 1}"
)
y = pd.Series(qs.r.to_python(r("N3finemapping$Y[, 1]")), name="trait")
truth = set(X.columns[np.flatnonzero(r("N3finemapping$true_coef[, 1]"))])
print(X.shape, sorted(truth))

# %% [markdown]
# ## The findings

# %% caption="Each variant's probability, with the findings marked"
res = qs.SparseNetwork(y, X).fit()
res.plot("findings")

# %% [markdown]
# ## Beside susieR
#
# susieR calls its findings credible sets, and asks the same of them: a probability of 0.95, and
# members that are correlated at 0.5 or more.

# %%
theirs = r("susieR::susie(N3finemapping$X, N3finemapping$Y[, 1], L = 10)$sets$cs")
sets = {
    "qutsparse": res.findings["members"].tolist(),
    "susieR": [[f"snp{j}" for j in members] for members in theirs],
}
pd.DataFrame(
    [
        (method, len(members), ", ".join(sorted(truth & set(members))) or "none")
        for method, found in sets.items()
        for members in sorted(found, key=len)
    ],
    columns=["method", "members", "true variant held"],
).set_index("method")

# %% [markdown]
# ## Conclusion

# %% tags=["hide"]
held = {name: len(truth & set().union(*found)) for name, found in sets.items()}
strongest = res.features["statistic"].idxmax()
print(
    f"Our {len(res.findings)} findings hold {held['qutsparse']} of the {len(truth)} true variants, "
    f"and susieR's sets hold {held['susieR']}. The needles hold only "
    f"{len(truth & set(res.needles))}: a needle is only its set's best fit, so follow up "
    f"the whole set. On its own {strongest} is the most associated variant. Given the others, its "
    f"probability is {res.features.loc[strongest, 'probability']:.2f}."
)

# %% [markdown]
# One trait proves little. The [benchmarks](../docs/benchmarks.md#findings) plant many in this
# region, and in other matrices, for both methods.
