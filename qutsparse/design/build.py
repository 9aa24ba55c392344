"""From the arguments of a model's constructor to a `Design`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import warn_of_data
from ..kernels.threads import on_threads
from ..matrix.dense import Dense
from ..wording import listed
from . import cells, suspects
from .arguments import DesignArguments
from .design import Design
from .features import Features
from .gaps import with_gaps_made_harmless
from .given import Given, line_up_rows, read_input
from .kinship import read_kinship, setting_of
from .missing_codes import Naming, coded_columns, coded_response
from .outcome import Chosen, Outcome, check_outcome, choose_rows
from .products import with_products
from .roles import Roles, assign_roles
from .subjects import with_subjects
from .treatment import check_arms


@on_threads(None)
def build_design(endog: Any, exog: Any, arguments: DesignArguments) -> Design:
    """Read, line up, check, code and standardise. Then allow for what the data show."""
    arguments.check()
    given = read_input(endog, exog, arguments)
    given = line_up_rows(given)
    outcome = check_outcome(given, arguments)
    coded = _code(given, arguments)
    chosen = choose_rows(outcome, coded.lacking, arguments)
    design = _standardise(coded, outcome, chosen, arguments)

    if arguments.clusters is None:
        design = with_subjects(design, given.table, chosen.places, coded.roles.subjects)
    design = with_gaps_made_harmless(design)
    design = with_products(design)
    return _with_warnings(design, chosen, coded)


@dataclass(frozen=True)
class _Coded:
    """The columns as numbers, for every row. `lacking` flags rows whose gaps cannot be filled."""

    roles: Roles
    features: Features
    covariates: np.ndarray
    lacking: np.ndarray


def _code(given: Given, arguments: DesignArguments) -> _Coded:
    table = given.table
    missing = arguments.missing
    shared = {} if table.shared is None else table.shared
    if not shared:
        roles = assign_roles(given, arguments)
        shared.update(roles=roles, features=Features(table, roles.coding, roles.columns, missing))
    roles = shared["roles"]
    features = shared["features"]
    # A covariate that is filled with its mean is not adjusted for in those rows.
    covariates, lacking = cells.read_dense(table, roles.coding, roles.covariates, missing)
    if missing != "impute":
        lacking = lacking | features.gaps
    return _Coded(roles, features, covariates, lacking)


def _standardise(
    coded: _Coded, outcome: Outcome, chosen: Chosen, arguments: DesignArguments
) -> Design:
    roles = coded.roles
    ready = coded.features.of_rows(chosen.places, chosen.rows)
    given_rows = outcome.rows
    kinship = read_kinship(
        arguments.background, given_rows.index, given_rows.indexed, chosen.places
    )
    design = Design(
        coding=roles.coding,
        response=chosen.response,
        rows=chosen.rows,
        matrix=ready.matrix,
        center=ready.center,
        scale=ready.scale,
        columns=roles.columns,
        starts=roles.starts,
        group_names=roles.group_names,
        covariate_columns=roles.covariates,
        covariate_values=coded.covariates[:, chosen.places],
        adjust=arguments.adjust,
        background=setting_of(arguments.background),
        kinship=kinship,
        prior=roles.prior,
        filled=ready.filled if arguments.missing == "impute" else None,
        remarks=tuple(_about_unfilled(coded, arguments)),
    )
    suspects.refuse_lone_weight(design)
    check_arms(design)
    design.check()
    suspects.refuse_constant_batches(design)
    return design.but(response=design.response.estimated(design.nuisance))


def _about_unfilled(coded: _Coded, arguments: DesignArguments) -> list[str]:
    if arguments.missing != "impute" or not coded.lacking.any():
        return []
    columns = coded.roles.covariates[np.isnan(coded.covariates).any(axis=1)]
    names = listed(coded.roles.coding.sources(columns))
    return [
        f"{coded.lacking.sum():,} rows lack a covariate ({names}) and are left out. Gaps in a "
        "covariate are never filled, because it would then not be adjusted for in those rows."
    ]


def _with_warnings(design: Design, chosen: Chosen, coded: _Coded) -> Design:
    """Warn of all that deserves a look, and keep each warning as a note that names no sample."""
    index = design.rows.index
    covariates = Dense(design.covariate_values)
    found: list[str | Naming] = [
        *chosen.notes,
        *coded.roles.notes,
        *design.notes,
        *coded_response(design.response, index),
        *coded.features.of_rows(chosen.places, chosen.rows).notes,
        *coded_columns(covariates, design.covariate_columns, design.coding, index),
        *suspects.leaks(design),
        *suspects.contradicted_offset(design),
        *([*suspects.confounding(design)] or suspects.coded_batches(design)),
    ]
    for own in found:
        warn_of_data(own.warning if isinstance(own, Naming) else own)
    notes = [own.note if isinstance(own, Naming) else own for own in found]
    if design.response.least_squares and len(np.unique(design.response.values)) == 2:
        notes.append(
            "The response has two values, and is fitted as a measurement. For the odds of a class, "
            "give family='binomial'."
        )
    return design.but(notes=tuple(notes))
