"""Line up labelled values with the rows or columns that they describe.

Python, R, files and scikit-learn all come through `line_up`. Labels are compared as text, because
a file or R gives as text what pandas holds as numbers.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..wording import listed, plain


def is_numbered(labels: pd.Index) -> bool:
    """Whether the labels only count from 0 or 1, as those of unlabelled data do."""
    counts = (pd.RangeIndex(first, first + len(labels)) for first in (0, 1))
    return labels.dtype.kind in "iu" and any(map(labels.equals, counts))


def as_text(labels: pd.Index) -> pd.Index:
    return pd.Index([str(plain(label)) for label in labels], dtype=object)


def line_up(
    own: pd.Index, wanted: pd.Index, argument: str, owner: str, *, lenient: bool = False
) -> np.ndarray:
    """Where each of `wanted`, the labels of `owner`, is among those of `argument`.

    `own` may have more. Labels that cannot be matched are refused. For a `lenient` caller, labels
    that show no other order are passed over with a warning, and the values go by position.
    """
    by_position = np.arange(len(own))
    if own.equals(wanted):
        return by_position
    ours = as_text(own)
    theirs = as_text(wanted)
    if ours.equals(theirs):
        return by_position
    # A count beside a shuffled count may be an index that was reset after the rows were shuffled.
    counted = is_numbered(own) or is_numbered(wanted)
    distinct = ours.is_unique and theirs.is_unique
    if distinct and not counted:
        places = ours.get_indexer(theirs)
        if (places >= 0).all():
            return places
    absent = theirs.difference(ours, sort=False)
    if len(own) != len(wanted):
        lacks = f" It lacks {listed(absent)}." if len(absent) else ""
        raise InputError(f"{argument} has {len(own)} labels but {owner} has {len(wanted)}.{lacks}")
    row = int(np.argmax(ours != theirs))
    fault = (
        f"The labels of {argument} and {owner} differ. At place {row + 1}, {argument} has "
        f"{plain(own[row])!r} and {owner} has {plain(wanted[row])!r}."
    )
    if len(absent) and not counted:
        fault += f" {argument} lacks {listed(absent, 3)}."
    elif not distinct:
        fault += " Labels that repeat cannot be lined up."
    ours = ours.map(_bare)
    theirs = theirs.map(_bare)
    moved = ours.isin(theirs) & (ours != theirs)
    if not lenient or (moved.any() and not counted):
        raise InputError(f"{fault} Make them agree, or take the labels off to match by position.")
    # Labels that repeat, as those of a value looked up by group do, name no rows.
    if ours.is_unique and (moved.any() if counted else not ours.equals(theirs)):
        warn_of_data(f"{fault} They are matched by position.")
    return by_position


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with the second of two alike called "name (2)"."""
    used = set(names)
    if len(used) == len(names):
        return list(names)
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in used:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    repeated = [name for name, count in seen.items() if count > 1]
    warn_of_data(
        f"Some names repeat, and are numbered as in '{repeated[0]} (2)': {listed(repeated)}."
    )
    return result


def _bare(label: str) -> str:
    """A label without the case and punctuation that programs change, or R's X before a digit."""
    return re.sub(r"^x(?=\d)|[\W_]+", "", label.casefold())


def lined_up(values: dict[str, Any], rows: pd.Index | None, owner: str) -> dict[str, Any]:
    """Turn each labelled one of `values` into an array in the order of `rows`.

    Labels are matched as by `line_up` with `lenient`. If the rows have no labels, the first value
    that has some gives them.
    """
    result = dict(values)
    for argument, value in values.items():
        if not isinstance(value, pd.Series | pd.DataFrame):
            continue
        if rows is None:
            rows = value.index
            owner = argument
        value = value.iloc[line_up(value.index, rows, argument, owner, lenient=True)]
        factor = value.ndim == 1 and isinstance(value.dtype, pd.CategoricalDtype)
        result[argument] = value.array if factor else value.to_numpy()
    return result
