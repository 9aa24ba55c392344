"""Which features are covariates, and which enter the model together."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import listed, plain
from .labels import line_up
from .table import Table


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _are_flags(values: Iterable[Any]) -> bool:
    return all(isinstance(item, bool | np.bool_) for item in values)


def covariate_names(unpenalized: Any) -> list[Any]:
    """What `unpenalized` lists, if it lists names. `locate_covariates` checks it."""
    if isinstance(unpenalized, pd.Series | Mapping) and _are_flags(dict(unpenalized).values()):
        return [name for name, flag in unpenalized.items() if flag]
    return (
        list(unpenalized)
        if isinstance(unpenalized, Collection) and _is_collection(unpenalized)
        else [unpenalized]
    )


def locate_covariates(unpenalized: Any, table: Table) -> list[int]:
    """Positions from a name, a list of names or positions, or one boolean for each column."""
    if unpenalized is None:
        return []
    if isinstance(unpenalized, Mapping) and _are_flags(unpenalized.values()):
        unpenalized = [name for name, flag in unpenalized.items() if flag]
    elif isinstance(unpenalized, pd.Series) and _are_flags(unpenalized):
        own = table.named or unpenalized.index.isin(table.names).all()
        names = pd.Index(table.names) if own else unpenalized.index
        unpenalized = unpenalized.iloc[
            line_up(unpenalized.index, names, "unpenalized", "exog", lenient=True)
        ]
    unpenalized = unpenalized.toarray() if hasattr(unpenalized, "toarray") else unpenalized
    given = list(unpenalized) if _is_collection(unpenalized) else [unpenalized]
    values = np.asarray(given if getattr(unpenalized, "ndim", 1) == 1 else unpenalized)
    # A covariate coded 0/1 would otherwise pass for the positions of the first two columns.
    repeats = values.dtype.kind in "iu" and len(np.unique(values)) < values.size
    if given and (values.ndim > 1 or values.dtype.kind == "f" or repeats):
        raise InputError(
            "unpenalized= takes the distinct names or positions of columns of exog, not their "
            "values. Add the covariates to exog and name them."
        )
    if given and _are_flags(given):
        if len(given) != len(table.names):
            raise InputError(
                f"unpenalized= has {len(given)} flags but exog has {len(table.names)} columns."
            )
        return np.flatnonzero(given).tolist()
    return sorted({table.locate(item, "unpenalized=") for item in given})


def assign_groups(groups: Any, table: Table, features: np.ndarray) -> tuple[np.ndarray, tuple]:
    """The group of each of `features`, numbered by first appearance, and the groups' names.

    `groups` is one label for each column, a mapping from column to label, a mapping from label
    to columns, or a list of lists of columns.
    """
    if not _is_collection(groups):
        raise InputError(f"groups= must give a group for each column, not {groups!r}.")
    if isinstance(groups, pd.Series) and not isinstance(groups.index, pd.RangeIndex):
        pairs = list(groups.items())
    elif isinstance(groups, Mapping):
        if any(map(_is_collection, groups.values())):
            pairs = _members(groups.items())
        else:
            pairs = list(groups.items())
    elif _labels_every_column(groups, table):  # the usual case, without a loop over columns
        codes, labels = pd.factorize(np.asarray(groups)[features])
        return codes, tuple(labels.tolist())
    elif (given := list(groups)) and any(map(_is_collection, given)):
        pairs = _members(enumerate(given, start=1))
    elif len(given) in (len(table.names), len(features)):
        places = range(len(given)) if len(given) == len(table.names) else features
        pairs = [(table.names[place], label) for place, label in zip(places, given, strict=True)]
    else:
        raise InputError(
            f"groups= has {len(given)} labels but exog has {len(table.names)} columns."
        )

    label_of: dict[int, Any] = {}
    for column, label in pairs:
        place = table.locate(column, "groups=")
        if place in label_of:
            raise InputError(
                f"Groups may not overlap, but {table.names[place]!r} is in both "
                f"{label_of[place]!r} and {plain(label)!r}."
            )
        if not pd.isna(label):
            label_of[place] = plain(label)
    if left_out := [table.names[place] for place in features if place not in label_of]:
        raise InputError(
            f"groups= leaves out {listed(left_out)}. Give every feature a group, if only its own."
        )
    codes, names = pd.factorize(pd.Series([label_of[place] for place in features], dtype=object))
    return codes, tuple(names)


def _labels_every_column(groups: Any, table: Table) -> bool:
    whole = isinstance(groups, np.ndarray | pd.Series) and groups.shape == (len(table.names),)
    return whole and groups.dtype.kind in "iuU" and not pd.isna(groups).any()


def _members(groups: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    return [
        (column, label)
        for label, columns in groups
        for column in (columns if _is_collection(columns) else [columns])
    ]
