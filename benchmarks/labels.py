"""How often the summary's `shape` and `acts_with` are wrong.

Each sample has two linear needles, a curved one and a pair that acts together, in standard normal
noise. A needle that was missed has no label, and is left out.
"""

from functools import partial

import numpy as np

from qutsparse.studies import Sample

from .runs import study_parser, study_rows
from .tables import mean_of, print_header, print_row

CURVES = {
    "U": lambda x: x**2,
    "hinge": lambda x: 3 * np.maximum(x, 0),
    "saturating": lambda x: 2 * np.tanh(2 * x),
    "exponential": lambda x: np.exp(x),
}
LINEAR, CURVED, PAIR = ["x1", "x2"], ["x3"], ["x4", "x5"]


def draw(curve, rng):
    X = rng.standard_normal((300, 500))
    a, b, c, d, e = X[:, :5].T
    y = a - 0.5 * b + CURVES[curve](c) + 2 * abs(d - e) + rng.standard_normal(len(X))
    return Sample(y, X, range(5))


def wrong_shape(names, truth, res, sample):
    return (res.table["shape"].filter(names) != truth).mean()


def wrong_partners(res, sample):
    partners = res.table["acts_with"].filter(sample.needles)
    truth = {name: [other for other in PAIR if other != name] for name in PAIR}
    return np.mean([others != truth.get(name, []) for name, others in partners.items()])


MEASURES = {
    "linear": partial(wrong_shape, LINEAR, "linear"),
    "curved": partial(wrong_shape, CURVED, "nonlinear"),
    "pair": partial(wrong_shape, PAIR, "nonlinear"),
    "partners": wrong_partners,
}


def main():
    arguments = study_parser(__doc__, runs=200).parse_args()
    print(f"Share of wrong labels in {arguments.runs} runs of 300 x 500.")
    print_header("Curve", "Linear needles", "The curve", "The pair", "`acts_with`")
    for curve in CURVES:
        [row] = study_rows({curve: partial(draw, curve)}, "network", arguments, MEASURES)
        print_row(curve, *(mean_of(row, measure) for measure in MEASURES))


if __name__ == "__main__":
    main()
