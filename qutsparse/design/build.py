"""From the arguments of a model's constructor to a `Design`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..families import FAMILIES, VARIANTS, Response
from ..kernels.threads import on_threads
from ..matrix.dense import Dense
from ..values import as_numbers, group_codes
from ..wording import listed, plain
from . import cells, suspects
from .arguments import OWNERS, ROW_ARGUMENTS, DesignArguments
from .containers import as_table, as_vector
from .design import FEWEST_ROWS, Design, Rows
from .features import Features
from .groups import covariate_names
from .kinship import read_kinship
from .labels import line_up
from .roles import assign_roles
from .table import Table


@on_threads(None)
def build_design(endog: Any, exog: Any, study: DesignArguments) -> Design:
    study.check()
    table = as_table(exog, layer=study.layer).with_samples(covariate_names(study.unpenalized))
    given = _read_by_row(endog, table, study)
    roles = assign_roles(table, given.reserved, study.unpenalized, study.groups, study.normalize)
    coding, index = roles.coding, given.rows.index

    gaps = _gaps_by_row(given, study.missing)
    shared = {} if table.shared is None else table.shared
    if (features := shared.get("features")) is None:
        features = shared["features"] = Features(table, coding, roles.columns, study.missing)
    covariates, covariate_gaps = cells.read_dense(table, coding, roles.covariates, study.missing)
    incomplete = gaps if study.missing == "impute" else gaps | features.gaps | covariate_gaps
    kept, left_out = _usable_rows(given, incomplete)

    rows = replace(given.rows, dropped=len(index) - len(kept)).take(kept)
    response = given.response.take(kept, rows.weights).without_empty_classes()
    response = response.with_positive(study.positive, given.endog)
    rows = _within_sets(rows, response) if response.whole_sets else rows
    ready, covariates, filled = features.of_rows(kept, rows), covariates[:, kept], None
    if study.missing == "impute":
        others = cells.fill_gaps(covariates, roles.covariates, rows.weights, coding)
        filled = np.hstack([ready.filled, others])

    kinship = read_kinship(study.background, index, rows.indexed, kept)
    notes = (
        *left_out,
        *roles.notes,
        *suspects.many_dropped(int(incomplete.sum()), len(index), bool((incomplete != gaps).any())),
        *suspects.coded_response(response, rows.index),
        *ready.notes,
        *suspects.coded_columns(Dense(covariates), roles.covariates, coding, rows.index),
    )
    design = Design(
        coding=coding,
        response=response,
        rows=rows,
        matrix=ready.matrix,
        center=ready.center,
        scale=ready.scale,
        columns=roles.columns,
        starts=roles.starts,
        group_names=roles.group_names,
        covariate_columns=roles.covariates,
        covariate_values=covariates,
        adjust=study.adjust,
        background=kinship is not None or bool(study.background),
        kinship=kinship,
        filled=filled,
        notes=notes,
    )
    return _vetted(design)


@dataclass(frozen=True)
class _ByRow:
    """All the rows, with NaN where a value is missing. `reserved` columns of exog gave some."""

    endog: pd.Series
    response: Response
    rows: Rows
    reserved: set[int]


def _read_by_row(endog: Any, table: Table, study: DesignArguments) -> _ByRow:
    if isinstance(endog, str) and table.samples is not None:
        endog = table.sample_column(endog, "endog")
    values = as_vector(endog, table, "endog")
    if len(table.index) < FEWEST_ROWS:
        raise InputError(f"A fit needs at least {FEWEST_ROWS} rows, not {len(table.index)}.")
    labelled = isinstance(endog, pd.Series | pd.DataFrame)
    index = table.index if table.indexed or not labelled else values.index
    vectors, reserved = _row_vectors(study, table)
    if not table.indexed:
        _line_up_together({"endog": endog} | vars(study), vectors, values)
    response = _read_response(study, values, vectors)
    return _ByRow(values, response, _read_rows(vectors, index, table.indexed or labelled), reserved)


def _gaps_by_row(given: _ByRow, missing: str) -> np.ndarray:
    """Flags for the rows that lack the response, or an argument with a value for each row."""
    response, per_row = given.response, given.response.extras | vars(given.rows)
    names = [name for name in ROW_ARGUMENTS if per_row.get(name) is not None]
    values = np.array([response.values, *(per_row[name] for name in names)])
    return cells.rows_with_gaps(values, [response.name, *names], given.rows.index, missing)


def _usable_rows(given: _ByRow, incomplete: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Their positions, and a note if the likelihood has no use for some complete ones."""
    kept = np.flatnonzero(~incomplete & (given.rows.weights > 0))
    informative, fault = given.response.take(kept).informative()
    notes = [] if informative.all() else [f"{fault}, so {np.sum(~informative)} rows are left out."]
    if len(kept := kept[informative]) < FEWEST_ROWS:
        few = (
            f"A fit needs at least {FEWEST_ROWS} rows, but only {len(kept)} of {len(incomplete)} "
            "are complete and have a positive weight."
        )
        raise InputError(" ".join([few, *notes]))
    return kept, notes


