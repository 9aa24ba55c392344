"""Run every method on the same samples of every scenario."""

import os
import time
import warnings
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .._version import __version__
from ..baselines.sample import Sample, as_selection
from ..errors import InputError
from ..options import check_count, check_jobs
from ..progress import progress_bar
from ..storage.checkpoint import Checkpoint
from .fingerprints import fingerprint, sample_fingerprint
from .measures import MEASURES, OF_FINDINGS, score, score_findings
from .methods import method
from .scenarios import scenario
from .study import Study

Choice = str | Callable[..., Any]
Choices = Choice | Iterable[Choice] | Mapping[str, Choice]
Measures = Mapping[str, Callable[[Any, Sample], float]]
_KEY = ("scenario", "repetition", "method")


def run(
    scenarios: Choices,
    methods: Choices = "network",
    *,
    repetitions: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    measures: Measures | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    findings: bool = False,
) -> Study:
    """Run a simulation study.

    Parameters
    ----------
    scenarios
        Names, or functions from a NumPy generator to a `Sample`: one, a list, or a dict by label.
    methods
        Names, or functions from a `Sample` to a results object, a fitted scikit-learn estimator,
        a `Selection` or the chosen columns: one, a list, or a dict by label.
    seed
        A sample depends only on this, its scenario's label and its repetition.
    n_jobs
        Worker processes, as in joblib. None follows `joblib.parallel_config`, or is serial.
    measures
        Further measures by name, each a function of the method's answer and the sample.
    checkpoint
        A file that keeps each finished run. The same call resumes from it, and may ask for more
        repetitions.
    findings
        Also measure each method's findings: their number, the share that hold a needle
        (`coverage`), the share of needles that are in one (`power`), and their median `size`.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import LokyBackend, get_active_backend

    repetitions = check_count("repetitions", repetitions)
    seed = check_count("seed", seed, least=0)
    n_jobs = check_jobs(n_jobs)
    makers = _labelled(scenarios, scenario)
    fitters = _labelled(methods, method)
    measures = dict(measures or {})
    built_in = (*MEASURES, *OF_FINDINGS) if findings else MEASURES
    if taken := sorted(set(measures) & {*_KEY, *built_in, "error", "runs", "failed"}):
        raise InputError(f"The name {taken[0]!r} is taken: give the measure another.")
    # One draw from each scenario stops a faulty one before any long work.
    drawn = {name: sample_fingerprint(_draw(make, name, 0, seed)) for name, make in makers.items()}
    store = None
    if checkpoint is not None:
        identity = {
            "version": __version__,
            "seed": seed,
            "scenarios": drawn,
            "methods": {name: fingerprint(fitter) for name, fitter in fitters.items()},
            "measures": {name: fingerprint(measure) for name, measure in measures.items()},
        } | ({"findings": True} if findings else {})
        store = Checkpoint(checkpoint, "study", identity)

    rows = {_key(row): row for row in store.finished} if store else {}
    keys = list(product(makers, range(repetitions), fitters))
    waiting = [key for key in keys if key not in rows]
    tasks = (
        _Task(key, makers[key[0]], fitters[key[2]], measures, seed, findings) for key in waiting
    )
    # Single runs, in the order that they end, so that each is saved as soon as it can be.
    # On a cluster all are queued at once, or workers that join later would find nothing to do.
    # Local workers get a short queue, because loky prints a traceback if stopped with a long one.
    queued = "2*n_jobs" if isinstance(get_active_backend()[0], LokyBackend) else "all"
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, pre_dispatch=queued)
    with progress_bar(len(keys), "Study", progress) as bar:
        bar.update(len(keys) - len(waiting))
        for row in parallel(delayed(_perform)(task) for task in tasks):
            rows[_key(row)] = row
            if store:
                store.add(row)
            bar.update()

    columns = ["scenario", "method", "repetition", *built_in, *measures, "error"]
    runs = pd.DataFrame([rows[key] for key in keys], columns=columns)
    if len(errors := runs["error"].dropna()):
        warnings.warn(
            f"{len(errors)} of {len(runs)} runs failed and are left out of the means. "
            f"The first: {errors.iloc[0]}",
            RuntimeWarning,
            stacklevel=2,
        )
    return Study(runs, findings)


@dataclass(frozen=True)
class _Task:
    key: tuple[str, int, str]
    make: Callable[..., Sample]
    fitter: Callable[[Sample], Any]
    measures: Measures
    seed: int
    findings: bool


def _perform(task: _Task) -> dict[str, Any]:
    row: dict[str, Any] = dict(zip(_KEY, task.key, strict=True))
    try:
        # Each method draws its own copy, so that none can alter another's data.
        sample = _draw(task.make, task.key[0], task.key[1], task.seed)
        start = time.perf_counter()
        answer = task.fitter(sample)
        found = getattr(answer, "findings", None) if task.findings else None
        seconds = time.perf_counter() - start
        own = {name: float(measure(answer, sample)) for name, measure in task.measures.items()}
        scores = score(as_selection(answer, sample), sample)
        scores |= score_findings(found, sample) if task.findings else {}
    except Exception as error:
        return row | {"error": f"{type(error).__name__}: {error}"}
    return row | scores | own | {"seconds": seconds, "error": None}


def _draw(make: Callable[..., Sample], label: str, repetition: int, seed: int) -> Sample:
    data, fit = np.random.SeedSequence([seed, zlib.crc32(label.encode()), repetition]).spawn(2)
    sample = make(np.random.default_rng(data))
    if not isinstance(sample, Sample):
        raise InputError(f"Scenario {label!r} returned a {type(sample).__name__}, not a Sample.")
    return replace(sample, seed=int(fit.generate_state(1)[0] >> 1))  # R's seeds are 31-bit


def _key(row: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(row[part] for part in _KEY)


def _labelled(choices: Choices, built_in: Callable[[str], Any]) -> dict[str, Any]:
    kind = built_in.__name__
    if isinstance(choices, str) or callable(choices):
        choices = [choices]
    pairs = choices.items() if isinstance(choices, Mapping) else ((None, one) for one in choices)
    labelled = {}
    for given, choice in pairs:
        function = built_in(choice) if isinstance(choice, str) else choice
        if not callable(function):
            raise InputError(f"A {kind} is a name or a function, not {choice!r}.")
        own = getattr(function, "name", getattr(function, "__name__", kind))
        label = str(own if given is None else given)
        if label in labelled:
            raise InputError(f"Two {kind}s are called {label!r}. Label them with a dict.")
        labelled[label] = function
    if not labelled:
        raise InputError(f"A study needs at least one {kind}.")
    return labelled
