"""Fine-mapping from z-scores beside susie_rss, and many responses beside a loop of susieR.

QUTSPARSE_PEERS names an Rscript that has susieR.
"""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

import qutsparse as qs
from qutsparse.studies.measures import score_findings

from . import matrices
from .findings import in_parallel, susie
from .real_responses import rate
from .runs import pooled, study_parser
from .scale import peak_gigabytes
from .tables import mean_of, print_header, print_row
from .timing import run_r_peer

R_SQUARED = 0.2


def genotypes(name):
    """Of the mice, the first 400 variants of a chromosome."""
    X = matrices.features(name)
    return np.array(X[:, :400] if name == "mice" else X, float)


def z_scores(X, y):
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    r = X.T @ (y - y.mean()) / y.std() / len(y)
    return r * np.sqrt((len(y) - 2) / (1 - r**2))


def study(name, seed, halved):
    """A planted sample, its z-scores, and the genotypes of the same or of the other people."""
    rng = np.random.default_rng(seed)
    X = panel = genotypes(name)
    if halved:
        X, panel = np.array_split(rng.permutation(X), 2)
    varying = (X.std(axis=0) > 0) & (panel.std(axis=0) > 0)
    sample = qs.studies.planted(X[:, varying], 3, R_SQUARED * (1 + halved))(rng)
    return sample, z_scores(sample.X, sample.y), panel[:, varying]


def susie_rss(z, ld, nobs):
    seconds, lines = run_r_peer("susie_rss.R", {"z": z, "ld": ld}, ["seconds", "sets"], nobs)
    sets = [[f"x{int(j)}" for j in line.split()] for line in lines.splitlines()]
    return np.frombuffer(seconds)[0], sets


def own_ld(arguments):
    warnings.simplefilter("ignore")
    print_header("Own LD", "Largest gap from the rows, median", "Worst", "Ours, s", "susie_rss, s")
    for name in ("n3_finemapping", "mice"):
        rows = []
        for run in range(min(arguments.runs, 10)):
            sample, z, _ = study(name, [arguments.seed, run], halved=False)
            ld = np.corrcoef(sample.X.T)
            of_rows = qs.SparseLinear(sample.y, sample.X).fit().features["probability"]
            start = time.perf_counter()
            ours = qs.SparseLinear.from_summary(z, ld, len(sample.y)).fit().features["probability"]
            seconds = time.perf_counter() - start
            rows.append([(ours - of_rows).abs().max(), seconds, susie_rss(z, ld, len(sample.y))[0]])
        gap, ours, theirs = np.median(rows, axis=0)
        print_row(name, *(f"{own:.2f}" for own in (gap, np.max(rows, axis=0)[0], ours, theirs)))


def _with_panel(seed, name, peer):
    warnings.simplefilter("ignore")
    sample, z, panel = study(name, seed, halved=True)
    if peer:
        sets = susie_rss(z, np.corrcoef(panel.T), len(sample.y))[1]
        return score_findings({"members": sets}, sample)
    res = qs.SparseLinear.from_summary(z, panel, len(sample.y), reference=len(panel)).fit(n_jobs=1)
    return score_findings(res.findings, sample)


def other_ld(arguments):
    print_header("LD of the other half", "Method", "Coverage", "Power")
    seeds = [[arguments.seed, run] for run in range(arguments.runs)]
    for name in ("n3_finemapping", "mice"):
        for method, peer in (("qutsparse", False), ("susie_rss", True)):
            row = pooled(in_parallel(partial(_with_panel, name=name, peer=peer), seeds, arguments))
            print_row(name, method, mean_of(row, "coverage"), mean_of(row, "power"))


def yeast(arguments):
    warnings.simplefilter("ignore")
    X = matrices.table("yeast_markers")
    Y = matrices.table("yeast_expression")
    start = time.perf_counter()
    many = qs.fit_many(Y, X)
    seconds = time.perf_counter() - start
    gigabytes = peak_gigabytes()
    theirs = susie(X, Y.T.to_numpy()[::100])[0].mean() * Y.shape[1]
    print_header("Genes", "Reported", "Findings", "Ours, s", "GB", "susieR, s, from every 100th")
    reported = many.responses["reported"].sum()
    figures = f"{seconds:.0f}", f"{gigabytes:.1f}", f"{theirs:.0f}"
    print_row(Y.shape[1], reported, len(many.findings), *figures)


def shuffled(arguments):
    warnings.simplefilter("ignore")
    X = matrices.table("yeast_markers")
    Y = matrices.table("yeast_expression").iloc[:, :: arguments.every]
    alarms = []
    for run in range(arguments.runs):
        rows = np.random.default_rng([arguments.seed, run]).permutation(len(X))
        alarms.append(qs.fit_many(pd.DataFrame(Y.to_numpy()[rows]), X).responses["reported"].any())
    print_header("Genes, with the rows shuffled", "Any is reported")
    print_row(Y.shape[1], rate(alarms))


PARTS = {part.__name__: part for part in (own_ld, other_ld, yeast, shuffled)}


def main():
    parser = study_parser(__doc__, runs=100)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--every", type=int, default=1, help="shuffle only every k-th gene")
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
