"""Findings beside susieR's on the same samples: coverage, power, calibration and false findings.

QUTSPARSE_PEERS names an Rscript that has susieR. Without it the peer's rows are left out.
"""

import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
from joblib import Parallel, delayed

import qutsparse as qs
from qutsparse.studies.measures import score_findings

from . import matrices, planted, shapes, studies
from .runs import pooled, study_parser
from .tables import mean_of, milliseconds, print_header, print_row
from .timing import R_PEERS, run_r_peer, time_ours

BESIDE_SUSIE = [
    "riboflavin:lines",
    "riboflavin:curves",
    "n3_finemapping:lines",
    "wheat:lines",
    "gasoline:lines",
]
OTHERS = [f"{name}:{kind}" for kind in ("classes", "survival") for name in ("riboflavin", "wheat")]
RATES = (0.05, 0.1, 0.2)
LEAST_COUNTED = 0.01  # calibration leaves out the mass of features that are plainly absent


def susie(X, responses):
    """susieR's seconds and sets of names for each response."""
    given, wanted = {"x": np.transpose(X), "y": responses}, ["seconds", "sets"]
    seconds, lines = run_r_peer("susie.R", given, wanted, len(X))
    sets = [[] for _ in responses]
    for run, *members in map(bytes.split, lines.splitlines()):
        sets[int(run)].append([f"x{int(j) + 1}" for j in members])
    return np.frombuffer(seconds), sets


def samples(recipe, arguments):
    return (recipe(np.random.default_rng([arguments.seed, run])) for run in range(arguments.runs))


def in_parallel(task, items, arguments):
    return Parallel(arguments.jobs)(map(delayed(task), items))


def fitted(sample, **options):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    return qs.SparseNetwork(sample.y, sample.X, **sample.arguments, **options).fit(n_jobs=1)


def _assess(sample, background):
    res = fitted(sample, background=background)
    frames = [res.findings, *map(res.discoveries, RATES)]
    confidence = res.answers.confidence
    counted = confidence.probability >= LEAST_COUNTED
    return SimpleNamespace(
        scores=[score_findings(frame, sample) for frame in frames],
        sizes=[len(members) for members in frames[0]["members"]],
        stated=np.array([confidence.probability[counted], sample.support[counted]]),
        unsettled=confidence.caution is not None,
    )


def _print_findings(label, method, scores, sizes, *more):
    row, size = pooled(scores), f"{np.median(sizes):g}" if sizes else ""
    print_row(label, method, mean_of(row, "coverage"), mean_of(row, "power"), size, *more)


def coverage(arguments):
    print_header(
        *("Scenario", "`background`", "Coverage", "Power", "Size", "Chains disagree"),
        *(f"False share, power at fdr={rate}" for rate in RATES),
    )
    stated = []
    for label in arguments.scenarios:
        recipe = planted.scenario(*label.split(":"))
        runs = in_parallel(
            partial(_assess, background=arguments.background), samples(recipe, arguments), arguments
        )
        each = [pooled([run.scores[k] for run in runs]) for k in range(1, 1 + len(RATES))]
        _print_findings(
            *(recipe.name, arguments.background, [run.scores[0] for run in runs]),
            [size for run in runs for size in run.sizes],
            f"{np.mean([run.unsettled for run in runs]):.2f}",
            *(f"{abs(1 - row.coverage):.3f}, {row.power:.2f}" for row in each),
        )
        stated += [run.stated for run in runs]
    chance, true = np.hstack(stated)
    print_header("Stated probability", "Features", "Mean stated", "Share that are planted")
    for fifth in range(5):
        own = np.minimum(5 * chance, 4).astype(int) == fifth
        print_row(
            f"{fifth / 5:g} to {(fifth + 1) / 5:g}",
            own.sum(),
            f"{chance[own].mean():.3f}",
            f"{true[own].mean():.3f}",
        )


def peer(arguments):
    print_header("Scenario", "Method", "Coverage", "Power", "Size")
    for label in (label for label in arguments.scenarios if label in BESIDE_SUSIE):
        recipe = planted.scenario(*label.split(":"))
        drawn = list(samples(recipe, arguments))
        sets = susie(recipe.X, [sample.y for sample in drawn])[1]
        scores = [
            score_findings({"members": own}, one) for own, one in zip(sets, drawn, strict=True)
        ]
        _print_findings(recipe.name, "susieR", scores, [len(one) for own in sets for one in own])


