# %% [markdown]
# # Related mice
#
# Which variants set the level of alkaline phosphatase in the blood of mice? These 1,814 mice come
# in families. Relatives share variants all over the genome, so any variant that marks a family can
# look like a cause.
#
# The data are from Valdar et al. (2006), in the R package BGLR (GPL-3). This page needs that
# package, [R inside Python](../docs/r.md#r-inside-python) and the `plink` extra. The first cell
# writes the files that a study would already have.

# %%
import os
import tempfile
from pathlib import Path

import bed_reader
import pandas as pd
from rpy2.robjects import r

import qutsparse as qs

r('data(mice, package = "BGLR")')
step = 4 if os.environ.get("QUTSPARSE_QUICK") == "1" else 1
calls, sites = qs.r.to_python(r("mice.X"))[::step], qs.r.to_python(r("mice.map"))
traits = qs.r.to_python(r('mice.pheno[c("GENDER", "Biochem.ALP")]'))[::step]
folder = Path(tempfile.mkdtemp())
variants = {"sid": calls.columns, "chromosome": sites["chr"], "bp_position": sites["mbp"] * 1e6 + 1}
variants = {name: pd.Series(values).to_numpy() for name, values in variants.items()}
variants["bp_position"] = variants["bp_position"].round().astype(int)
alleles = {"iid": list(calls.index), "allele_1": [name[-1] for name in calls.columns]}
bed_reader.to_bed(folder / "mice.bed", calls.to_numpy(float, copy=True), variants | alleles)
traits.set_axis(["sex", "alp"], axis=1).set_axis(calls.index).to_csv(folder / "traits.csv")

# %% [markdown]
# ## By default
#
# The findings allow for family resemblance, which the fit learns from the variants. The needles do
# not, so some of them only mark a family.

# %%
y, X = qs.files.read(folder / "mice.bed", "alp", response=folder / "traits.csv", keep=["sex"])
study = {"unpenalized": ["sex"], "missing": "drop"}
plain = qs.SparseNetwork(y, X, **study).fit()
plain.findings[["chromosome", "position", "probability"]].round(2)

# %% tags=["hide"]
print(
    f"Findings hold {len(plain.findings)} of the {len(plain.needles)} needles. The background "
    f"carries {plain.background_share:.0%} of the variance."
)

# %% [markdown]
# ## Needles given the background
#
# `background=True` gives the threshold and the needles that resemblance too.

# %% caption="Each variant's association and its probability, along the chromosomes"
res = qs.SparseNetwork(y, X, background=True, **study).fit()
res.plot("findings")

# %%
res.effects()[["estimate", "low", "high"]].round(1)

# %% [markdown]
# ## Conclusion

# %% tags=["hide"]
sites = X.sites["position"]
for finding in res.findings.itertuples():
    own = sites[finding.members] / 1e6
    print(
        f"- On chromosome {finding.chromosome}, at least one of {len(own)} variants from "
        f"{own.min():.1f} to {own.max():.1f} Mb matters, or marks something that does."
    )
print(
    f"\nThe strongest needle is {res.needles[0]}. The gene for the enzyme, *Alpl*, lies on "
    "chromosome 4. Positions are those of BGLR's map. The first fit's other needles are unproven, "
    "and not disproved: these data cannot tell them from family resemblance."
)
