"""From the arguments of a model's constructor to a `Design`."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..families import FAMILIES, KINDS, VARIANTS, Response
from ..kernels.threads import on_threads
from ..matrix.dense import Dense
from ..options import check_choice
from ..values import as_numbers, group_codes
from ..wording import listed, plain
from . import cells, suspects
from .coding import Coding, coding_of
from .design import FEWEST_ROWS, Design, Rows
from .features import Features
from .groups import assign_groups, covariate_names, locate_covariates
from .kinship import read_kinship
from .labels import line_up
from .table import Table, as_table, as_vector

_STUDY_ARGUMENTS = ("weights", "strata", "clusters")
_OWNERS = {
    name: list(
        dict.fromkeys(k.family for k in KINDS.values() if name in (*k.arguments, *k.options))
    )
    for kind in KINDS.values()
    for name in (*kind.arguments, *kind.options)
    if name not in _STUDY_ARGUMENTS
}
ROW_ARGUMENTS = (*_OWNERS, *_STUDY_ARGUMENTS)
_MOST_SUBJECTS = 1000  # coding more of them as a feature would cost the square of the rows


@dataclass(frozen=True)
class DesignArguments:
    """The arguments that describe the data. Those in `ROW_ARGUMENTS` may name a column of exog."""

    family: str = "gaussian"
    status: Any = None
    unpenalized: Any = None
    adjust: str = "spline"
    groups: Any = None
    weights: Any = None
    strata: Any = None
    clusters: Any = None
    missing: str = "raise"
    background: Any = False
    positive: Any = None
    normalize: str | None = None
    offset: Any = None
    trials: Any = None
    matched: Any = None
    entry: Any = None
    layer: str | None = None

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> "DesignArguments":
        """Those that are among a constructor's arguments."""
        return cls(
            **{own.name: arguments[own.name] for own in fields(cls) if own.name in arguments}
        )


