"""The real studies with their own responses, as a user would give them to a model."""

from functools import cache

import numpy as np
import pandas as pd

from qutsparse.studies import Sample

from . import matrices

DRUGS = ("APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV")
# The positions at which treatment with protease inhibitors selects mutations (Rhee et al. 2005).
SELECTED_POSITIONS = {
    *(10, 11, 20, 23, 24, 30, 32, 33, 34, 35, 43, 46, 47, 48, 50, 53, 54),
    *(55, 58, 66, 67, 71, 73, 74, 76, 79, 82, 84, 85, 88, 89, 90, 92, 95),
}


def hiv(drug):
    """The log resistance, and the mutations with 3 carriers or more that have no exact copy."""
    table = matrices.table("hiv_pi").dropna(subset=drug)
    X = table.drop(columns=list(DRUGS))
    X = X.loc[:, X.sum() >= 3]
    return Sample(np.log(table[drug]), X.loc[:, ~X.T.duplicated(keep=False)])


def crc(logs=False):
    table = matrices.table("crc_cohorts")
    X = table.iloc[:, 5:]
    X = np.log(X + X[X > 0].min(axis=None) / 2) if logs else X
    return Sample(table["crc"], X, arguments={"family": "binomial", "strata": table["study"]})


def labor():
    table = matrices.table("labor_train")
    return Sample(table["DOS"], table.iloc[:, 2:], arguments={"clusters": table["woman"]})


def bladder():
    """Progression, with other deaths censored."""
    table = matrices.table("bladder")
    arguments = {"family": "cox", "status": table["status"] == 1}
    return Sample(table["time"], table.iloc[:, 6:], arguments=arguments)


def epistasis(rng, rows):
    table = matrices.table("epistasis").sample(rows, random_state=rng).reset_index(drop=True)
    decoys = pd.DataFrame(rng.integers(2, size=(rows, 500))).add_prefix("decoy")
    return Sample(table["brightness"], table.drop(columns="brightness").join(decoys))


@cache
def study(name):
    if name in DRUGS:
        return hiv(name)
    if name in matrices.TABLES:
        family, columns = matrices.TABLES[name]
        table = matrices.table(name)
        arguments = {"family": family} | ({"status": table["event"]} if family == "cox" else {})
        return Sample(table[columns[0]], table.drop(columns=columns), arguments=arguments)
    return (
        crc(logs=True)
        if name == "crc_logs"
        else {"crc": crc, "labor": labor, "bladder": bladder}[name]()
    )
