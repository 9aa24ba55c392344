"""The largest inputs beside their peers: a sparse matrix, and a PLINK file.

Each job runs in a process of its own, once its kernels are compiled. Memory is that process's peak.
Our times run from the user's matrix or file to the findings.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import qutsparse as qs

from .runs import FRESH_SEED
from .tables import print_header, print_row
from .timing import PEERS

NEEDLES, SHARE = 20, 0.3  # of the response's variance
CHROMOSOMES, BLOCK = 20, 1000
KEPT = 0.8  # the chance that a haplotype's next variant follows the same draw, which gives linkage


def planted(columns, rng):
    """`columns` is needles x rows."""
    signal = ((columns.T - columns.mean(axis=1)) / columns.std(axis=1)).sum(axis=1)
    return signal / signal.std() * SHARE**0.5 + (1 - SHARE) ** 0.5 * rng.standard_normal(
        len(signal)
    )


def write_sparse(folder, n, p, rng):
    X = sparse.random_array((n, p), density=0.02, format="csc", rng=rng)
    X.data = 1.0 + rng.poisson(1, X.nnz)
    planted(X[:, :: p // NEEDLES].toarray().T, rng).tofile(folder / "y")
    for name, kind in {"data": float, "indices": np.int32, "indptr": np.int32}.items():
        getattr(X, name).astype(kind).tofile(folder / name)


def read_sparse(folder):
    parts = (np.fromfile(folder / name, "i4") for name in ("indices", "indptr"))
    return np.fromfile(folder / "y"), sparse.csc_array((np.fromfile(folder / "data"), *parts))


def write_plink(folder, n, p, rng):
    needles, shifts = [], np.array([1, 4, 16, 64], np.uint8)
    with open(folder / "x.bed", "wb") as file:
        file.write(b"\x6c\x1b\x01")
        for first in range(0, p, BLOCK):
            draws, kept = rng.integers(256, size=(2, BLOCK, 2, n), dtype=np.uint8)
            for j in range(1, BLOCK):
                draws[j] += (draws[j - 1] - draws[j]) * (kept[j] < int(256 * KEPT))
            frequencies = rng.integers(13, 128, (BLOCK, 1, 1), dtype=np.uint8)
            calls = (draws < frequencies).sum(axis=1, dtype=np.uint8)
            needles += list(calls[np.arange(first, first + BLOCK) % (p // NEEDLES) == 0])
            codes = 3 - calls - (calls >> 1)  # 0, 1 and 2 are stored as 3, 2 and 0
            file.write(np.einsum("jik,k->ji", codes.reshape(BLOCK, -1, 4), shifts).tobytes())
    j = np.arange(p)
    bim = {"c": 1 + j * CHROMOSOMES // p, "v": [f"x{k}" for k in j + 1], "m": 0, "p": 1000 * j + 1}
    fam = {"f": 0, "i": range(1, n + 1), "p": 0, "m": 0, "s": 0}
    (y := planted(np.array(needles, float), rng)).tofile(folder / "y")
    for name, columns in {"x.bim": bim | {"a": "A", "b": "G"}, "x.fam": fam | {"y": y}}.items():
        pd.DataFrame(columns).to_csv(folder / name, sep="\t", header=False, index=False)


def read_plink(folder):
    return qs.files.read(folder / "x.bed", "phenotype")


def ours(read, folder, n_jobs):
    start = time.perf_counter()
    y, X = read(folder)
    findings = qs.SparseNetwork(y, X).fit(n_jobs=n_jobs).findings
    seconds = time.perf_counter() - start
    truth = {f"x{j + 1}" for j in range(0, X.shape[1], X.shape[1] // NEEDLES)}
    true = sum(bool(truth & set(members)) for members in findings["members"])
    return true, len(findings) - true, f"{seconds:.1f}", f"{peak_gigabytes():.2f}"


def _pinned(cores, job, *arguments):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    return job(*arguments)


def apart(job, *arguments, cores=None):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_pinned, cores, job, *arguments).result()


def peak_gigabytes():
    """Of this process and its live workers. Linux would carry `ru_maxrss` over from the parent."""
    processes = ["self", *(worker.pid for worker in multiprocessing.active_children())]
    kibibytes = 0
    for process in processes:
        status = Path(f"/proc/{process}/status").read_text()
        kibibytes += int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    return kibibytes * 1024 / 1e9


def printed(*command):
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return done.stdout.split()


def peers(job, folder, arguments):
    if job == "sparse":
        print("cv.glmnet, s:", *printed("Rscript", PEERS / "glmnet_sparse.R", folder), flush=True)
        return
    for threads in arguments.threads:
        start = time.perf_counter()
        options = "--glm", "allow-no-covars", "--threads", threads, "--out", folder / "glm"
        printed("plink2", "--bfile", folder / "x", *options)
        print(f"plink2 --glm on {threads}, s: {time.perf_counter() - start:.1f}", flush=True)
        if arguments.adelie:
            files = PEERS / "adelie_bed.py", folder / "x.bed", folder / "y"
            found = printed(arguments.adelie, *files, threads, arguments.patience)
            print(f"adelie on {threads}, s and penalties of 100:", *found, flush=True)


JOBS = {
    "sparse": (write_sparse, read_sparse, 40_000, 20_000),
    "plink": (write_plink, read_plink, 20_000, 200_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--shape", type=int, nargs=2, metavar=("ROWS", "COLUMNS"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--adelie", metavar="PYTHON", help="a Python with adelie and bed-reader")
    parser.add_argument("--patience", type=float, default=300, help="seconds allowed to adelie")
    arguments = parser.parse_args()
    write, read, *shape = JOBS[arguments.job]
    print_header("Threads", "True findings", "False ones", "Seconds", "GB")
    with tempfile.TemporaryDirectory() as name:
        apart(write, folder := Path(name), 2000, 1000, rng := np.random.default_rng(FRESH_SEED))
        apart(ours, read, folder, 1)
        apart(write, folder, *(arguments.shape or shape), rng)
        for threads in arguments.threads:
            print_row(threads, *apart(ours, read, folder, threads, cores=threads))
        if arguments.peers:
            peers(arguments.job, folder, arguments)


if __name__ == "__main__":
    main()
