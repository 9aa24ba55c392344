"""Which columns of a table are features, in which groups, and which are covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from . import suspects
from .coding import Coding, coding_of
from .groups import assign_groups, locate_covariates
from .table import Table

_MOST_SUBJECTS = 1000  # coding more of them as a feature would cost the square of the rows


@dataclass(frozen=True)
class Roles:
    """`columns` and `covariates` are coded columns. The rest are as in `Design`."""

    coding: Coding
    columns: np.ndarray
    starts: np.ndarray
    group_names: tuple[Any, ...] | None
    covariates: np.ndarray
    notes: list[str]


def assign_roles(
    table: Table, reserved: set[int], unpenalized: Any, groups: Any, normalize: str | None
) -> Roles:
    """Columns that are `reserved` for another argument are no features, but may be covariates."""
    covariates, n = locate_covariates(unpenalized, table), len(table.index)
    reserved = reserved - set(covariates)
    coding = coding_of(table, skip=reserved)
    features = np.delete(np.arange(len(table.names)), [*reserved, *covariates])

    subjects = suspects.subject_columns(coding, n)
    out = [j for j, own in subjects.items() if len(own.levels) > _MOST_SUBJECTS and j in features]
    notes = [suspects.about_subjects(own, n, j in out) for j, own in subjects.items()]
    if out:
        special = {place: own for place, own in coding.special.items() if place not in out}
        coding, features = replace(coding, special=special), np.setdiff1d(features, out)
    if normalize:
        coding = replace(coding, counted=np.setdiff1d(features, list(coding.special)).astype(int))
    if not len(features):
        raise InputError("exog has no features to select from.")

    group_of_feature = np.full(len(table.names), -1)
    if groups is None:
        group_of_feature[features], names = np.arange(len(features)), None
    else:
        group_of_feature[features], names = assign_groups(groups, table, features)
    group = group_of_feature[coding.feature_of]
    columns = np.argsort(group, kind="stable")[(group < 0).sum() :].astype(np.int64)
    starts = np.append(0, np.bincount(group[columns]).cumsum()).astype(np.int64)
    coded_covariates = np.flatnonzero(np.isin(coding.feature_of, covariates))
    return Roles(coding, columns, starts, names, coded_covariates, notes)
