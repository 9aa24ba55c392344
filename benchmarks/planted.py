"""Needles planted in every real matrix: how many are reported, and how many of those are true."""

import qutsparse as qs

from . import matrices
from .runs import study_parser, study_rows
from .tables import mean_of, print_header, print_row

# The needles and their R-squared. More rows can find a weaker signal.
USUAL = (3, 0.7)
SIGNALS = {"gasoline": (3, 0.8), "n3_finemapping": (3, 0.2), "wheat": (10, 0.4), "mice": (10, 0.2)}
KINDS = {
    "lines": {},
    "curves": {"needles": 4, "r_squared": 0.8, "curved": True},
    "classes": {"family": "binomial", "r_squared": None},
    "survival": {"family": "cox", "r_squared": None},
}
MEASURES = {
    "extra": lambda res, sample: len(res.needles) > sample.support.sum(),
    "true": lambda res, sample: (res.support & sample.support).sum(),
}


def scenario(name, kind):
    needles, r_squared = SIGNALS.get(name, USUAL)
    settings = {"needles": needles, "r_squared": r_squared} | KINDS[kind]
    return qs.studies.planted(matrices.features(name), name=name, **settings)


def main():
    parser = study_parser(__doc__, runs=200)
    parser.add_argument("matrices", nargs="*", default=matrices.NAMES)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--methods", nargs="+", default=["network"])
    arguments = parser.parse_args()
    print(f"Means of {arguments.runs} runs, with standard errors.")
    for kind in arguments.kinds:
        print_header(
            *("Scenario", "n x p", "Method", "More needles than planted", "Needles"),
            *("Share of planted found", "Share of needles that are planted"),
        )
        for name in arguments.matrices:
            recipe = scenario(name, kind)
            for row in study_rows(recipe, arguments.methods, arguments, MEASURES):
                print_row(
                    *(row.scenario, "{} x {:,}".format(*recipe.X.shape), row.method),
                    *(mean_of(row, "extra"), f"{row.selected:.2f}"),
                    *(mean_of(row, "true_positive_rate"), f"{row.true / (row.selected or 1):.2f}"),
                )


if __name__ == "__main__":
    main()
