"""Modifiers of a treatment, competing risks, hazards that change, blocks and sample sizes."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtri

import qutsparse as qs
from qutsparse.families import FAMILIES
from qutsparse.studies.measures import score_findings

from . import matrices, studies
from .findings import in_parallel
from .real_responses import rate
from .runs import pooled, study_parser
from .tables import mean_of, print_header, print_row
from .timing import time_ours

# For each matrix, the rows of a trial and the modifier's change in the arms' difference for one sd.
TRIALS = {"actg175": (500, 0.7), "sorlie_survival": (115, 1.8), "nki70": (144, 1.5)}


def features_of(name):
    if name == "actg175":
        return matrices.table(name).iloc[:, 2:-2].to_numpy(float)
    return matrices.features(name)


def trial(rng, name, family, modified):
    """A random arm with a benefit, two curved main effects and one straight, and any modifier."""
    rows, size = TRIALS[name]
    X = rng.permutation(features_of(name))[:rows]
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    curved, bent, straight, modifier = rng.choice(X.shape[1], 4, replace=False)
    arm = rng.integers(2, size=rows)
    score = np.abs(z[:, curved]) + np.maximum(z[:, bent], 0) + 0.5 * z[:, straight]
    score = score - score.mean() + (arm - 0.5) * (0.5 + modified * size * z[:, modifier])
    y, arguments = FAMILIES[family].draw(rng, score, rng.standard_normal(rows))
    return qs.studies.Sample(y, X, [modifier], arguments=arguments | {"treatment": arm})


def passes_bonferroni(sample):
    """Whether the true modifier's product passes, beside the arm and the feature's own line."""
    arguments = sample.arguments.copy()
    arm = arguments.pop("treatment")
    response = qs.SparseLinear(sample.y, sample.X, **arguments).design.response.standardised()[0]
    x = sample.X[:, sample.support][:, 0]
    x = (x - x.mean()) / x.std()
    without = response.fit(np.array([arm, x])).deviance
    with_it = response.fit(np.array([arm, x, arm * x])).deviance
    gain = -response.misfit_unit(len(x) - 4) * response.misfit(with_it, without)
    return gain > chdtri(1, 0.05 / sample.X.shape[1])


def _trial_run(seed, name, family, modified):
    warnings.simplefilter("ignore")
    sample = trial(np.random.default_rng(seed), name, family, modified)
    res = qs.SparseNetwork(sample.y, sample.X, **sample.arguments).fit(n_jobs=1)
    return score_findings(res.modifiers, sample) | {
        "test": res.answers.get("modification").p_value <= 0.05,
        "bonferroni": modified and passes_bonferroni(sample),
    }


def seeds_of(arguments):
    return [[arguments.seed, run] for run in range(arguments.runs)]


def modifiers(arguments):
    print_header(
        *("Features", "Family", "No modifier: the test passes", "One is reported"),
        *("One modifier: coverage", "Power", "The test passes", "Bonferroni"),
    )
    for name in arguments.trials:
        for family in arguments.families:
            task = partial(_trial_run, name=name, family=family)
            null = in_parallel(partial(task, modified=False), seeds_of(arguments), arguments)
            row = pooled(in_parallel(partial(task, modified=True), seeds_of(arguments), arguments))
            print_row(
                *(name, family, rate([own["test"] for own in null])),
                rate([own["findings"] > 0 for own in null]),
                mean_of(row, "coverage"),
                *(f"{own:.2f}" for own in (row.power, row.test, row.bonferroni)),
            )


def _bladder_run(seed):
    warnings.simplefilter("ignore")
    table = matrices.table("bladder")
    outcome = table[["time", "status"]].sample(frac=1, random_state=np.random.default_rng(seed))
    ends, status = outcome.to_numpy().T
    model = qs.SparseNetwork(ends, table.iloc[:, 6:], family="cox", status=status, cause=1)
    res = model.fit(n_jobs=1)
    return bool(res.needles), len(res.answers.get("changing_hazards")) > 0


def survival(arguments):
    print_header("bladder, shuffled", "Any needle", "Any hazard is said to change")
    runs = in_parallel(_bladder_run, seeds_of(arguments), arguments)
    print_row(arguments.runs, *map(rate, np.transpose(runs)))


def _blocks_run(seed):
    """Three needles among 30 of riboflavin's genes, beside all the others."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.permutation(matrices.features("riboflavin"), axis=1)).add_prefix("g")
    sample = qs.studies.planted(X.iloc[:, :30])(rng)
    forms = {"small": X.iloc[:, :30], "large": X.iloc[:, 30:]}, X
    fits = (qs.SparseNetwork(sample.y, own).fit(n_jobs=1) for own in forms)
    return [score_findings(res.findings, sample) for res in fits]


