# %% [markdown]
# # Gut bacteria and colorectal cancer
#
# Which bacteria in the stool go with colorectal cancer, and does the answer hold in a study that
# the fit has never seen? We fit four studies and keep the fifth for the test.
#
# The data are from Feng (2015), Hannigan (2017), Vogtmann (2016), Yu (2015), Zeller (2014) and
# their colleagues, as the R package MMUPHin (MIT) gathers them. The file has a row for each person:
# `crc`, `study`, `age`, `gender`, `BMI`, and the relative abundances of 484 species. Put it in the
# folder that `QUTSPARSE_DATA` names.

# %%
import os
import textwrap
from pathlib import Path

import qutsparse as qs

people = qs.files.read_table(Path(os.environ["QUTSPARSE_DATA"], "crc_cohorts.csv.gz"))
people = people.drop(columns=["age", "gender", "BMI"])  # two of the studies lack them
kept_back = people["study"].str.startswith("Zeller")
people.groupby("study")["crc"].agg(people="size", cancers="sum")

# %% [markdown]
# ## Four studies
#
# Each study had its own laboratory, so the studies are strata. The abundances are very skewed,
# and need no logarithms.

# %%
res = qs.SparseNetwork("crc", people[~kept_back], family="binomial", strata="study").fit()
print("\n".join(textwrap.fill(line, 90, subsequent_indent="    ") for line in res.summary().lead))

# %% caption="The leading members of each module"
res.plot("modules")

# %% [markdown]
# ## The fifth study

# %% caption="Accuracy, calibration and replication in the fifth study"
checked = res.validate("crc", people[kept_back])
checked.plot()

# %%
checked.measures.drop("covariates").round(2)

# %% [markdown]
# ## Conclusion

# %% tags=["hide"]
auc = checked.measures["accuracy"]
print(
    f"The four studies gave {len(res.findings)} findings and {len(res.modules)} modules, of which "
    f"{checked.replication['replicated'].sum()} replicate in the fifth. There the needles alone "
    f"have an AUC of {auc['needles']:.2f}, and the average over all the species has "
    f"{auc['average']:.2f}. "
    "A module names species that come and go together, and not one to blame. All of this is "
    "association: a tumour may as well change the bacteria as the other way round."
)
