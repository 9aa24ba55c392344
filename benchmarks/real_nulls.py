"""How often a needle is reported in a real matrix that has none.

Without covariates the response is the data set's own, shuffled, or noise where the data set has
none of that family. With covariates, three of the matrix's columns and a binary one drive the
response and are adjusted for. Larger matrices give 600 random rows and 1,500 adjacent columns
a run, if they have more of both.
"""

from functools import partial

import numpy as np

from qutsparse.families import FAMILIES
from qutsparse.studies import Sample

from . import matrices
from .runs import study_parser, study_rows
from .tables import mean_of, print_header, print_row

MOST_ROWS, MOST_COLUMNS = 600, 1500


def features(name, rng):
    X = matrices.features(name)
    if len(X) > MOST_ROWS and X.shape[1] > MOST_COLUMNS:
        first = rng.integers(X.shape[1] - MOST_COLUMNS)
        return X[rng.permutation(len(X))[:MOST_ROWS], first : first + MOST_COLUMNS]
    return X


def shuffled(name, family, rng):
    X = features(name, rng)
    own_family, columns = matrices.TABLES.get(name, (None, None))
    if family != own_family:
        y, arguments = FAMILIES[family].draw(rng, np.zeros(len(X)), rng.standard_normal(len(X)))
        return Sample(y, X, arguments=arguments)
    rows = matrices.table(name)[columns].iloc[rng.permutation(len(X))]
    status = {"status": rows["event"].to_numpy()} if family == "cox" else {}
    return Sample(rows[columns[0]].to_numpy(), X, arguments={"family": family} | status)


def adjusted(name, family, rng):
    X = features(name, rng)
    X = np.column_stack([X, rng.random(len(X)) < 0.5])
    covariates = [
        *rng.choice(np.flatnonzero(X[:, :-1].std(axis=0)), 3, replace=False),
        X.shape[1] - 1,
    ]
    Z = X[:, covariates]
    score = (Z - Z.mean(axis=0)) / Z.std(axis=0) @ rng.choice([-0.6, 0.6], len(covariates))
    y, arguments = FAMILIES[family].draw(rng, score, rng.standard_normal(len(X)))
    return Sample(y, X, arguments=arguments | {"unpenalized": covariates})


def nki70_half(rng):
    """72 patients with their own survival and covariates, and the genes of others."""
    half = matrices.table("nki70").sample(72, random_state=rng).reset_index(drop=True)
    genes = half.columns.drop(matrices.TABLES["nki70"][1])
    half[genes] = rng.permutation(half[genes].to_numpy())
    arguments = {"status": half.pop("event"), "unpenalized": matrices.NKI70_COVARIATES}
    return Sample(half.pop("time"), half, arguments={"family": "cox"} | arguments)


def main():
    parser = study_parser(__doc__, runs=500)
    parser.add_argument("matrices", nargs="*", default=matrices.NAMES)
    parser.add_argument("--method", default="network")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    arguments = parser.parse_args()

    def rate(label, draw):
        return mean_of(study_rows({label: draw}, arguments.method, arguments)[0], "any_needle")

    print(f"Share of {arguments.runs} runs with any needle, by the method {arguments.method}.")
    print(f"Halves of nki70, with its five covariates: {rate('nki70 halves', nki70_half)}")
    print_header("Matrix", "Covariates", *arguments.families)
    for name in arguments.matrices:
        for label, draw in {"no": shuffled, "yes": adjusted}.items():
            cells = (
                rate(f"{name} {family} {label}", partial(draw, name, family))
                for family in arguments.families
            )
            print_row(name, label, *cells)


if __name__ == "__main__":
    main()