def blocks(arguments):
    print_header("riboflavin", "Coverage", "Power")
    runs = in_parallel(_blocks_run, seeds_of(arguments), arguments)
    for label, own in zip(("Two blocks", "One block"), zip(*runs, strict=True), strict=True):
        print_row(label, mean_of(pooled(own), "coverage"), mean_of(pooled(own), "power"))


def rows(arguments):
    print_header("Features", "Power on all the rows", "Predicted from half")
    for name, r_squared in (("khan", 0.7), ("sorlie_survival", 0.45), ("n3_finemapping", 0.12)):
        X = matrices.features(name)
        half = np.random.default_rng(arguments.seed).permutation(X)[: len(X) // 2]
        scenarios = {
            "all": qs.studies.planted(X, 3, r_squared),
            "half": qs.studies.planted(half, 3, r_squared, n=len(X)),
        }
        settings = {"seed": arguments.seed, "n_jobs": arguments.jobs, "findings": True}
        table = qs.studies.run(scenarios, repetitions=arguments.runs, **settings).table
        print_row(f"{name}(3, {r_squared})", *(mean_of(own, "power") for own in table.itertuples()))


def _options(rng):
    """Each option's name, a study without it, and the model's arguments that it changes."""
    for name, family in (("actg175", "cox"), ("sorlie_survival", "gaussian")):
        sample = trial(rng, name, family, modified=True)
        arm = sample.arguments.pop("treatment")
        yield f"treatment, {name}, {family}", sample, {"treatment": arm}
    causes = {"status": matrices.table("bladder")["status"], "cause": 1}
    yield "cause, bladder", studies.bladder(), causes
    genes = studies.study("riboflavin")
    parts = {"small": genes.X.iloc[:, :30], "large": genes.X.iloc[:, 30:]}
    yield "two blocks, riboflavin", genes, {"exog": parts}
    yield "clr, crc_cohorts", studies.crc(), {"normalize": "clr"}


def _median_seconds(given, seeds):
    waiting = iter([0, *seeds])  # the first run compiles, and is not timed

    def job():
        return qs.SparseNetwork(**given).fit(seed=next(waiting)).summary()

    seconds, _ = time_ours(job, len(seeds))
    return np.median(seconds)


def times(arguments):
    warnings.simplefilter("ignore")
    print_header("Option", "With it, s", "Without, s", "Ratio")
    seeds = range(arguments.seed, arguments.seed + min(arguments.runs, 5))
    for label, sample, option in _options(np.random.default_rng(arguments.seed)):
        plain = {"endog": sample.y, "exog": sample.X} | sample.arguments
        with_it = _median_seconds(plain | option, seeds)
        without = _median_seconds(plain, seeds)
        print_row(label, *(f"{own:.2f}" for own in (with_it, without, with_it / without)))


PARTS = {part.__name__: part for part in (modifiers, survival, blocks, rows, times)}


def main():
    parser = study_parser(__doc__, runs=100)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--families", nargs="+", default=["gaussian", "binomial", "cox"])
    parser.add_argument("--trials", nargs="+", default=list(TRIALS))
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