@on_threads(None)
def build_design(endog: Any, exog: Any, study: DesignArguments) -> Design:
    check_choice("family", study.family, FAMILIES)
    check_choice("adjust", study.adjust, ("spline", "linear"))
    check_choice("missing", study.missing, ("raise", "drop", "impute"))
    if study.normalize is not None:
        check_choice("normalize", study.normalize, ("log_cpm",))
    table = as_table(exog, layer=study.layer).with_samples(covariate_names(study.unpenalized))
    if isinstance(endog, str) and table.samples is not None:
        endog = table.sample_column(endog, "endog")
    response_values = as_vector(endog, table, "endog")
    if len(table.index) < FEWEST_ROWS:
        raise InputError(f"A fit needs at least {FEWEST_ROWS} rows, not {len(table.index)}.")
    labelled = isinstance(endog, pd.Series | pd.DataFrame)
    index = table.index if table.indexed or not labelled else response_values.index
    vectors, reserved = _row_vectors(study, table)
    if not table.indexed:
        _line_up_together({"endog": endog} | vars(study), vectors, response_values)
    response = _read_response(study, response_values, vectors)

    covariates = locate_covariates(study.unpenalized, table)
    reserved -= set(covariates)
    coding = coding_of(table, skip=reserved)
    features = np.delete(np.arange(len(table.names)), [*reserved, *covariates])
    subjects = suspects.subject_columns(coding, len(index))
    if out := [
        j for j, own in subjects.items() if len(own.levels) > _MOST_SUBJECTS and j in features
    ]:
        special = {place: own for place, own in coding.special.items() if place not in out}
        coding, features = replace(coding, special=special), np.setdiff1d(features, out)
    if study.normalize:
        coding = replace(coding, counted=np.setdiff1d(features, list(coding.special)).astype(int))
    if not len(features):
        raise InputError("exog has no features to select from.")
    columns, starts, group_names = _layout(study.groups, table, coding, features)
    covariate_columns = np.flatnonzero(np.isin(coding.feature_of, covariates))

    rows = _read_rows(vectors, index, table.indexed or labelled)
    per_row = response.extras | vars(rows)
    given = [name for name in ROW_ARGUMENTS if per_row.get(name) is not None]
    values = np.array([response.values, *(per_row[name] for name in given)])
    gaps = cells.rows_with_gaps(values, [response.name, *given], index, study.missing)
    shared = {} if table.shared is None else table.shared
    if (stored := shared.get("features")) is None:
        stored = shared["features"] = Features(table, coding, columns, study.missing)
    covariate_values, z_gaps = cells.read_dense(table, coding, covariate_columns, study.missing)

    impute = study.missing == "impute"
    incomplete = gaps if impute else gaps | stored.gaps | z_gaps
    kept = np.flatnonzero(~incomplete & (rows.weights > 0))
    informative, fault = response.take(kept).informative()
    left_out = [f"{fault}, so {np.sum(~informative)} rows are left out."] * (not informative.all())
    kept = kept[informative]
    dropped = len(index) - len(kept)
    if len(kept) < FEWEST_ROWS:
        raise InputError(
            f"A fit needs at least {FEWEST_ROWS} rows, but only {len(kept)} of {len(index)} are "
            f"complete and have a positive weight.{''.join(f' {own}' for own in left_out)}"
        )
    covariate_values = covariate_values[:, kept]
    rows = Rows(**{**vars(rows), "dropped": dropped}).take(kept)
    response = response.take(kept, rows.weights).without_empty_classes()
    response = response.with_positive(study.positive, response_values)
    rows = _within_sets(rows, response) if response.whole_sets else rows
    ready, filled = stored.of_rows(kept, rows), None
    if impute:
        others = cells.fill_gaps(covariate_values, covariate_columns, rows.weights, coding)
        filled = np.hstack([ready.filled, others])

    notes = [
        *left_out,
        *(suspects.about_subjects(own, len(index), j in out) for j, own in subjects.items()),
        *suspects.many_dropped(int(incomplete.sum()), len(index), bool((incomplete != gaps).any())),
        *suspects.coded_response(response, rows.index),
        *ready.notes,
        *suspects.coded_columns(Dense(covariate_values), covariate_columns, coding, rows.index),
    ]
    kinship = read_kinship(study.background, index, rows.indexed, kept)
    design = Design(
        *(coding, response, rows, ready.matrix, ready.center, ready.scale, columns, starts),
        *(group_names, covariate_columns, covariate_values, study.adjust),
        *(kinship is not None or bool(study.background), kinship),
        filled=filled,
    )
    suspects.refuse_lone_weight(design)
    design.check()
    _refuse_constant_batches(response, rows.strata)
    response = response.estimated(design.nuisance)
    notes += suspects.leaks(design)
    notes += [*suspects.confounding(design)] or suspects.coded_batches(design)
    for note in notes:
        warn_of_data(note)
    return design.but(response=response, notes=tuple(notes))


def _read_response(study: DesignArguments, endog: pd.Series, vectors: dict[str, Any]) -> Response:
    kind = FAMILIES[study.family]
    variants = [name for name in VARIANTS if name in vectors and study.family in _OWNERS[name]]
    if len(variants) > 1:
        raise InputError(f"Give either {'= or '.join(variants)}=, not both.")
    kind = VARIANTS[variants[0]] if variants else kind
    for name, owners in _OWNERS.items():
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


def _layout(
    groups: Any, table: Table, coding: Coding, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple | None]:
    """The penalised coded columns in group order, where each group starts, and their names."""
    group_of_feature = np.full(len(table.names), -1)
    if groups is None:
        group_of_feature[features], names = np.arange(len(features)), None
    else:
        group_of_feature[features], names = assign_groups(groups, table, features)
    group = group_of_feature[coding.feature_of]
    columns = np.argsort(group, kind="stable")[(group < 0).sum() :]
    starts = np.concatenate([[0], np.cumsum(np.bincount(group[columns]))])
    return columns.astype(np.int64), starts.astype(np.int64), names


def _refuse_constant_batches(response: Response, strata: np.ndarray | None) -> None:
    if strata is not None and pd.Series(response.values).groupby(strata).nunique().max() == 1:
        raise InputError(
            "Rows are compared within the batches of strata=, but the response varies within none "
            "of them. If they are replicates of a subject, use clusters=. Otherwise the batches "
            "cannot be told from the response."
        )
