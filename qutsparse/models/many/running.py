"""Hand batches of responses to joblib's workers, and keep what comes back."""

import base64
import hashlib
import io
import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..._version import __version__
from ...matrix.bed import Bed
from ...progress import progress_bar
from ...storage import archive
from ...storage.checkpoint import Checkpoint
from .job import Job, Outcome, perform

# A batch has at most this many fits or tests, and each worker gets a few so that all end together.
_MOST_FITS = 16
_MOST_TESTS = 128
_BATCHES_PER_WORKER = 4
# Processes repay their start only if rows x features x responses is at least this.
_LEAST_FOR_PROCESSES = 2e7
# With more rows x features than this, threads wait little for Python, and they share one copy.
_MOST_TO_COPY = 5e6
_ATTEMPTS = 3


def open_checkpoint(path: str | os.PathLike[str], job: Job, Y: list[pd.Series]) -> Checkpoint:
    from joblib import hash as digest

    table = job.table
    features = [table.data, table.names, table.index.tolist(), table.samples, table.sites]
    if isinstance(table.data, Bed):  # which holds only the file's path
        with table.data.path.open("rb") as calls:
            features.append(hashlib.file_digest(calls, "sha256").hexdigest())
    labelled = [(y.name, y.to_numpy()) for y in Y]
    identity = {
        "version": __version__,
        "features": digest(features),
        "responses": digest([labelled, Y[0].index.tolist()]),
        "arguments": digest([job.kind.__name__, job.building, job.fitting]),
    }
    return Checkpoint(path, "scan", identity)


@dataclass(frozen=True)
class Runner:
    job: Job
    responses: list[pd.Series]
    n_jobs: int
    progress: bool | None
    checkpoint: Checkpoint | None

    def run(self, places: list[int], draws: int | None) -> dict[int, Outcome]:
        """The outcomes of the responses at these places. `draws` is as for `perform`."""
        outcomes = self._stored(draws)
        with progress_bar(len(places), "Tests" if draws else "Fits", self.progress) as bar:
            bar.update(sum(place in outcomes for place in places))
            for attempt in range(1, _ATTEMPTS + 1):
                waiting = [place for place in places if place not in outcomes]
                try:
                    for batch in self._in_batches(waiting, draws) if waiting else ():
                        outcomes.update(batch)
                        self._store(draws, batch)
                        bar.update(len(batch))
                    break
                except OSError:
                    raise
                except Exception:  # a worker that dies takes its copy of the features with it
                    if attempt == _ATTEMPTS:
                        raise
        return {place: outcomes[place] for place in places}

    def _in_batches(self, places: list[int], draws: int | None) -> Any:
        from joblib import Parallel, delayed, effective_n_jobs
        from joblib.parallel import get_active_backend

        table = self.job.table
        # Responses that lack the same rows are neighbours, and so share their features.
        places = sorted(places, key=lambda place: self.responses[place].isna().to_numpy().tobytes())
        size = len(table.index) * len(table.names)
        in_threads = size > _MOST_TO_COPY or size * len(self.responses) < _LEAST_FOR_PROCESSES
        prefer = "threads" if in_threads else None
        step = -(-len(places) // (_BATCHES_PER_WORKER * effective_n_jobs(self.n_jobs)))
        step = min(step, _MOST_TESTS if draws else _MOST_FITS)
        batches = (
            {place: self.responses[place] for place in places[first : first + step]}
            for first in range(0, len(places), step)
        )
        # Some backends, such as multiprocessing, give their answers only when all are there.
        streams = get_active_backend(prefer=prefer)[0].supports_return_generator
        return_as = "generator_unordered" if streams else "list"
        parallel = Parallel(self.n_jobs, prefer=prefer, return_as=return_as, batch_size=1)
        # Dask sends a large argument to each worker once, so the job is one.
        return parallel(delayed(perform)(self.job, batch, draws) for batch in batches)

    def _stored(self, draws: int | None) -> dict[int, Outcome]:
        outcomes: dict[int, Outcome] = {}
        for part in self.checkpoint.finished if self.checkpoint else ():
            if part["draws"] == draws:
                outcomes |= archive.read(base64.b64decode(part["outcomes"]))
        return {place: own for place, own in outcomes.items() if "error" not in own}

    def _store(self, draws: int | None, batch: dict[int, Outcome]) -> None:
        if self.checkpoint:
            file = io.BytesIO()
            archive.write(batch, file)
            outcomes = base64.b64encode(file.getvalue()).decode()
            self.checkpoint.add({"draws": draws, "outcomes": outcomes})
