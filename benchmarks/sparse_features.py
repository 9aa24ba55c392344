"""How often a false needle joins a true one, among 300 features that are mostly zero.

The needle is a treatment given to every second row. The other features are rare variants, or counts
whose means range over orders of magnitude.
"""

from functools import partial
from itertools import product

import numpy as np

from qutsparse.studies import Sample

from .runs import study_parser, study_rows
from .tables import print_header, print_row

P = 300
METHODS = ["network", "lasso", "additive"]
FEATURES = {
    "variants": lambda rng, n: rng.binomial(2, rng.uniform(0.005, 0.05, P), (n, P)),
    "counts": lambda rng, n: rng.poisson(rng.lognormal(-1, 1.5, P) * rng.chisquare(1, (n, P))),
}
# Each gives the response and the model's arguments, from the treatment.
RESPONSES = {
    "count": lambda rng, x: (rng.poisson(0.2 + 4 * x), {}),
    "zero-inflated": lambda rng, x: (
        4 * x + rng.binomial(1, 0.2, len(x)) * rng.lognormal(0 * x),
        {},
    ),
    "two-class": lambda rng, x: (
        x != (rng.permutation(len(x)) < len(x) / 10),
        {"family": "binomial"},
    ),
    "survival": lambda rng, x: (
        rng.exponential(np.exp(-3 * x)),
        {"family": "cox", "status": rng.binomial(1, 0.8, len(x))},
    ),
}


def draw(response, features, n, rng):
    X = FEATURES[features](rng, n).astype(float)
    X[:, 0] = np.arange(n) % 2
    y, arguments = RESPONSES[response](rng, X[:, 0])
    return Sample(y, X, [0], arguments=arguments)


def main():
    parser = study_parser(__doc__, runs=200)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    arguments = parser.parse_args()
    print(f"Share of {arguments.runs} runs with a false needle, and in brackets with the true one.")
    print_header("Response", "Features", "n", *arguments.methods)
    measures = {"false": lambda answer, sample: float(np.asarray(answer.support)[1:].any())}
    for case in product(RESPONSES, FEATURES, (30, 100)):
        rows = study_rows({str(case): partial(draw, *case)}, arguments.methods, arguments, measures)
        print_row(*case, *(f"{row.false:.3f} [{row.screening:.2f}]" for row in rows))


if __name__ == "__main__":
    main()
