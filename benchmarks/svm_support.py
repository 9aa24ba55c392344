"""The share of support vectors against its limit, for each loss, as the rows grow.

x is uniform on [-1, 1] and p(x) = sigmoid(3 sin(2 x)). The kernel is Gaussian and C is fixed, so
the penalty for each row fades as 1 / n.
"""

import argparse
from functools import partial

import numpy as np
from scipy.special import expit

import qutsparse as qs

SIZES = (100, 400, 1600, 6400)
COST = 1.0
# The best scores have jumps and corners. A wide kernel needs far more rows to follow them.
GAMMA = 10.0
INTERVALS = {
    "hinge": (0.5, 0.5),
    "squared_hinge": (0.5, 0.5),
    "asymmetric_hinge": (0.3, 0.3),
    "double_hinge": (0.3, 0.8),
    "truncated_logistic": (0.3, 0.8),
}


def chance(x):
    return expit(3 * np.sin(2 * x))


def limit(loss):
    """`E[min(1, p / lo, (1 - p) / (1 - hi))]`, or `P(0 < p < 1)` for the squared hinge."""
    p, (lo, hi) = chance(np.linspace(-1, 1, 200_001)), INTERVALS[loss]
    if loss == "squared_hinge":
        return np.mean((p > 0) & (p < 1))
    return np.minimum(1, np.minimum(p / lo, (1 - p) / (1 - hi))).mean()


def draw(n, rng):
    X = rng.uniform(-1, 1, (n, 1))
    return qs.studies.Sample(rng.binomial(1, chance(X[:, 0])), X, [0])


def fit(loss, sample):
    options = {"loss": loss, "interval": INTERVALS[loss], "gamma": GAMMA}
    return qs.SupportVectorMachine(sample.y, sample.X, **options).fit(C=COST, n_jobs=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    study = qs.studies.run(
        {str(n): partial(draw, n) for n in SIZES},
        {loss: partial(fit, loss) for loss in INTERVALS},
        repetitions=runs,
        measures={"share": lambda res, sample: res.support_share},
    )
    table = study.table.set_index(["method", "scenario"])
    print(f"Mean share of support vectors (standard error) over {runs} runs.\n")
    print(f"| Loss | Interval | {' | '.join(f'n = {n:,}' for n in SIZES)} | Limit |")
    print("|---" * (len(SIZES) + 3) + "|")
    for loss, interval in INTERVALS.items():
        rows = [table.loc[loss, str(n)] for n in SIZES]
        cells = " | ".join(f"{row.share:.3f} ({row.share_se:.3f})" for row in rows)
        print(f"| {loss} | {interval} | {cells} | {limit(loss):.3f} |")


if __name__ == "__main__":
    main()
