"""How often the linear and additive models report a needle in pure noise, at alpha = 0.05.

The target is at most 0.07 in each cell. Groups are five consecutive columns.
"""

import argparse

import numpy as np

import qutsparse as qs

SCENARIOS = [
    f"N-{name}"
    for names in (
        ("normal", "t", "lognormal-t", "lognormal"),
        ("binomial", "rare-class", "multinomial", "cox"),
        ("linear-confounder", "quadratic-confounder", "batches", "triplicates"),
    )
    for name in names
]
GROUPS = np.arange(200) // 5
METHODS = {
    "lasso": "lasso",
    "group": qs.studies.method("group", groups=GROUPS),
    "coop": qs.studies.method("coop", groups=GROUPS),
    "adaptive": "adaptive",
    "additive": "additive",
    "concave": "concave",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    methods = {name: METHODS[name] for name in arguments.methods}
    print(f"Share of {arguments.runs} runs with any needle, and its standard error.\n")
    print(f"| Scenario | {' | '.join(methods)} |\n|---|{'---|' * len(methods)}")
    for name in arguments.scenarios:
        study = qs.studies.run(
            name, methods, repetitions=arguments.runs, seed=arguments.seed, n_jobs=arguments.jobs
        )
        cells = [
            f"{row.any_needle:.3f} ± {row.any_needle_se:.3f}"
            + (f" ({row.failed} failed)" if row.failed else "")
            for row in study.table.itertuples()
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
