"""Seeded runs of a study, and their means."""

import argparse

import pandas as pd

import qutsparse as qs

# No seed that a study derives from this one was used to tune the methods.
FRESH_SEED = 2026


def study_parser(description, runs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--seed", type=int, default=FRESH_SEED)
    parser.add_argument("--jobs", type=int, default=-1)
    return parser


def study_rows(scenario, methods, arguments, measures=None):
    """One row of means and standard errors for each method."""
    study = qs.studies.run(
        scenario,
        methods,
        repetitions=arguments.runs,
        seed=arguments.seed,
        n_jobs=arguments.jobs,
        measures=measures,
    )
    return list(study.table.itertuples())


def pooled(rows):
    """The means and standard errors of some runs' measures, which include those of findings."""
    runs = pd.DataFrame(rows).assign(scenario="", method="", repetition=0, error=None)
    return next(qs.studies.Study(runs, findings=True).table.itertuples())
