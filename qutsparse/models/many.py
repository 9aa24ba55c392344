"""One fit for each of many responses, on the same features."""

import inspect
import threading
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..design.containers import as_table
from ..design.given import as_vector
from ..design.table import Table
from ..errors import InputError, callers_level, collecting_warnings
from ..options import check_choice, check_jobs, check_seed
from ..progress import progress_bar
from ..thresholds.quantile import stopping_when_clear
from ..wording import listed
from .linear import SparseAdditive, SparseLinear
from .network import SparseNetwork

_MODELS: dict[str, Any] = {
    "network": SparseNetwork,
    "linear": SparseLinear,
    "additive": SparseAdditive,
}
# A worker prepares the features once for each batch, and gets a few so that all end together.
_LARGEST_BATCH, _BATCHES_PER_WORKER = 25, 4
# Processes repay their start only on this many values in all. On larger features than the second,
# threads wait little for Python, and they share one copy.
_WORTH_PROCESSES, _WORTH_SHARING = 2e7, 5e6
_building = threading.Lock()


@dataclass(frozen=True, eq=False)
class ManyFits:
    """What `fit_many` found.

    Attributes:
        table: A row for each `response` and needle (`feature`), with the columns of a fit's table.
        needles: For each response that was fitted, its needles, strongest first.
        failed: For each of the others, why.
        warnings: Each distinct warning, with the responses that gave it.
    """

    table: pd.DataFrame
    needles: dict[Any, list[Any]]
    failed: dict[Any, str]
    warnings: dict[str, list[Any]]

    def __repr__(self) -> str:
        return (
            f"<ManyFits: {sum(map(bool, self.needles.values()))} of {len(self.needles)} responses "
            f"have needles, and {len(self.failed)} more failed>"
        )


def fit_many(
    Y: Any,
    exog: Any,
    model: str = "network",
    *,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **arguments: Any,
) -> ManyFits:
    """Fit each column of `Y` to the same features, through joblib and so on any Dask cluster.

    `alpha` holds for each response, so of m responses with no signal about m * alpha get a false
    needle. To hold the chance of any at 5%, give `alpha=0.05 / m`.

    Args:
        Y: A frame or array with a column for each response, or names of an AnnData's `obs`.
        model: "network", "linear" or "additive".
        n_jobs: Workers; by default all. They do not change the result.
        arguments: Those of the model and of its `fit`, such as `family`, `missing` and `alpha`.
    """
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    kind = _MODELS[check_choice("model", model, _MODELS)]
    own, of_fit = (inspect.signature(call).parameters for call in (kind, kind.fit))
    if unknown := [name for name in arguments if name not in own and name not in of_fit]:
        raise InputError(f"The {model} model and its fit take no argument {listed(unknown)}.")
    building = {name: arguments.pop(name) for name in list(arguments) if name in own}
    arguments |= {"seed": check_seed(seed), "progress": False}
    table = replace(as_table(exog, layer=building.get("layer")), shared={})
    responses, n_jobs = _responses(Y, table), check_jobs(n_jobs) or -1

    # Responses that lack the same rows are neighbours, and so share their features.
    ordered = sorted(responses, key=lambda y: y.isna().to_numpy().tobytes())
    size, workers = len(table.index) * len(table.names), effective_n_jobs(n_jobs)
    shared = size > _WORTH_SHARING or size * len(ordered) < _WORTH_PROCESSES
    step = min(_LARGEST_BATCH, -(-len(ordered) // (_BATCHES_PER_WORKER * workers)))
    job, outcomes = _Job(kind, table, building, arguments | {"n_jobs": 1}, []), {}
    batches = (delayed(job.fit)(ordered[k : k + step]) for k in range(0, len(ordered), step))
    prefer = "threads" if shared else None
    # Some backends, such as multiprocessing, give their answers only when all are there.
    streams = get_active_backend(prefer=prefer)[0].supports_return_generator
    return_as = "generator_unordered" if streams else "list"
    parallel = Parallel(n_jobs, prefer=prefer, return_as=return_as, batch_size=1)
    with progress_bar(len(ordered), "Responses", progress) as bar:
        try:
            for batch in parallel(batches):
                outcomes.update(batch)
                bar.update(len(batch))
        finally:
            job.stopped.append(True)
    return _gathered({y.name: outcomes[y.name] for y in responses})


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


@dataclass(frozen=True)
class _Job:
    kind: Any
    table: Table
    building: dict[str, Any]
    fitting: dict[str, Any]
    stopped: list[bool]

    def fit(self, responses: list[pd.Series]) -> dict[Any, tuple[Any, list[Warning]]]:
        """Each one's table or its error, and its warnings."""
        outcomes = {}
        for y in responses:
            if self.stopped:
                break
            with collecting_warnings() as noted, stopping_when_clear("lam" not in self.fitting):
                try:
                    with _building:
                        model = self.kind(y, self.table, **self.building)
                    outcomes[y.name] = model.fit(**self.fitting).selection, noted
                except Exception as error:
                    own = isinstance(error, InputError)
                    outcomes[y.name] = f"{type(error).__name__}: " * (not own) + str(error), noted
        return outcomes


def _gathered(outcomes: dict[Any, tuple[Any, list[Warning]]]) -> ManyFits:
    failed = {name: found for name, (found, _) in outcomes.items() if isinstance(found, str)}
    tables = {name: found for name, (found, _) in outcomes.items() if name not in failed}
    if not tables and len(failed) > 1 and len(causes := set(failed.values())) == 1:
        raise InputError(causes.pop())  # the fault of the features or of an argument
    noted, kinds = defaultdict(list), defaultdict(list)
    for name, (_, own) in outcomes.items():
        for warning in own:
            noted[str(warning)].append(name)
            kinds[type(warning)].append(str(warning))
    for kind, texts in kinds.items():
        more = f" See warnings for {len(set(texts)) - 1} more." * (len(set(texts)) > 1)
        text = f"For {listed(noted[texts[0]], 3)}: {texts[0]}{more}"
        warnings.warn(text, kind, stacklevel=callers_level())
    if failed:
        first = next(iter(failed))
        text = f"{len(failed)} of {len(outcomes)} responses failed. {first!r}: {failed[first]}"
        warnings.warn(text, RuntimeWarning, stacklevel=callers_level())
    frames = [own for own in tables.values() if len(own)] or [*tables.values(), pd.DataFrame()][:1]
    table = pd.concat(frames).rename_axis("feature").reset_index()
    owners = [name for name, own in tables.items() for _ in range(len(own))]
    table.insert(0, "response", pd.Series(owners, dtype=None if owners else object))
    needles = {name: own.index.tolist() for name, own in tables.items()}
    return ManyFits(table, needles, failed, dict(noted))
