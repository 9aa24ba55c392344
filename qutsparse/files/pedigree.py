"""PLINK's conventions for tables of samples: their two names, and their codes for missing."""

from collections.abc import Collection, Sequence

import pandas as pd

from ..design.headings import names_subjects
from ..errors import warn_of_data
from .names import heading, whole
from .numbers import MISSING, looks_numeric
from .tools import PLINK

MISSING_TRAIT = -9
MISSING_CODES = (MISSING_TRAIT, *PLINK.missing)


def sample_names(families: Sequence[str] | None, members: Sequence[str]) -> list[str]:
    """The IIDs, or FID_IID where families reuse them."""
    if families is None or len(set(members)) == len(members):
        return list(members)
    return full_names(families, members)


def full_names(families: Sequence[str], members: Sequence[str], between: str = "_") -> list[str]:
    pairs = zip(families, members, strict=True)
    return [whole(family) + between + whole(member) for family, member in pairs]


def zero_is_missing(trait: pd.Series) -> bool:
    """Whether the trait is coded 1 for a control and 2 for a case, beside which 0 is missing."""
    if trait.dtype.kind not in "iuf":
        return False
    values = set(trait.dropna().unique())
    return 2 in values and values <= {MISSING_TRAIT, 0, 1, 2}


def is_unknown_sex(column: pd.Series) -> pd.Series:
    """Flags for the zeros of a column headed SEX in which the sexes are 1 and 2."""
    zeros = column.isin([0])
    return zeros & (heading(str(column.name)) == "sex" and (zero_is_missing(column) or zeros.all()))


def without_zero_code(trait: pd.Series) -> pd.Series:
    """The trait with a gap for each 0 among 1 and 2.

    If the zeros are many, it may be a count or a grade, which the data cannot settle.
    """
    if not zero_is_missing(trait) or not (zeros := trait.isin([0])).any():
        return trait
    if zeros.sum() >= trait.isin([2]).sum():
        warn_of_data(
            f"{trait.name!r} holds only 0, 1 and 2, so its {zeros.sum()} zeros are read as "
            "missing, as PLINK reads them. If 0 is a value, add 1 to every value."
        )
    return trait.mask(zeros)


def lacks_header(first: Sequence[str], people: Collection[str]) -> bool:
    """Whether the first row of a phenotype file is already a sample's."""
    if any(cell in people for cell in map(whole, first[:2])) and "IID" not in first:
        return True
    if not first[0] or heading(first[0]) == "fid" or any(map(names_subjects, first[:2])):
        return False
    return len(first) > 2 and all(looks_numeric(cell) or cell in MISSING for cell in first[2:])


def usual_headings(rows: Sequence[Sequence[str]], width: int, people: Collection[str]) -> list[str]:
    """What plink2 calls the columns of a phenotype file that has no header."""

    def known(column: int) -> int:
        return len({whole(row[column]) for row in rows if len(row) > column} & set(people))

    names = ["FID", "IID"] if width > 2 and known(1) >= known(0) else ["IID"]
    return [*names, *(f"PHENO{k + 1}" for k in range(width - len(names)))]
