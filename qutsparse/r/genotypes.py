"""A PLINK fileset for R, joined with R's table of samples as Python joins a file's."""

from typing import Any

import numpy as np
import pandas as pd

from ..design.measurements import Measurements
from ..errors import InputError
from ..files import read_table
from ..files.frames import is_plink
from ..files.joining import join_matrix
from ..files.pedigree import MISSING_CODES, is_unknown_sex, zero_is_missing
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
    fam, joined = calls.samples, {}
    if samples is not None:
        table = Typed.of(samples)
        join = join_matrix(calls, table, [])
        fam = fam.iloc[join.rows]
        joined = {"rows": np.array(join.other_rows) + 1}
        if is_plink(table):
            joined |= _codes(samples.iloc[join.other_rows])
    own = attributed(data_frame(fam.reset_index(drop=True)), **{"row.names": strings(fam.index)})
    return {"samples": own, "variants": data_frame(calls.sites), **joined}


def _codes(samples: pd.DataFrame) -> dict[str, Any]:
    gaps = {
        name: (column.isin(MISSING_CODES) | is_unknown_sex(column)).to_numpy(bool)
        for name, column in samples.items()
    }
    return {
        "gaps": {name: flags for name, flags in gaps.items() if flags.any()},
        "case_control": strings(name for name, own in samples.items() if zero_is_missing(own)),
    }
