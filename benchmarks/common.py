"""What the benchmarks share: options, clocks, peers in processes of their own, and tables."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import qutsparse as qs

PEERS = Path(__file__).parent / "peers"
GLMNET = ["Rscript", PEERS / "glmnet.R"]
R_PEERS = os.environ.get("QUTSPARSE_PEERS")  # an Rscript with susieR, ranger and glmnet
# No seed that a study derives from this one was used to tune the methods.
FRESH_SEED = 2026


def study_parser(description, runs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--seed", type=int, default=FRESH_SEED)
    parser.add_argument("--jobs", type=int, default=-1)
    return parser


def study_rows(scenario, methods, arguments, measures=None):
    """One row of means and standard errors for each method."""
    study = qs.studies.run(
        scenario,
        methods,
        repetitions=arguments.runs,
        seed=arguments.seed,
        n_jobs=arguments.jobs,
        measures=measures,
    )
    return list(study.table.itertuples())


def pooled(rows):
    """The means and standard errors of some runs' measures, which include those of findings."""
    runs = pd.DataFrame(rows).assign(scenario="", method="", repetition=0, error=None)
    return next(qs.studies.Study(runs, findings=True).table.itertuples())


def mean_of(row, measure):
    text = f"{getattr(row, measure):.3f} ± {getattr(row, measure + '_se'):.3f}"
    return text + (f" ({row.failed} failed)" if row.failed else "")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def riboflavin():
    return tuple(part.to_numpy() for part in qs.datasets.load_riboflavin())


def simulated(name, **settings):
    sample = qs.studies.scenario(name, **settings)(0)
    return sample.y, sample.X


def time_ours(job, runs):
    """The seconds of each warm run, and the job's answer."""
    answer, seconds = job(), []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return np.array(seconds), answer


def time_peer(command, job, y, X, runs, lams=()):
    """The seconds of each warm run, and the coefficients, from a script in `peers`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"y": y, "x": X.T, "lams": lams}.items():
            np.asarray(values, dtype=float).tofile(folder / file)
        subprocess.run([*command, folder, str(job), str(runs)], check=True)
        return np.fromfile(folder / "seconds"), np.fromfile(folder / "coef").reshape(-1, X.shape[1])


def run_r_peer(script, arrays, wanted, *arguments):
    """The bytes of the files `wanted`, after a script in `peers` has run on the named arrays."""
    with tempfile.TemporaryDirectory() as name:
        for file, values in arrays.items():
            np.asarray(values, dtype=float).tofile(Path(name, file))
        own = {key: value for key, value in os.environ.items() if not key.startswith("R_")}
        own["OPENBLAS_NUM_THREADS"] = "1"
        subprocess.run([R_PEERS, PEERS / script, name, *map(str, arguments)], check=True, env=own)
        return [Path(name, file).read_bytes() for file in wanted]


def milliseconds(seconds):
    """The median and its standard error."""
    error = 1.253 * seconds.std(ddof=1) / np.sqrt(len(seconds)) if len(seconds) > 1 else np.nan
    digits = int(np.median(seconds) < 0.1)
    return f"{1e3 * np.median(seconds):,.{digits}f} ± {1e3 * error:,.{digits}f}"
