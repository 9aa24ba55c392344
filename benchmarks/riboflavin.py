"""What each method selects on riboflavin, and how far seeds agree.

Genes 2564 and 4003, which the network paper reports for Lasso-Zero, are YOAB_at and YXLD_at.
"""

import argparse
from collections import Counter

import qutsparse as qs

from .tables import print_header, print_row

MOST_NAMED = 8


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    runs = parser.parse_args().runs
    y, X = qs.datasets.load_riboflavin()
    paper, lasso = qs.SparseNetwork(y, X, hidden=8, method="paper"), qs.SparseLinear(y, X)

    def baseline(name, row):
        return lambda seed: lasso.fit().compare(name, seed=seed).needles[row]

    methods = {
        "network": lambda seed: qs.SparseNetwork(y, X).fit(seed=seed).needles,
        "paper, 100 starts": lambda seed: paper.fit(seed=seed, starts=100).needles,
        "lasso": lambda seed: lasso.fit(seed=seed).needles,
        "lasso_zero": baseline("lasso_zero", "lasso_zero"),
        "glmnet_1se": baseline("glmnet", "glmnet_1se"),
    }
    print_header("Method", "Needles", "Seeds with the commonest set", "That set")
    for name, select in methods.items():
        sets = Counter(frozenset(select(seed)) for seed in range(runs))
        [(genes, count)], sizes = sets.most_common(1), sorted({len(one) for one in sets})
        named = ", ".join(sorted(genes)) if len(genes) <= MOST_NAMED else f"{len(genes)} genes"
        span = " to ".join(map(str, sorted({sizes[0], sizes[-1]})))
        print_row(name, span, f"{count} of {runs}", named or "none")

    print_header("Fit at a given penalty", "lam", "Objective", "Needles")
    for name, res in {
        "paper, 100 starts": paper.fit(lam=1.965, starts=100),
        "square-root lasso": lasso.fit(lam=3.934),
    }.items():
        print_row(name, res.lam, f"{res.objective:.4f}", len(res.needles))


if __name__ == "__main__":
    main()