def nonlinear(arguments):
    print_header("Scenario", "Every needle is in a finding", "Coverage")
    for name in ("P4", "A8", "product", "exclusive or"):
        recipe = shapes.shape(name) if name in shapes.SHAPES else qs.studies.scenario(name)
        drawn = samples(recipe, arguments)
        scores = in_parallel(
            lambda one: score_findings(fitted(one).findings, one), drawn, arguments
        )
        row = pooled([own | {"all": own["power"] == 1} for own in scores])
        print_row(name, mean_of(row, "all"), mean_of(row, "coverage"))


def _null_run(name, kind, seed):
    rng, X = np.random.default_rng(seed), matrices.features(name)
    y = rng.standard_normal(len(X))
    if kind == "outlier":
        y[rng.integers(len(y))] = 30
    y = {"skewed": np.exp(1.5 * y), "mostly zero": np.maximum(y - 1.2, 0)}.get(kind, y)
    return len(fitted(qs.studies.Sample(y, X)).findings) > 0


def nulls(arguments):
    kinds = ("normal", "skewed", "outlier", "mostly zero")
    print_header("Any finding, with no signal", *kinds)
    for name in ("riboflavin", "golub", "gasoline", "n3_finemapping"):
        seeds = [[arguments.seed, run] for run in range(arguments.runs)]
        jobs = ([delayed(_null_run)(name, kind, seed) for seed in seeds] for kind in kinds)
        print_row(name, *(f"{np.mean(Parallel(arguments.jobs)(own)):.3f}" for own in jobs))


def _chances(name, seed):
    sample = studies.study(name)
    res = qs.SparseNetwork(sample.y, sample.X, **sample.arguments).fit(seed=seed, n_jobs=1)
    with warnings.catch_warnings(action="ignore"):
        return res.features["probability"], res.answers.confidence.caution is not None


def seeds(arguments):
    print_header(
        "Two of ten seeds", "Median gap", "Largest", "Pairs within 0.10", "Seeds that warn"
    )
    for name in ("riboflavin", "golub", "khan"):
        runs = in_parallel(partial(_chances, name), range(10), arguments)
        chances = np.array([own for own, _ in runs])
        gaps = np.abs(chances[:, None] - chances).max(axis=2)[np.triu_indices(len(chances), 1)]
        figures = (f"{own:.2f}" for own in (np.median(gaps), gaps.max(), np.mean(gaps <= 0.1)))
        print_row(name, *figures, sum(warns for _, warns in runs))


def own_trait(arguments):
    X = matrices.table("n3_finemapping").copy()
    y = X.pop("trait")
    print(f"\n{qs.SparseNetwork(y, X).fit().findings.to_string()}")
    for members in susie(X, [y])[1][0] if R_PEERS else ():
        print("susieR:", *(X.columns[int(name[1:]) - 1] for name in members))


def speed(arguments):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    print_header("Fit with findings", "susieR, ms", "Two cores, ms", "Ratio")
    for label in BESIDE_SUSIE if R_PEERS else ():
        recipe = planted.scenario(*label.split(":"))
        responses = [recipe(np.random.default_rng([arguments.seed, run])).y for run in range(7)]
        theirs = susie(recipe.X, responses)[0]
        waiting = iter([responses[0], *responses])

        def job(waiting=waiting, X=recipe.X):
            return qs.SparseNetwork(next(waiting), X).fit(n_jobs=2).findings

        ours = time_ours(job, len(responses))[0]
        ratio = f"{np.median(ours) / np.median(theirs):.2f}"
        print_row(recipe.name, milliseconds(theirs), milliseconds(ours), ratio)


PARTS = {
    part.__name__: part for part in (coverage, peer, nonlinear, nulls, seeds, own_trait, speed)
}


def main():
    parser = study_parser(__doc__, runs=200)
    parser.add_argument(
        "parts", nargs="*", default=[name for name in PARTS if R_PEERS or name != "peer"]
    )
    parser.add_argument("--scenarios", nargs="+", default=BESIDE_SUSIE + OTHERS)
    parser.add_argument(
        "--no-background", dest="background", action="store_const", const=False, default="auto"
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
