"""Which columns of a table are features, in which groups, and which are covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import listed
from .arguments import DesignArguments
from .coding import LOOK_LOGGED, Coding, coding_of, is_time
from .compositions import LogRatios
from .given import Given
from .groups import assign_groups, locate_covariates
from .libraries import Libraries
from .prior import read_prior
from .subjects import subject_columns
from .table import Table
from .treatment import arms_of


@dataclass(frozen=True)
class Roles:
    """The part that each column of a table plays in the model.

    `columns` (the penalised ones) and `covariates` are positions among the coded columns.
    `subjects` are the places in the table of the columns that name subjects. The rest are as in
    `Design`.
    """

    coding: Coding
    columns: np.ndarray
    starts: np.ndarray
    group_names: tuple[Any, ...] | None
    covariates: np.ndarray
    subjects: list[int]
    notes: list[str]
    prior: np.ndarray | None


def assign_roles(given: Given, arguments: DesignArguments) -> Roles:
    """Sort the table's columns into features, covariates and names of subjects.

    A column that another argument names, such as `strata`, is no feature, but may be a covariate.
    """
    table = given.table
    covariates = locate_covariates(arguments.unpenalized, given.as_passed)
    reserved = given.reserved - set(covariates)
    if given.treatment is None:
        coding = coding_of(table, skip=reserved)
    else:
        coding = coding_of(table, skip={*reserved, given.treatment})
        special = coding.special | {given.treatment: arms_of(table.column(given.treatment))}
        coding = replace(coding, special=special, treatment=given.treatment)
        covariates = sorted({*covariates, given.treatment})
        reserved -= {given.treatment}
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
        coding = _normalising(coding, table, features, arguments.normalize)
        if coding.libraries is not None and coding.libraries.look_logged:
            notes.append(f"normalize='log_cpm' is for raw counts, but {LOOK_LOGGED}")

    groups = arguments.groups
    group_of_feature = np.full(len(table.names), -1)
    if groups is None:
        group_of_feature[features] = np.arange(len(features))
        names = None
    else:
        group_of_feature[features], names = assign_groups(groups, given.as_passed, features)
    group = group_of_feature[coding.feature_of]
    columns = np.argsort(group, kind="stable")[(group < 0).sum() :].astype(np.int64)
    starts = np.append(0, np.bincount(group[columns]).cumsum()).astype(np.int64)
    coded_covariates = np.flatnonzero(np.isin(coding.feature_of, covariates))
    prior = None
    if arguments.prior is not None:
        odds = read_prior(arguments.prior, pd.Index(given.as_passed.names), features)
        membership = group_of_feature[features]
        prior = np.bincount(membership, odds) / np.bincount(membership)  # each group's mean
    return Roles(coding, columns, starts, names, coded_covariates, subjects, notes, prior)


def _normalising(coding: Coding, table: Table, features: np.ndarray, method: str) -> Coding:
    """The coding that normalises by `method`, with every numeric feature taken for a count."""
    stored_otherwise = features[~table.numeric[features]].tolist()
    dates = [j for j in stored_otherwise if j not in coding.special and is_time(table.column(j))]
    counted = np.setdiff1d(features, [*coding.special, *dates]).astype(int)
    if not len(counted):
        return coding
    if coding.blocks is not None and len(set(coding.blocks[counted])) > 1:
        raise InputError(
            "normalize= would take all the blocks for parts of one whole. Normalise each first."
        )
    coding = replace(coding, counted=counted)
    if method == "clr":
        centres = coding.geometric_means(table)
        return replace(coding, log_ratios=LogRatios.of(coding.counted_values(table), centres))
    return replace(coding, libraries=Libraries.of(coding.counts(table)))
