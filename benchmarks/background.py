"""Hidden factors and relatedness: false alarms, findings and the background's share.

Hidden factors move the features and the response of 150 x 500 data. A related trait is the sum of
tiny effects of every feature, scaled to a heritability of 0.5.
"""

import os
import warnings
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import qutsparse as qs
from qutsparse.families import FAMILIES
from qutsparse.studies import Sample
from qutsparse.studies.measures import score_findings

from . import matrices
from .runs import pooled, study_parser
from .tables import mean_of, print_header, print_row

SORLIE = "sorlie_survival"
N, P, FACTORS = 150, 500, 3
LOADING, SLOPE = 0.6, 0.5  # a factor's sd in each feature, and a needle's effect


def _sample(rng, X, background, needles, family):
    """A sample with unit noise, and the background's share of its variance."""
    score = background + X[:, :needles] @ (SLOPE * rng.choice([-1, 1], needles))
    y, arguments = FAMILIES[family].draw(rng, score, rng.standard_normal(len(X)))
    share = background.var() / y.var() if family == "gaussian" else np.nan
    return Sample(y, X, np.arange(needles), arguments=arguments), share


def factors(rng, needles=0, family="gaussian", known=False):
    hidden = rng.standard_normal((N, FACTORS))
    X = rng.standard_normal((N, P)) + hidden @ rng.normal(0, LOADING, (FACTORS, P))
    sample, share = _sample(rng, X, hidden @ rng.choice([-0.7, 0.7], FACTORS), needles, family)
    if known:
        given = sample.arguments | {"unpenalized": P + np.arange(FACTORS), "adjust": "linear"}
        return Sample(sample.y, np.hstack([X, hidden]), np.arange(needles), arguments=given), 0.0
    return sample, share


def independent(rng, needles=3):
    return _sample(rng, rng.standard_normal((N, P)), np.zeros(N), needles, "gaussian")


def related(rng, name, family="gaussian"):
    X = matrices.features(name)
    background = X @ (rng.standard_normal(X.shape[1]) / X.std(axis=0))
    background -= background.mean()
    return _sample(rng, X, background / background.std(), 0, family)


# Each is a recipe, and the values of `background` that it is fitted with.
SCENARIOS = {
    "factors": (factors, (True,)),
    "factors, classes": (partial(factors, family="binomial"), (True,)),
    "factors, survival": (partial(factors, family="cox"), (True,)),
    "factors, 3 needles": (partial(factors, needles=3), ("auto", True)),
    "known factors, 3 needles": (partial(factors, needles=3, known=True), (False,)),
    "independent": (partial(independent, needles=0), (True,)),
    "independent, 3 needles": (independent, (False, "auto", True)),
    "wheat": (partial(related, name="wheat"), (True,)),
    **{
        name: (partial(related, name=name), (True,))
        for name in ("mice", "riboflavin", "alon", "gasoline")
    },
    "sorlie_survival, classes": (partial(related, name=SORLIE, family="binomial"), (True,)),
    "sorlie_survival, survival": (partial(related, name=SORLIE, family="cox"), (True,)),
}


def _run(recipe, background, seed):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    sample, share = recipe(np.random.default_rng(seed))
    model = qs.SparseNetwork(sample.y, sample.X, background=background, **sample.arguments)
    res = model.fit(n_jobs=1)
    return score_findings(res.findings, sample) | {
        "false_needle": (res.support & ~sample.support).any(),
        "false_finding": any(set(sample.needles).isdisjoint(m) for m in res.findings["members"]),
        "found": res.support[sample.support].mean() if sample.needles else np.nan,
        "share": res.background_share,
        "true_share": share,
    }


def rates(arguments):
    print_header(
        *("Scenario", "`background`", "Any false needle", "Any false finding", "Needles found"),
        *("Coverage", "Power", "Share", "True share"),
    )
    for label in arguments.scenarios:
        recipe, choices = SCENARIOS[label]
        for background in choices:
            seeds = ([arguments.seed, run] for run in range(arguments.runs))
            row = pooled(
                Parallel(arguments.jobs)(delayed(_run)(recipe, background, s) for s in seeds)
            )
            needles = ("found", "coverage", "power")
            print_row(
                *(label, background, mean_of(row, "false_needle"), mean_of(row, "false_finding")),
                *("" if np.isnan(row.found) else mean_of(row, name) for name in needles),
                *(f"{share:.2f}".replace("nan", "") for share in (row.share, row.true_share)),
            )


def _on_mice(seed, genotypes, size, by_chromosome):
    warnings.simplefilter("ignore", qs.ConvergenceWarning)
    rng = np.random.default_rng(seed)
    X = genotypes[np.sort(rng.choice(len(genotypes), 600, replace=False)), ::3]
    Z = np.asarray(X)
    Z = (Z - Z.mean(axis=0)) / np.maximum(Z.std(axis=0), 1e-9)
    background, needle = Z @ rng.standard_normal(Z.shape[1]), rng.integers(Z.shape[1])
    y = background / background.std() + size * Z[:, needle] + rng.standard_normal(len(Z))
    given = X if by_chromosome else replace(X, sites=None)
    found = qs.SparseNetwork(y, given, background=True).fit(n_jobs=1).support
    near = (np.abs(Z[:, found].T @ Z[:, needle]) > 0.5 * len(Z)) & (size > 0)
    return near.any(), (~near).any()


def chromosomes(arguments):
    """600 mice at every third variant. A needle correlated at 0.5 with the planted one counts."""
    genotypes = qs.files.read_table(Path(os.environ["QUTSPARSE_DATA"], "mice.bed"))
    print_header("Planted slope", "Positions known", "Found", "Any other needle")
    for size, left_out in product((0.0, 0.35), (False, True)):
        seeds = ([arguments.seed, run] for run in range(arguments.runs))
        runs = Parallel(arguments.jobs)(
            delayed(_on_mice)(s, genotypes, size, left_out) for s in seeds
        )
        shares = np.mean(runs, axis=0)
        errors = np.sqrt(shares * (1 - shares) / len(runs))
        print_row(
            size, left_out, *(f"{s:.2f} ± {e:.2f}" for s, e in zip(shares, errors, strict=True))
        )


def main():
    parser = study_parser(__doc__, runs=200)
    parser.add_argument("parts", nargs="*", default=["rates"])
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"rates": rates, "chromosomes": chromosomes}[part](arguments)


if __name__ == "__main__":
    main()
