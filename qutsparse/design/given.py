"""Read what a user gave, and line its rows up."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import plain
from .arguments import ROW_ARGUMENTS, DesignArguments
from .containers import as_table
from .groups import covariate_names
from .labels import is_numbered, line_up
from .table import Table


@dataclass(frozen=True)
class Column:
    """A value for each row. `labelled` says whether its index is the user's own."""

    values: pd.Series
    labelled: bool


@dataclass(frozen=True)
class Given:
    """The table of features, and the `columns` of "endog" and of each argument that has one.

    `reserved` are the places in the table that such an argument named. The place of the
    `treatment` is not among them, since it is a covariate.
    """

    table: Table
    columns: dict[str, Column]
    reserved: set[int]
    treatment: int | None = None
    without_arms: Table | None = None

    @property
    def as_passed(self) -> Table:
        """The table that an argument with a value for each column describes."""
        return self.without_arms or self.table


def read_input(endog: Any, exog: Any, arguments: DesignArguments) -> Given:
    table = as_table(exog, layer=arguments.layer)
    table = table.with_samples([*covariate_names(arguments.unpenalized), arguments.treatment])
    if isinstance(endog, str) and table.samples is not None:
        endog = table.sample_column(endog, "endog")
    reserved = set()
    if isinstance(endog, str):
        reserved.add(place := table.locate(endog, "endog"))
        endog = table.column(place)
    columns = {"endog": read_column(endog, "endog")}
    for argument in ROW_ARGUMENTS:
        value = getattr(arguments, argument)
        if value is None or (argument == "clusters" and value is False):
            continue
        if not isinstance(value, str):
            columns[argument] = read_column(value, argument)
            continue
        if table.source:  # a formula's data
            values = table.source.column(table.source.locate(value, f"{argument}="))
        elif value in table.sample_names:
            values = table.sample_column(value, f"{argument}=")
        else:
            place = table.locate(value, f"{argument}=")
            reserved.add(place)
            values = table.column(place)
        columns[argument] = Column(values, labelled=False)
    if arguments.treatment is None:
        return Given(table, columns, reserved)
    if isinstance(arguments.treatment, str):
        return Given(table, columns, reserved, table.locate(arguments.treatment, "treatment="))
    return Given(
        table, columns | {"treatment": read_column(arguments.treatment, "treatment")}, reserved
    )


def read_column(values: Any, argument: str) -> Column:
    if type(values).__module__.startswith("rpy2"):
        from ..r_link.package import from_r

        values = from_r(values)
    if values is None or np.isscalar(values):
        raise InputError(f"{argument} must have one value for each row, not {values!r}.")
    labelled = isinstance(values, pd.Series | pd.DataFrame)
    flat_list = isinstance(values, list | tuple) and all(np.ndim(value) == 0 for value in values)
    if flat_list or isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return Column(pd.Series(values), labelled)
    own = as_table(values, argument)
    if len(own.names) != 1:
        raise InputError(f"{argument} must be one column, but it has {len(own.names)}.")
    return Column(own.column(0) if own.named else own.column(0).rename(None), labelled)


def line_up_rows(given: Given) -> Given:
    """Put every column in the order of the table's rows.

    If the table has no labels, its rows are in the order of the first column that has some.
    """
    table = given.table
    columns = {name: in_order_of(table, column, name) for name, column in given.columns.items()}
    labelled = [] if table.indexed else [name for name in columns if columns[name].labelled]
    for name in labelled[1:]:
        first = labelled[0]
        values = columns[name].values
        wanted = columns[first].values.index
        places = line_up(values.index, wanted, name, first, lenient=first != "endog")
        columns[name] = Column(values.iloc[places], labelled=True)
    if "treatment" not in columns:
        return replace(given, columns=columns)
    arms = columns.pop("treatment").values
    return _with_arms(replace(given, columns=columns), arms)


def _with_arms(given: Given, arms: pd.Series) -> Given:
    """Add a treatment that was given as values to the table, unless it is already there."""
    table = given.table
    name = "treatment" if arms.name is None else plain(arms.name)
    if name not in table.position:
        longer = table.with_column(name, arms)
        return replace(given, table=longer, treatment=len(table.names), without_arms=table)
    own = table.column(table.position[name])
    if not own.astype(object).equals(arms.astype(object).set_axis(own.index)):
        raise InputError(f"treatment= and a column of exog are both named {name!r}, and differ.")
    return replace(given, treatment=table.position[name])


def in_order_of(table: Table, column: Column, argument: str) -> Column:
    """One value for each row of `table`. It keeps its labels only if the table has none."""
    values = column.values
    by_label = column.labelled and table.indexed
    if len(values) != len(table.index) and not (by_label and _may_hold(values.index, table)):
        turned = len(values) == len(table.names)
        hint = " Are the features in rows? Transpose exog." if turned else ""
        raise InputError(
            f"{argument} has {len(values)} values but exog has {len(table.index)} rows.{hint}"
        )
    if by_label:
        values = values.iloc[line_up(values.index, table.index, argument, "exog")]
    if table.indexed or not column.labelled:
        values = values.set_axis(table.index)
    return Column(values, column.labelled)


def _may_hold(labels: pd.Index, table: Table) -> bool:
    """Whether these are the labels of more samples than the table's, as a cohort's sheet has."""
    longer = len(labels) > len(table.index)
    return longer and not is_numbered(labels) and bool(labels.isin(table.index).any())


def as_vector(values: Any, table: Table, argument: str) -> pd.Series:
    """Read one value for each row of `table`, and line it up."""
    return in_order_of(table, read_column(values, argument), argument).values
