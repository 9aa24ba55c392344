import numpy as np
import pandas as pd
import pytest

from qutsparse import InputError, SparseLinear
from qutsparse.design.arguments import DesignArguments
from qutsparse.design.build import build_design
from qutsparse.design.folds import halves, make_folds

N = 60
X = np.random.default_rng(0).normal(size=(N, 2))
Y = np.random.default_rng(1).exponential(size=N)
RARE = np.arange(N) < 11
SUBJECT = np.arange(N) // 3


def design(y=Y, **study):
    return build_design(y, X, DesignArguments(**study))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "study",
    [{"y": RARE, "family": "binomial"}, {"family": "cox", "status": RARE}, {"strata": RARE}],
)
def test_folds_and_halves_balance_classes_events_and_batches(study, seed):
    built = design(**study)
    counts = pd.crosstab(make_folds(built, 5, seed), RARE)
    assert (counts.max() - counts.min() <= 1).all()
    assert counts.sum(axis=1).tolist() == [12] * 5
    first, second = halves(built, np.random.default_rng(seed))
    assert sorted([*first, *second]) == list(range(N))
    assert RARE[first].sum() in (5, 6)


def test_clusters_stay_whole():
    built = design(clusters=SUBJECT)
    assert (pd.Series(make_folds(built, None, 0)).groupby(SUBJECT).nunique() == 1).all()
    first, second = halves(built, np.random.default_rng(0))
    assert not set(SUBJECT[first]) & set(SUBJECT[second])


def test_the_seed_decides_the_folds_and_given_labels_are_kept():
    built = design()
    assert make_folds(built, 4, 1).tolist() == make_folds(built, 4, 1).tolist()
    assert make_folds(built, 4, 1).tolist() != make_folds(built, 4, 2).tolist()
    assert make_folds(built, np.resize(["b", "a"], N), 0).tolist() == [1, 0] * 30


@pytest.mark.parametrize(
    ("study", "folds", "message"),
    [
        ({"y": np.arange(N) < 2, "family": "binomial"}, 5, "False: 58, True: 2"),
        ({}, 1, "at least 2"),
        ({}, 61, "61 folds from 60 rows"),
        ({"clusters": SUBJECT}, 21, "21 folds from 20 clusters"),
        ({"clusters": SUBJECT}, np.arange(N) % 2, "splits a cluster"),
        ({}, [0, 1], "each of the 60 rows"),
        ({}, np.zeros(N), "at least two labels"),
    ],
)
def test_impossible_folds_are_refused(study, folds, message):
    with pytest.raises(InputError, match=message):
        make_folds(design(**study), folds, 0)


def test_labelled_folds_follow_their_rows_into_a_refit():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((60, 8)), [f"s{k}" for k in range(60)])
    y = X[0] + rng.standard_normal(60)
    folds = pd.Series(np.arange(60) % 7, X.index)
    model, rows = SparseLinear(y, X), np.arange(10, 50)
    labelled = model.fit(lam="cv", folds=folds[::-1]).fit_rows(rows)
    plain = model.fit(lam="cv", folds=folds.to_numpy()).fit_rows(rows)
    pd.testing.assert_frame_equal(labelled.path.table, plain.path.table)
