"""Which columns of a table are features, in which groups, and which are covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..wording import listed
from .arguments import DesignArguments
from .coding import LOOK_LOGGED, Coding, coding_of, is_time
from .groups import assign_groups, locate_covariates
from .libraries import Libraries
from .subjects import subject_columns
from .table import Table


@dataclass(frozen=True)
class Roles:
    """`columns` and `covariates` are coded columns. The rest are as in `Design`.

    `subjects` are the places in the table of the columns that name subjects.
    """

    coding: Coding
    columns: np.ndarray
    starts: np.ndarray
    group_names: tuple[Any, ...] | None
    covariates: np.ndarray
    subjects: list[int]
    notes: list[str]


def assign_roles(table: Table, reserved: set[int], arguments: DesignArguments) -> Roles:
    """Columns that are `reserved` for another argument are no features, but may be covariates."""
    covariates = locate_covariates(arguments.unpenalized, table)
    reserved = reserved - set(covariates)
    coding = coding_of(table, skip=reserved)
    features = np.delete(np.arange(len(table.names)), [*reserved, *covariates])

    notes = []
    subjects = subject_columns(table, coding, features, independent=arguments.clusters is False)
    if subjects:
        special = {place: own for place, own in coding.special.items() if place not in subjects}
        coding = replace(coding, special=special)
        features = np.setdiff1d(features, subjects)
        notes.append(
            f"These columns name subjects, and are no features: "
            f"{listed(table.names[place] for place in subjects)}."
        )
    if not len(features):
        raise InputError(" ".join(["exog has no features to select from.", *notes]))
    if arguments.normalize:
        coding = _normalising(coding, table, features)
        if coding.libraries is not None and coding.libraries.look_logged:
            notes.append(f"normalize='log_cpm' is for raw counts, but {LOOK_LOGGED}")

    groups = arguments.groups
    group_of_feature = np.full(len(table.names), -1)
    if groups is None:
        group_of_feature[features], names = np.arange(len(features)), None
    else:
        group_of_feature[features], names = assign_groups(groups, table, features)
    group = group_of_feature[coding.feature_of]
    columns = np.argsort(group, kind="stable")[(group < 0).sum() :].astype(np.int64)
    starts = np.append(0, np.bincount(group[columns]).cumsum()).astype(np.int64)
    coded_covariates = np.flatnonzero(np.isin(coding.feature_of, covariates))
    return Roles(coding, columns, starts, names, coded_covariates, subjects, notes)


def _normalising(coding: Coding, table: Table, features: np.ndarray) -> Coding:
    """With every numeric feature taken for a count."""
    stored_otherwise = features[~table.numeric[features]].tolist()
    dates = [j for j in stored_otherwise if j not in coding.special and is_time(table.column(j))]
    counted = np.setdiff1d(features, [*coding.special, *dates]).astype(int)
    if not len(counted):
        return coding
    coding = replace(coding, counted=counted)
    return replace(coding, libraries=Libraries.of(coding.counts(table)))
