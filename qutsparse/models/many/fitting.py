"""Test every response, and fit those that have signal."""

import inspect
import os
import uuid
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...design.containers import as_table
from ...design.given import as_vector
from ...design.table import Table
from ...errors import InputError
from ...options import FitOptions, check_choice, check_fdr, check_jobs, check_seed
from ...thresholds.screening import q_values
from ...wording import listed
from ..linear import SparseAdditive, SparseLinear
from ..network import SparseNetwork
from .job import Job, Outcome, prepared
from .results import ManyFits, gathered, tally_of
from .running import Runner, open_checkpoint

_MODELS: dict[str, Any] = {
    "network": SparseNetwork,
    "linear": SparseLinear,
    "additive": SparseAdditive,
}
# A p-value is good enough once this many draws exceed the statistic (Besag and Clifford 1991).
_EXCEEDING = 10
_FIRST_DRAWS = 512
_DRAWS_GROWTH = 8  # each round has this many times the draws of the last


def fit_many(
    Y: Any,
    exog: Any,
    model: str = "network",
    *,
    fdr: float | None = 0.05,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    **arguments: Any,
) -> ManyFits:
    """Fit each column of `Y` to the same features, through joblib and so on any Dask cluster.

    Args:
        Y: A frame or array with a column for each response, or names of an AnnData's `obs`.
        model: "network", "linear" or "additive".
        fdr: The most that the share of reported responses with no signal may be, on average. None
            fits every response, and then a share `alpha` of those with no signal are reported.
        n_jobs: Workers; by default all. They do not change the result.
        checkpoint: A file that keeps the work as it is done. The same call resumes from it.
        arguments: Those of the model and of its `fit`, such as `family`, `missing` and `alpha`.
    """
    kind = _MODELS[check_choice("model", model, _MODELS)]
    own = inspect.signature(kind).parameters
    of_fit = inspect.signature(kind.fit).parameters
    if unknown := [name for name in arguments if name not in own and name not in of_fit]:
        raise InputError(f"The {model} model and its fit take no argument {listed(unknown)}.")
    building = {name: value for name, value in arguments.items() if name in own}
    fitting = {name: value for name, value in arguments.items() if name not in own}
    fitting |= {"seed": check_seed(seed), "progress": False, "n_jobs": 1}
    if fdr is not None:
        check_fdr(fdr)
        fitting.setdefault("alpha", max(fdr, FitOptions.alpha))
    table = as_table(exog, layer=building.get("layer"))
    if isinstance(table.data, pd.DataFrame):  # a copy joins its thousands of blocks into a few
        table = replace(table, data=table.data.copy())
    responses = _responses(Y, table)

    job = Job(kind, model != "linear", table, building, fitting, uuid.uuid4().hex)
    store = None if checkpoint is None else open_checkpoint(checkpoint, job, responses)
    runner = Runner(job, responses, check_jobs(n_jobs) or -1, progress, store)
    try:
        tests, chosen = _tested(runner, fdr)
        fits = runner.run(chosen, None)
    finally:
        job.stopped.append(True)
        prepared.cache_clear()
    return gathered([y.name for y in responses], tests, fits)


def _tested(runner: Runner, fdr: float | None) -> tuple[dict[int, Outcome], list[int]]:
    """Every response's test, and the places of those to fit.

    A response gets more draws while its p-value is imprecise and might yet pass.
    """
    draws = _FIRST_DRAWS
    tests = runner.run(list(range(len(runner.responses))), draws)
    while True:
        tallies = {place: tally_of(own) for place, own in tests.items() if "error" not in own}
        if fdr is None:
            return tests, list(tallies)
        passing = q_values(np.array([own.p_value for own in tallies.values()])) <= fdr
        # With this many draws, a p-value at the Benjamini-Hochberg cutoff has enough exceedances.
        enough = _EXCEEDING * len(tallies) / fdr / max(passing.sum(), 1)
        imprecise = [
            place
            for (place, own), passes in zip(tallies.items(), passing, strict=True)
            if not passes and own.exceeding < _EXCEEDING and own.draws < enough / 2
        ]
        if not imprecise:
            return tests, [place for place, passes in zip(tallies, passing, strict=True) if passes]
        draws = min(_DRAWS_GROWTH * max(tallies[place].draws for place in imprecise), round(enough))
        tests |= runner.run(imprecise, draws)


def _responses(Y: Any, table: Table) -> list[pd.Series]:
    if isinstance(Y, list | tuple) and Y and all(isinstance(name, str) for name in Y):
        if table.samples is None:
            raise InputError("Y may list names only if exog has a table of samples. Give a frame.")
        return [table.sample_column(name, "Y") for name in dict.fromkeys(Y)]
    own = as_table(Y, "Y")
    if not own.names:
        raise InputError("Y has no columns.")
    names = own.names if own.named else [f"y{k + 1}" for k in range(len(own.names))]
    if not own.indexed:
        own = replace(own, index=table.index) if len(own.index) == len(table.index) else own
        own = replace(own, data=own.data.set_axis(own.index)) if own.named else own
    as_vector(own.column(0) if own.indexed else own.column(0).to_numpy(), table, "Y")
    return [own.column(k).rename(name) for k, name in enumerate(names)]
