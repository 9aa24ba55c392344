"""What holds for every default network fit, over families and designs."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.families import FAMILIES

DESIGNS = ["plain", "correlated", "skewed", "binary", "covariate", "clusters", "weights", "weak"]
CASES = [(family, design) for family in FAMILIES for design in DESIGNS]
pytestmark = pytest.mark.filterwarnings("ignore::qutsparse.ConvergenceWarning")


def model_of(family, design):
    rng = np.random.default_rng(CASES.index((family, design)))
    n = 120
    Z = rng.standard_normal((n, 30))
    if design == "correlated":
        Z = (Z + 3 * rng.standard_normal((n, 5)).repeat(6, axis=1)) / 10**0.5
    if design == "binary":
        Z = 2.0 * (Z > 0) - 1
    score = Z[:, 0] - 0.8 * Z[:, 7] + 0.8 * Z[:, 14] * Z[:, 21] + 0.4 * Z[:, 28]
    score *= {"poisson": 0.6, "negative_binomial": 0.6, "gaussian": 1, "cox": 1}.get(family, 1.8)
    score *= 0.3 if design == "weak" else 1
    X = pd.DataFrame(np.exp(1.5 * Z) if design == "skewed" else Z).add_prefix("g")
    y, arguments = FAMILIES[family].draw(rng, score, rng.standard_normal(n))
    arguments |= {
        "covariate": {"unpenalized": "g28", "strata": np.arange(n) % 2},
        "clusters": {"clusters": np.arange(n) // 2},
        "weights": {"weights": rng.uniform(0.5, 2, n)},
    }.get(design, {})
    return qs.SparseNetwork(y, X, **arguments), X


@cache
def fitted(family, design):
    model, X = model_of(family, design)
    return model.fit(n_jobs=1), X


def scores(res, X):
    """Those of `predict`, as contrasts with the first class."""
    own = np.atleast_2d(np.transpose(res.predict(X, which="linear")))
    return own[1:] - own[0] if len(own) > 1 else own


@pytest.mark.parametrize(("family", "design"), CASES)
def test_the_answer_is_one_story(family, design):
    res, X = fitted(family, design)
    findings, modules, table = res.findings, res.modules, res.table

    # Each finding's likeliest member is a needle, which says so.
    for number, leader in enumerate(findings.index, 1):
        assert table.loc[leader, "stands_for"] == f"finding {number}"
    names = [name for members in [*findings["members"], *modules["members"]] for name in members]
    assert len(names) == len(set(names))

    # A fit that passes its threshold names something, and one with no needles names nothing.
    if res.threshold.observed > res.threshold.lam * 1.0001:
        assert len(table)
    if not len(table):
        assert not names

    with warnings.catch_warnings(action="ignore", category=qs.DataWarning):
        effects = res.effects()
    for leader, members in findings["members"].items():
        rows = effects.loc[[leader]]
        if len(members) == 1 and (rows["note"] == "").all():
            assert (rows["low"] * rows["high"] > 0).any()

    # Each slope has the sign of the change in the predictions between the feature's quartiles.
    for needle in res.needles:
        low, high = np.quantile(X[needle], [0.25, 0.75], method="nearest")
        low, high = (low, high) if low < high else (X[needle].min(), X[needle].max())
        change = scores(res, X.assign(**{needle: high})) - scores(res, X.assign(**{needle: low}))
        change = change @ res.rows.weights / len(X)
        estimates = effects.loc[[needle], "estimate"].to_numpy()
        clear = np.abs(change) > 0.1 * np.abs(change).max()
        assert not (estimates * change < 0)[clear].any()
        if len(change) == 1:
            assert table.loc[needle, "slope"] * (high - low) == pytest.approx(change[0], abs=1e-6)


@pytest.mark.parametrize(("family", "design"), CASES[::3])
def test_alpha_changes_no_probability(family, design):
    res = fitted(family, design)[0]
    other = model_of(family, design)[0].fit(alpha=0.3 if len(design) % 2 else 0.005, n_jobs=1)
    pd.testing.assert_series_equal(other.features["probability"], res.features["probability"])
    assert set(other.findings.index) <= set(other.needles)


def test_a_leader_that_the_search_missed_becomes_a_needle():
    """At a tiny alpha the search keeps only the strongest, while the findings stay as they are."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((200, 30))).add_prefix("g")
    noise = rng.standard_normal(200)
    noise -= X.to_numpy() @ np.linalg.lstsq(X, noise, rcond=None)[0]
    res = qs.SparseNetwork(2 * X["g0"] + 0.31 * X["g1"] + noise, X).fit(alpha=5e-5)
    assert res.needles == res.findings.index.tolist() == ["g0", "g1"]
    assert res.table.loc["g1", "strength"] < 1
