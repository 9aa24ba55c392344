"""Check the response and what else is known of each row, and choose the rows to fit."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..families import FAMILIES, VARIANTS, Response
from ..families.cox import Cox
from ..families.status import warn_of_reversed_status
from ..values import as_numbers, group_codes
from ..wording import listed, plain
from . import cells, suspects
from .arguments import OWNERS, ROW_ARGUMENTS, DesignArguments
from .design import FEWEST_ROWS, Rows
from .given import Given


@dataclass(frozen=True)
class Outcome:
    """The response and the row arguments for every row given. `gaps` flags rows with a NaN."""

    endog: pd.Series
    response: Response
    rows: Rows
    gaps: np.ndarray


@dataclass(frozen=True)
class Chosen:
    """The rows that are fitted, which lie at `places` among those given."""

    places: np.ndarray
    response: Response
    rows: Rows
    notes: list[str]


def check_outcome(given: Given, arguments: DesignArguments) -> Outcome:
    if (count := len(given.table.index)) < FEWEST_ROWS:
        raise InputError(f"A fit needs at least {FEWEST_ROWS} rows, not {count}.")
    vectors = {name: column.values for name, column in given.columns.items()}
    endog = vectors.pop("endog")
    response = _response_of(endog, vectors, arguments)
    rows = Rows(
        index=endog.index,
        indexed=given.table.indexed or given.columns["endog"].labelled,
        weights=_weights_of(vectors.get("weights"), endog.index),
        strata=group_codes(vectors["strata"])[0] if "strata" in vectors else None,
        clusters=group_codes(vectors["clusters"])[0] if "clusters" in vectors else None,
    )
    by_row = response.extras | vars(rows)
    names = [name for name in ROW_ARGUMENTS if by_row.get(name) is not None]
    values = np.array([response.values, *(by_row[name] for name in names)])
    gaps = cells.rows_with_gaps(values, [response.name, *names], rows.index, arguments.missing)
    return Outcome(endog, response, rows, gaps)


def _response_of(
    endog: pd.Series, vectors: dict[str, pd.Series], arguments: DesignArguments
) -> Response:
    variants = [name for name in VARIANTS if name in vectors and arguments.family in OWNERS[name]]
    if len(variants) > 1:
        raise InputError(f"Give either {'= or '.join(variants)}=, not both.")
    kind = VARIANTS[variants[0]] if variants else FAMILIES[arguments.family]
    for name, owners in OWNERS.items():
        if name in kind.arguments and name not in vectors:
            raise InputError(f"family={kind.family!r} needs {name}=: {kind.arguments[name]}.")
        if name in vectors and kind.family not in owners:
            raise InputError(
                f"{name}= belongs to family={' or '.join(map(repr, owners))}, but the family is "
                f"{kind.family!r}."
            )
    extras = {name: vectors[name] for name in (*kind.arguments, *kind.options) if name in vectors}
    named = {name: own for name in extras if isinstance(own := getattr(arguments, name), str)}
    if "status" in named:
        warn_of_reversed_status(extras["status"], named["status"])
    name = "y" if endog.name is None else str(endog.name)
    if arguments.cause is None:
        return replace(kind.read(name, endog, extras), sources=named)
    return replace(Cox.of_cause(name, endog, extras, arguments.cause), sources=named)


def _weights_of(values: pd.Series | None, index: pd.Index) -> np.ndarray:
    if values is None:
        return np.ones(len(index))
    weights = as_numbers(values, "weights")
    if len(negative := np.flatnonzero(weights < 0)):
        raise InputError(
            f"weights cannot be negative, but row {plain(index[negative[0]])!r} has "
            f"{weights[negative[0]]:g}."
        )
    return weights


def choose_rows(outcome: Outcome, lacking: np.ndarray, arguments: DesignArguments) -> Chosen:
    """Choose the rows that are complete, have a positive weight and inform the likelihood.

    `lacking` flags those that lack a feature or a covariate which cannot be filled.
    """
    incomplete = outcome.gaps | lacking
    places = np.flatnonzero(~incomplete & (outcome.rows.weights > 0))
    informative, fault = outcome.response.take(places).informative()
    notes = [] if informative.all() else [f"{fault}, so {np.sum(~informative)} rows are left out."]
    places = places[informative]
    if len(places) < FEWEST_ROWS:
        few = (
            f"A fit needs at least {FEWEST_ROWS} rows, but only {len(places)} of {len(incomplete)} "
            "are complete and have a positive weight."
        )
        raise InputError(" ".join([few, *notes]))
    fillable = arguments.missing == "drop" and bool((incomplete != outcome.gaps).any())
    notes += suspects.many_dropped(int(incomplete.sum()), len(incomplete), fillable)

    rows = replace(outcome.rows, dropped=len(incomplete) - len(places)).take(places)
    response = outcome.response.take(places, rows.weights).without_empty_classes()
    response = response.with_positive(arguments.positive, outcome.endog)
    if response.whole_sets:
        rows = _within_sets(rows, response)
    return Chosen(places, response, rows, notes)


def _within_sets(rows: Rows, response: Response) -> Rows:
    """Make the matched sets the strata. Each must lie within one batch and one cluster."""
    for name in ("strata", "clusters"):
        if (codes := getattr(rows, name)) is not None:
            split = pd.Series(codes).groupby(response.sets).transform("nunique").to_numpy() > 1
            if split.any():
                raise InputError(
                    f"The rows of a matched set must agree in {name}=, but the rows "
                    f"{listed(rows.index[split], 5)} do not."
                )
    return replace(rows, strata=response.sets)
