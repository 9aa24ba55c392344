"""Notice replicates that were not declared, so that they are not taken for independent rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..errors import InputError
from .coding import Categories, Coding
from .design import FEWEST_ROWS, Design
from .headings import names_subjects
from .table import Table

# A factor with this many labels, and so few rows to each, names subjects whatever its heading.
# With so many, clusters cost next to no power, and are used without evidence of likeness.
_MANY_SUBJECTS = 20
_ROWS_PER_SUBJECT = 4
_LEVEL = 0.01  # of the test that the responses of a subject are alike
_OVERRULE = "If the rows are independent, give clusters=False."


@dataclass(frozen=True)
class _Grouping:
    """Labels that may be those of subjects. `declared` says that their heading or form shows it."""

    name: Any
    codes: np.ndarray
    declared: bool

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def words(self) -> str:
        return "the row labels" if self.name is None else repr(self.name)


def subject_columns(
    table: Table, coding: Coding, features: np.ndarray, independent: bool
) -> list[int]:
    """The places of those `features` that name subjects, and so are no features.

    If the rows are declared `independent`, only a heading shows such a column.
    """
    least = max(_MANY_SUBJECTS, len(table.index) / _ROWS_PER_SUBJECT)
    many = [
        j
        for j, own in coding.special.items()
        if isinstance(own, Categories) and len(own.levels) >= least and not independent
    ]
    headed = [j for j in features.tolist() if table.named and names_subjects(table.names[j])]
    repeated = [j for j in headed if j not in table.terms and _are_repeated_labels(table.column(j))]
    return np.intersect1d(features, [*many, *repeated]).astype(int).tolist()


def _are_repeated_labels(values: pd.Series) -> bool:
    """Whether a column has more than two labels, and some repeat.

    Two labels, as in a column `patient` of 0 and 1, are groups and not subjects.
    """
    present = values.dropna()
    if present.dtype.kind == "f" and (present != present.round()).any():
        return False
    return 2 < present.nunique() < len(present)


def with_subjects(design: Design, table: Table, kept: np.ndarray, columns: list[int]) -> Design:
    """Give the design clusters, if the data show which rows come from one subject.

    `columns` are the `subject_columns` of `table`, whose rows `kept` are those of the design.

    Raises:
        InputError: The rows are not independent, and the data cannot settle how.
    """
    if design.response.whole_sets:
        return design
    groupings = [
        own for own in _groupings(design, table, kept, columns) if _may_be_clusters(design, own)
    ]
    declared = [own for own in groupings if own.declared]
    alike = [own for own in declared if own.count >= _MANY_SUBJECTS or _are_alike(design, own)]
    # Labels that only count may be those of frames that were stacked, and so need evidence.
    alike += [
        own
        for own in groupings
        if not own.declared and own.name is None and _are_alike(design, own)
    ]
    if alike:
        return _clustered(design, _widest(alike))
    if fixing := [own for own in groupings if _fixes_response(design, own)]:
        own = min(fixing, key=lambda grouping: grouping.count)
        raise InputError(
            f"The response is the same in all the rows that share a label of {own.words}, so the "
            f"{design.nobs:,} rows may be replicates of only {own.count:,} subjects. If so, give "
            f"clusters={own.name!r}. {_OVERRULE}"
        )
    return design


def _groupings(
    design: Design, table: Table, kept: np.ndarray, columns: list[int]
) -> Iterator[_Grouping]:
    """Yield the row labels and the columns that might name subjects."""
    index = design.rows.index
    if not index.is_unique:
        counting = index.name is None and index.dtype.kind in "iu"
        yield _Grouping(index.name, _codes(index), declared=not counting)
    for level in index.names if isinstance(index, pd.MultiIndex) else ():
        if names_subjects(level):
            yield _Grouping(level, _codes(index.get_level_values(level)), declared=True)
    for place in columns:
        yield _Grouping(table.names[place], _codes(table.column(place).iloc[kept]), declared=True)
    used = (
        set(design.coding.sources(design.coded_columns))
        if table.source or table.sample_names
        else set()
    )
    unused = dict(() if table.samples is None else table.samples.items())
    for place, name in enumerate(table.source.names if table.source else ()):
        if names_subjects(name):
            assert table.source is not None
            unused[name] = table.source.column(place)
    for name, values in unused.items():
        if name not in used and name != design.response.name and _are_repeated_labels(values):
            yield _Grouping(name, _codes(values.iloc[kept]), names_subjects(name))


def _codes(labels: pd.Series | pd.Index) -> np.ndarray:
    """Number the subjects from 0. A row with no label is a subject of its own."""
    codes = pd.factorize(labels)[0].astype(np.int64)
    unlabelled = codes < 0
    codes[unlabelled] = codes.max() + 1 + np.arange(unlabelled.sum())
    return codes


def _lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether rows that share a value of `inner` always share one of `outer`."""
    return bool(pd.Series(outer).groupby(inner).nunique().max() == 1)


def _may_be_clusters(design: Design, grouping: _Grouping) -> bool:
    """Whether a grouping joins some rows, and is not already covered by the batches or classes."""
    if not 2 < grouping.count < design.nobs:
        return False
    strata = design.rows.strata
    if strata is not None and _lies_within(strata, grouping.codes):
        return False
    classes = bool(design.response.classes)
    return not (classes and _lies_within(design.response.values, grouping.codes))


def _are_alike(design: Design, grouping: _Grouping) -> bool:
    """Whether a subject's rows are alike, by one-way ANOVA of the null model's ranked residuals."""
    gradient = design.response.null_gradient(design.nuisance)
    ranks = pd.DataFrame(gradient.T.round(12)).rank()
    within = ((ranks - ranks.groupby(grouping.codes).transform("mean")) ** 2).to_numpy().sum()
    between = ((ranks - ranks.mean()) ** 2).to_numpy().sum() - within
    df_between = grouping.count - 1
    df_within = design.nobs - grouping.count
    f_statistic = between * df_within / (df_between * max(within, 1e-9))
    return bool(fdtrc(df_between, df_within, f_statistic) < _LEVEL)


def _fixes_response(design: Design, grouping: _Grouping) -> bool:
    """Whether the response is constant within each label, and not by chance or as a recoding."""
    values = design.response.values
    if 2 * grouping.count > design.nobs or not _lies_within(grouping.codes, values):
        return False
    recoded = grouping.count < FEWEST_ROWS and _lies_within(values, grouping.codes)
    return not recoded and _are_alike(design, grouping)


def _widest(groupings: list[_Grouping]) -> _Grouping:
    """The grouping within which all the others are nested, as samples are within patients."""
    widest = min(groupings, key=lambda grouping: grouping.count)
    for other in groupings:
        if not _lies_within(other.codes, widest.codes):
            raise InputError(
                f"Both {widest.words} and {other.words} group the rows as replicates, in different "
                f"ways. Name the subjects with clusters=. {_OVERRULE}"
            )
    return widest


def _clustered(design: Design, subjects: _Grouping) -> Design:
    if subjects.count < FEWEST_ROWS:
        raise InputError(
            f"The {design.nobs:,} rows are replicates of only {subjects.count} subjects, by "
            f"{subjects.words}, and clusters= needs at least {FEWEST_ROWS}. To compare rows within "
            f"each subject, give them as strata=. {_OVERRULE}"
        )
    note = (
        f"The {design.nobs:,} rows come from {subjects.count:,} subjects, by {subjects.words}, so "
        f"they are analysed as clusters. Give clusters= to say so yourself. {_OVERRULE}"
    )
    rows = replace(design.rows, clusters=subjects.codes)
    return design.but(rows=rows, notes=(*design.notes, note))
