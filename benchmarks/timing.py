"""Our jobs and the peers', which run in processes of their own, and data to time them on."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import qutsparse as qs

PEERS = Path(__file__).parent / "peers"
GLMNET = ["Rscript", PEERS / "glmnet_path.R"]
R_PEERS = os.environ.get("QUTSPARSE_PEERS")  # an Rscript with susieR, ranger and glmnet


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


def time_peer(command, y, X, runs, lams, options=()):
    """The seconds of each warm run, and the coefficients, from a script in `peers`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in {"y": y, "x": X.T, "lams": lams}.items():
            np.asarray(values, dtype=float).tofile(folder / file)
        subprocess.run([*command, folder, *map(str, options), str(runs)], check=True)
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
