"""Findings where the response is not a few planted features: batches, polygenic traits, and the
real studies with what is known of them from elsewhere.
"""

import re
import warnings
from functools import partial

import numpy as np
import pandas as pd

import qutsparse as qs
from qutsparse.design.folds import halves
from qutsparse.families import FAMILIES
from qutsparse.studies import Sample

from . import background, matrices, studies
from .findings import fitted, in_parallel, samples
from .runs import study_parser
from .tables import print_header, print_row

BATCH_MATRICES = ("sorlie_survival", "riboflavin", "khan", "golub")
SHIFTS = {0.3: 1.0, 0.05: 1.5}  # for each share of the features that a batch moves
LASTING = (
    *("riboflavin", "gasoline", "wheat", "bardet", "concrete", "labor", "n3_finemapping"),
    *("IDV", "NFV", "ATV", "golub", "alon", "hess_pcr", "crc", "khan"),
    *("sorlie_survival", "nki70", "bladder"),
)


def rate(flags):
    share = np.mean(flags)
    return f"{share:.3f} ± {np.sqrt(share * (1 - share) / len(flags)):.3f}"


def batch(rng, name, share, family="gaussian"):
    """The response follows a hidden b, which also moves a share of the columns."""
    X = matrices.features(name)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    hidden = rng.standard_normal(len(X))
    moved = rng.choice(X.shape[1], round(share * X.shape[1]), replace=False)
    X[:, moved] += SHIFTS[share] * np.outer(hidden, rng.standard_normal(len(moved)))
    y, arguments = FAMILIES[family].draw(rng, hidden, 0.8 * rng.standard_normal(len(X)))
    return Sample(y, X, moved, arguments=arguments)


def _any_finding(sample):
    return len(fitted(sample).findings) > 0


def _batch_run(sample):
    """Whether there is any finding, and a module with 0.8 of its members among those moved."""
    res = fitted(sample)
    moved = set(sample.needles)
    shares = [np.mean([name in moved for name in own]) for own in res.modules["members"]]
    return len(res.findings) > 0, max(shares, default=0) >= 0.8


def batches(arguments):
    print_header("Batch", "Family", "Any finding", "Each matrix", "Reported as a module")
    for family in arguments.families:
        for share in SHIFTS:
            recipes = (
                partial(batch, name=name, share=share, family=family) for name in BATCH_MATRICES
            )
            runs = np.array(
                [in_parallel(_batch_run, samples(own, arguments), arguments) for own in recipes]
            )
            each = ", ".join(f"{own:.2f}" for own in runs[..., 0].mean(axis=1))
            print_row(
                f"{share:.0%}", family, rate(runs[..., 0].ravel()), each, rate(runs[..., 1].ravel())
            )


def polygenic(arguments):
    print_header("No feature stands out", "Family", "Any finding")
    recipes = {"three factors": background.factors}
    recipes |= {name: partial(background.related, name=name) for name in arguments.related}
    for family in arguments.families:
        for label, recipe in recipes.items():
            drawn = samples(lambda rng: recipe(rng, family=family)[0], arguments)  # noqa: B023
            print_row(label, family, rate(in_parallel(_any_finding, drawn, arguments)))


def _lasting(name, setting, seed, runs):
    """What each finding of 60% of the rows sums to in the fit of them all."""
    warnings.simplefilter("ignore")
    sample = studies.study(name)
    model = qs.SparseNetwork(sample.y, sample.X, background=setting, **sample.arguments)
    whole = model.fit(n_jobs=1).features["probability"]
    units = model.design.units if model.design.units is not None else np.arange(model.nobs)
    sums = []
    for run in range(runs):
        order = np.random.default_rng([seed, run]).permutation(units.max() + 1)
        part = model.take(np.flatnonzero(order[units] < 0.6 * len(order))).fit(n_jobs=1)
        sums += [whole[members].sum() for members in part.findings["members"]]
    return model.design.response.family, np.array(sums)


