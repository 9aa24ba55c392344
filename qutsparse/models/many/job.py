"""What a worker does with a batch of responses."""

import threading
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from ...design.table import Table
from ...errors import InputError, collecting_warnings
from ...fitting.answers import with_hidden
from ...kernels.threads import on_threads
from ...options import FitOptions
from ...thresholds.quantile import stopping_when_clear
from ...thresholds.screening import tally

_building = threading.Lock()
Outcome = dict[str, Any]  # a response's results or its "error", and its "warnings"


@lru_cache(maxsize=1)
def prepared(token: str) -> dict[str, Any]:
    """This process's cache of the coded features of the job `token`, for its later batches."""
    return {}


@dataclass(frozen=True, eq=False)
class Job:
    """A `kind` of model of the features in `table`, with its arguments and those of its fit."""

    kind: Any
    curves: bool
    table: Table
    building: dict[str, Any]
    fitting: dict[str, Any]
    token: str
    stopped: list[bool] = field(default_factory=list)


def perform(job: Job, responses: dict[int, pd.Series], draws: int | None) -> dict[int, Outcome]:
    """Test each response against this many null draws, or with None fit it."""
    table = replace(job.table, shared=prepared(job.token))
    outcomes = {}
    for place, y in responses.items():
        if job.stopped:
            break
        with collecting_warnings() as noted:
            try:
                with _building:
                    model = job.kind(y, table, **job.building)
                outcome = _fitted(job, model) if draws is None else _tested(job, model, draws)
            except Exception as error:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                outcome = {"error": f"{kind}{error}"}
        outcomes[place] = outcome | {"warnings": [[type(w).__name__, str(w)] for w in noted]}
    return outcomes


def _tested(job: Job, model: Any, draws: int) -> Outcome:
    names = [own.name for own in fields(FitOptions)]
    given = {name: job.fitting[name] for name in names if job.fitting.get(name) is not None}
    options = FitOptions.checked(**given)
    with on_threads(1):
        design = with_hidden(model.design, job.curves, False, options)
        return vars(tally(design, job.curves, replace(options, draws=draws)))


def _fitted(job: Job, model: Any) -> Outcome:
    with stopping_when_clear("lam" not in job.fitting):
        res = model.fit(**job.fitting)
    return {"table": res.selection, "findings": res.findings if res.needles else None}
