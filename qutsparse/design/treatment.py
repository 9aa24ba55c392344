"""A treatment: a covariate with two or more arms, whose effect any feature may modify."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..matrix.dense import Dense
from ..matrix.scaling import standardize
from ..values import sorted_labels
from ..wording import listed, plain
from .coding import Categories
from .design import FEWEST_ROWS, Design

_MOST_ARMS = 10


def arms_of(values: pd.Series) -> Categories:
    """Code a treatment's arms. A factor keeps its order, and any other values are sorted."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        arms = tuple(map(plain, values.cat.remove_unused_categories().cat.categories))
    else:
        arms = sorted_labels(values.convert_dtypes())
    if len(arms) < 2:
        raise InputError(
            f"The treatment {values.name!r} needs two arms or more, but has only "
            f"{listed(arms) or 'gaps'}."
        )
    if len(arms) > _MOST_ARMS:
        raise InputError(
            f"The treatment {values.name!r} has {len(arms):,} different values, and may have at "
            f"most {_MOST_ARMS} arms. Group a dose into arms, or name it in unpenalized=."
        )
    return Categories(values.name, arms)


def indicators(design: Design) -> np.ndarray:
    """The indicator of each arm but the first, as arms x n."""
    return design.covariate_values[np.isin(design.covariate_columns, design.coding.arm_columns)]


def centred_arms(design: Design) -> np.ndarray:
    """The `indicators` less their means, so that an interaction does not mimic a main effect."""
    own = indicators(design)
    return own - np.average(own, 1, design.weights)[:, None]


def check_arms(design: Design) -> None:
    if (arms := design.coding.arms) is None:
        return
    codes = (np.arange(1, len(arms.levels)) @ indicators(design)).astype(int)
    counts = np.bincount(codes, minlength=len(arms.levels))
    if counts.min() < FEWEST_ROWS:
        raise InputError(
            f"Each arm of {arms.name!r} needs at least {FEWEST_ROWS} rows, but the arm "
            f"{arms.levels[counts.argmin()]!r} has {counts.min()}. Drop or merge it."
        )
    strata = design.rows.strata
    if strata is not None and pd.Series(codes).groupby(strata).nunique().max() == 1:
        raise InputError(
            f"The treatment {arms.name!r} is constant within every stratum, so its effect cannot "
            "be told from theirs. If whole groups were assigned together, give them as clusters=."
        )


def candidates(design: Design, groups: np.ndarray) -> Design:
    """The design of the possible modifiers: these groups, then every covariate but the arms."""
    own = np.flatnonzero(np.isin(design.group_of, groups))
    others = ~np.isin(design.covariate_columns, design.coding.arm_columns)
    covariates = design.covariate_values[others]
    center, scale = standardize(covariates, design.weights)
    owners = design.coding.feature_of[design.covariate_columns[others]]
    features, widths = np.unique(owners, return_counts=True)
    names = design.group_names
    if names is not None:
        names = (*(names[g] for g in np.sort(groups)), *(design.coding.names[j] for j in features))
    return replace(
        design,
        matrix=Dense(np.vstack([design.matrix[own], covariates])),
        center=np.append(design.center[own], center),
        scale=np.append(design.scale[own], scale),
        columns=np.append(design.columns[own], design.covariate_columns[others]),
        starts=np.cumsum([0, *np.diff(design.starts)[np.sort(groups)], *widths]),
        group_names=names,
        covariate_columns=design.covariate_columns[:0],
        covariate_values=design.covariate_values[:0],
        coding=replace(design.coding, blocks=None),
        prior=None,
        kinship=None,
        hidden=None,
        products=None,
    )
