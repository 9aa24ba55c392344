"""A PLINK fileset for R, joined with R's table of samples as Python joins a file's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design.measurements import Measurements
from ..errors import InputError
from ..files import read_table
from ..files.frames import is_plink
from ..files.joining import join_matrix
from ..files.names import whole
from ..files.pedigree import (
    MISSING_CODES,
    is_unknown_sex,
    usual_headings,
    without_zero_code,
    zero_is_missing,
)
from ..files.typed import Typed
from ..r_link.outputs import attributed, data_frame, strings


def read_genotypes(file: str, samples: pd.DataFrame | None = None) -> dict[str, Any]:
    """The tables of the .fam and the .bim, and with `samples` the facts by which R adds those.

    They are the `rows` of `samples`, which count from 1; for each column with PLINK's codes for
    missing, the flags of its `gaps`; and the `case_control` columns, whose 0 is missing in a trait.
    """
    calls = read_table(file)
    if not isinstance(calls, Measurements) or calls.sites is None:
        raise InputError(f"{file} is not a PLINK .bed file.")
    fam = calls.samples
    joined: dict[str, Any] = {}
    if samples is not None:
        table = _with_headings(Typed.of(samples), set(fam["IID"]))
        join = join_matrix(calls, table, [])
        fam = fam.iloc[join.rows]
        joined = {"rows": np.array(join.other_rows) + 1}
        if is_plink(table):
            joined |= _codes(samples.iloc[join.other_rows])
    own = attributed(data_frame(fam.reset_index(drop=True)), **{"row.names": strings(fam.index)})
    return {"samples": own, "variants": data_frame(calls.sites), **joined}


def as_trait(values: Any, name: str) -> np.ndarray:
    """One of the `case_control` columns as a response."""
    return without_zero_code(pd.Series(values, name=name).astype(float)).to_numpy()


def _with_headings(table: Typed, people: set[str]) -> Typed:
    """R calls the columns of a phenotype file that has no header V1, V2 and so on."""
    columns = [j for j, name in enumerate(table.names) if name]
    if [table.names[j] for j in columns] != [f"V{k + 1}" for k in range(len(columns))]:
        return table
    rows = list(zip(*table.text(columns[:2]), strict=True))
    if not any(whole(cell) in people for row in rows for cell in row):
        return table
    unnamed = table.names[: columns[0]]
    return replace(table, names=[*unnamed, *usual_headings(rows, len(columns), people)])


def _codes(samples: pd.DataFrame) -> dict[str, Any]:
    gaps = {
        name: (column.isin(MISSING_CODES) | is_unknown_sex(column)).to_numpy(bool)
        for name, column in samples.items()
    }
    return {
        "gaps": {name: flags for name, flags in gaps.items() if flags.any()},
        "case_control": strings(name for name, own in samples.items() if zero_is_missing(own)),
    }