def _vetted(design: Design) -> Design:
    """Refuse a design that can give no answer, and warn of all that deserves a look."""
    suspects.refuse_lone_weight(design)
    design.check()
    _refuse_constant_batches(design.response, design.rows.strata)
    response = design.response.estimated(design.nuisance)
    notes = [*design.notes, *suspects.leaks(design)]
    notes += [*suspects.confounding(design)] or suspects.coded_batches(design)
    for note in notes:
        warn_of_data(note)
    return design.but(response=response, notes=tuple(notes))


def _read_response(study: DesignArguments, endog: pd.Series, vectors: dict[str, Any]) -> Response:
    kind = FAMILIES[study.family]
    variants = [name for name in VARIANTS if name in vectors and study.family in OWNERS[name]]
    if len(variants) > 1:
        raise InputError(f"Give either {'= or '.join(variants)}=, not both.")
    kind = VARIANTS[variants[0]] if variants else kind
    for name, owners in OWNERS.items():
        if name in kind.arguments and name not in vectors:
            raise InputError(f"family={kind.family!r} needs {name}=: {kind.arguments[name]}.")
        if name in vectors and kind.family not in owners:
            raise InputError(
                f"{name}= belongs to family={' or '.join(map(repr, owners))}, but the family is "
                f"{kind.family!r}."
            )
    extras = {name: vectors[name] for name in (*kind.arguments, *kind.options) if name in vectors}
    response = kind.read("y" if endog.name is None else str(endog.name), endog, extras)
    named = {name: own for name in extras if isinstance(own := getattr(study, name), str)}
    return replace(response, sources=named)


def _within_sets(rows: Rows, response: Response) -> Rows:
    """The sets take the place of the batches, and so must lie within those and the clusters."""
    for name in ("strata", "clusters"):
        if (codes := getattr(rows, name)) is not None:
            split = pd.Series(codes).groupby(response.sets).transform("nunique").to_numpy() > 1
            if split.any():
                raise InputError(
                    f"The rows of a matched set must agree in {name}=, but the rows "
                    f"{listed(rows.index[split], 5)} do not."
                )
    return replace(rows, strata=response.sets)


def _row_vectors(study: DesignArguments, table: Table) -> tuple[dict[str, pd.Series], set[int]]:
    """The per-row arguments that were given, and the columns of exog that they name."""
    vectors, reserved = {}, set()
    for argument in ROW_ARGUMENTS:
        given = getattr(study, argument)
        if isinstance(given, str) and table.source:  # a formula's data
            vectors[argument] = table.source.column(table.source.locate(given, f"{argument}="))
        elif isinstance(given, str) and given in table.sample_names:
            vectors[argument] = table.sample_column(given, f"{argument}=")
        elif isinstance(given, str):
            place = table.locate(given, f"{argument}=")
            vectors[argument] = table.column(place)
            reserved.add(place)
        elif given is not None:
            vectors[argument] = as_vector(given, table, argument)
    return vectors, reserved


def _line_up_together(
    given: dict[str, Any], vectors: dict[str, pd.Series], response: pd.Series
) -> None:
    """With no labels on exog, its rows are taken to be in the order of the first that has some."""
    every = {"endog": response} | vectors
    labelled = [name for name in every if isinstance(given[name], pd.Series | pd.DataFrame)]
    for name in labelled[1:]:
        first = labelled[0]
        lenient = first != "endog"
        places = line_up(vectors[name].index, every[first].index, name, first, lenient=lenient)
        vectors[name] = vectors[name].iloc[places]


def _read_rows(vectors: dict[str, pd.Series], index: pd.Index, indexed: bool) -> Rows:
    """Rows as given, with NaN where a value is missing."""
    weights = np.ones(len(index))
    if "weights" in vectors:
        weights = as_numbers(vectors["weights"], "weights")
        if len(negative := np.flatnonzero(weights < 0)):
            raise InputError(
                f"weights cannot be negative, but row {plain(index[negative[0]])!r} has "
                f"{weights[negative[0]]:g}."
            )

    codes = (group_codes(vectors[n])[0] if n in vectors else None for n in ("strata", "clusters"))
    return Rows(index, indexed, weights, next(codes), next(codes))


def _refuse_constant_batches(response: Response, strata: np.ndarray | None) -> None:
    if strata is not None and pd.Series(response.values).groupby(strata).nunique().max() == 1:
        raise InputError(
            "Rows are compared within the batches of strata=, but the response varies within none "
            "of them. If they are replicates of a subject, use clusters=. Otherwise the batches "
            "cannot be told from the response."
        )
