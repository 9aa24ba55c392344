"""How often each model reports a needle in pure noise.

Each cell should be near alpha. Groups are five consecutive columns.
"""

import numpy as np

import qutsparse as qs

from .runs import study_parser, study_rows
from .tables import mean_of, print_header, print_row

SCENARIOS = [
    f"N-{name}"
    for names in (
        ("normal", "t", "lognormal-t", "lognormal"),
        ("binomial", "rare-class", "multinomial", "cox"),
        ("linear-confounder", "quadratic-confounder", "batches", "triplicates"),
    )
    for name in names
]
METHODS = ["network", "concave", "lasso", "group", "coop", "adaptive", "additive"]


def method(name, alpha):
    options = {"groups": np.arange(200) // 5} if name in ("group", "coop") else {}
    return qs.studies.method(name, fit={"alpha": alpha}, **options)


def main():
    parser = study_parser(__doc__, runs=500)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--alpha", type=float, default=0.05)
    arguments = parser.parse_args()
    methods = {name: method(name, arguments.alpha) for name in arguments.methods}
    print(f"Share of {arguments.runs} runs with any needle at alpha = {arguments.alpha}.")
    print_header("Scenario", *methods)
    for name in arguments.scenarios:
        rows = study_rows(name, methods, arguments)
        print_row(name, *(mean_of(row, "any_needle") for row in rows))


if __name__ == "__main__":
    main()
