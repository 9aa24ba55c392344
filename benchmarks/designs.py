"""The default network when the features and the noise both follow the design, on 80 x 150.

Weights are log-normal. The needle is a standard normal feature with a slope of 3. The last design
is 200 x 100, and its noise has a log-normal sd.
"""

from functools import partial

import numpy as np

from qutsparse.studies import Sample

from .runs import study_parser, study_rows
from .tables import mean_of, print_header, print_row

N, P = 80, 150


def weighted(rng, feature_power, noise_power, zeros=0.0):
    w = rng.lognormal(size=N)
    w /= w.mean()
    X = rng.standard_normal((N, P)) * w[:, None] ** feature_power
    if zeros:
        X = np.exp(1.5 * X) * (rng.random((N, P)) > zeros)
    return rng.standard_normal(N) * w**noise_power, X, {"weights": w}


def spread_by_covariate(rng, binary):
    z = 2.0 * (rng.random(N) < 0.25) if binary else rng.standard_normal(N)
    X = rng.standard_normal((N, P)) * np.exp(z / 2)[:, None]
    X[:, 1] = z
    return z + rng.standard_normal(N) * np.exp(z / 2), X, {"unpenalized": [1]}


def outliers_and_covariate(rng):
    X = rng.binomial(2, 0.025, (N, P)).astype(float)
    X[:, 1] = rng.standard_normal(N)
    return 2 * X[:, 1] + rng.lognormal(size=N) * (rng.random(N) < 0.2), X, {"unpenalized": [1]}


def replicates(rng):
    subject = np.arange(N) // 4
    values = 0.3 * rng.standard_normal((N, P + 1)) + rng.standard_normal((N, P + 1))[subject]
    return values[:, P], values[:, :P], {"clusters": subject}


def very_uneven(rng):
    sd = rng.lognormal(size=200)
    return sd * rng.standard_normal(200), rng.standard_normal((200, 100)), {"weights": sd**-2}


# Each gives the noise, the features and the model's arguments.
DESIGNS = {
    "weights that are precisions": lambda rng: weighted(rng, 0, -0.5),
    "the same, with features 80% zero": lambda rng: weighted(rng, 0, -0.5, zeros=0.8),
    "the same, with features of variance 1 / w": lambda rng: weighted(rng, -0.5, -0.5),
    "the same, with features of variance w": lambda rng: weighted(rng, 0.5, -0.5),
    "weights, with equally noisy rows": lambda rng: weighted(rng, 0, 0),
    "a numeric covariate sets the spread": partial(spread_by_covariate, binary=False),
    "a binary covariate sets the spread": partial(spread_by_covariate, binary=True),
    "a covariate, outliers and rare variants": outliers_and_covariate,
    "four close replicates of each subject": replicates,
    "precisions of a log-normal sd": very_uneven,
}


def draw(design, slope, rng):
    noise, X, arguments = DESIGNS[design](rng)
    X[:, 0] = rng.standard_normal(len(X))
    return Sample(slope * X[:, 0] + noise, X, [0] if slope else [], arguments=arguments)


def main():
    parser = study_parser(__doc__, runs=500)
    parser.add_argument("--method", default="network")
    arguments = parser.parse_args()
    print(f"Shares of {arguments.runs} runs, with standard errors.")
    print_header("Design", "False alarms with no needle", "Exact recovery of one", "It is lost")
    for design in DESIGNS:
        null, signal = (
            study_rows({design: partial(draw, design, slope)}, arguments.method, arguments)[0]
            for slope in (0, 3)
        )
        rates = mean_of(null, "any_needle"), mean_of(signal, "exact_recovery")
        print_row(design, *rates, f"{1 - signal.screening:.3f}")


if __name__ == "__main__":
    main()
