"""What Lasso-Zero selects on riboflavin. The network paper reports genes 2564 and 4003."""

import argparse

import qutsparse as qs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    y, X = qs.datasets.load_riboflavin()
    res = qs.SparseLinear(y, X).fit()
    print("| Seed | Genes, counting from 1 |\n|---|---|")
    for seed in range(arguments.runs):
        needles = res.compare("lasso_zero", seed=seed, n_jobs=arguments.jobs).needles["lasso_zero"]
        genes = ", ".join(f"{X.columns.get_loc(name) + 1} ({name})" for name in needles)
        print(f"| {seed} | {genes or 'none'} |", flush=True)


if __name__ == "__main__":
    main()