def lasting(arguments):
    print_header("Fit of 60% of the rows", "`background`", "Findings", "Below 0.5 with all rows")
    for setting in ("auto", True):
        task = partial(_lasting, setting=setting, seed=arguments.seed, runs=arguments.splits)
        found = in_parallel(task, LASTING, arguments)
        for name, (_, sums) in zip(LASTING, found, strict=True):
            if len(sums):
                print_row(name, setting, len(sums), np.sum(sums < 0.5))
        for family in dict.fromkeys(family for family, _ in found):
            sums = np.concatenate([own for kind, own in found if kind == family])
            print_row(f"All {family}", setting, len(sums), np.sum(sums < 0.5))


def _kept_signs(name, seed):
    """For each module of half of the rows, the share of its members whose slope keeps its sign."""
    warnings.simplefilter("ignore")
    sample = studies.study(name)
    model = qs.SparseNetwork(sample.y, sample.X, **sample.arguments)
    one, other = halves(model.design, np.random.default_rng(seed))
    first, second = (model.take(rows).fit(n_jobs=1) for rows in (one, other))
    ours = first.features
    if "class" in ours:  # its members are compared for the same class
        labels = np.asarray(sample.y)[other]
        values = sample.X.iloc[other]
        theirs = pd.Series(
            {
                j: values[j].corr(pd.Series(labels == ours["class"][j], values.index))
                for j in ours.index[ours["module"].notna()]
            }
        )
    else:
        theirs = second.features["estimate"]
    return [np.mean(ours["estimate"][own] * theirs[own] > 0) for own in first.modules["members"]]


def signs(arguments):
    print_header(
        "Modules of half of the rows", "Members that keep their sign", "Modules in which most do"
    )
    found = in_parallel(partial(_kept_signs, seed=arguments.seed), LASTING, arguments)
    shares = np.concatenate(found)
    print_row(len(shares), f"{shares.mean():.3f}", rate(shares > 0.5))


def _on_and_off(sets):
    """The distinct positions on and off the list. A set is on it if a member is."""
    on, off = set(), set()
    for members in sets:
        positions = [int(re.match(r"P(\d+)", name)[1]) for name in members]
        listed = [own for own in positions if own in studies.SELECTED_POSITIONS]
        (on if listed else off).add((listed or positions)[0])
    return len(on), len(off)


def _hiv(drug):
    res = fitted(studies.study(drug))
    return *_on_and_off(res.findings["members"]), *_on_and_off([own] for own in res.needles)


def hiv(arguments):
    print_header("hiv_pi", "Findings on the list", "Off", "Needles on the list", "Off")
    print_row("Seven drugs", *np.sum(in_parallel(_hiv, studies.DRUGS, arguments), axis=0))


def _epistasis(sample):
    findings = fitted(sample).findings
    return {"s63", "s143", "s197"} <= set(findings.index), findings.index.str.startswith(
        "decoy"
    ).any()


def epistasis(arguments):
    print_header("epistasis, rows", "All three are findings", "A decoy is")
    for rows in (100, 60):
        drawn = samples(partial(studies.epistasis, rows=rows), arguments)
        print_row(rows, *map(rate, np.transpose(in_parallel(_epistasis, drawn, arguments))))


def _yeast(gene):
    """The findings for a gene's expression, and those with a marker within 20 kb of the gene."""
    place = matrices.table("yeast_genes").iloc[gene]
    sample = Sample(
        matrices.table("yeast_expression").iloc[:, gene], matrices.table("yeast_markers")
    )
    ends = place[["start", "end"]]
    near = 0
    for members in (findings := fitted(sample).findings)["members"]:
        sites = pd.Series(members).str.extract(r"(\d+)\D+(\d+)").astype(int)
        distance = np.maximum(ends.min() - sites[1], sites[1] - ends.max())
        near += ((sites[0] == place["chr"]) & (distance <= 20_000)).any()
    return len(findings), near


def yeast(arguments):
    print_header("yeast", "Findings", "Within 20 kb of the gene")
    genes = range(0, len(matrices.table("yeast_genes")), 25)
    print_row("Every 25th gene", *np.sum(in_parallel(_yeast, genes, arguments), axis=0))


PARTS = {
    part.__name__: part for part in (batches, polygenic, lasting, signs, hiv, epistasis, yeast)
}


def main():
    parser = study_parser(__doc__, runs=50)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--families", nargs="+", default=["gaussian", "binomial", "cox"])
    parser.add_argument("--related", nargs="+", default=["wheat", "mice"])
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()
