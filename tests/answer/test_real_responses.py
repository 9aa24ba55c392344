"""Responses that are not a few lines with normal noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import qutsparse as qs
from qutsparse.families import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::qutsparse.ConvergenceWarning")


def test_noise_whose_spread_varies_makes_no_finding_of_pure_noise(check_rate):
    def alarm(seed):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((200, 200))
        y = X[:, 0] + np.exp(X[:, 1]) * rng.standard_normal(200)
        findings = qs.SparseNetwork(y, X).fit(n_jobs=1).findings
        assert "x1" in findings.index
        return len(findings) > 1

    check_rate(map(alarm, range(4, 504)))


def test_a_product_is_judged_whatever_alpha_is():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 60))
    model = qs.SparseNetwork(0.9 * X[:, 0] * X[:, 1] + rng.standard_normal(100), X)
    loose, strict = (model.fit(alpha=alpha).features["probability"] for alpha in (0.2, 0.001))
    pd.testing.assert_series_equal(loose, strict)
    assert (strict[["x1", "x2"]] > 0.9).all()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_answer_does_not_hang_on_a_logarithm(family, outcome):
    rng = np.random.default_rng(0)
    logs = 2.5 * rng.standard_normal((200, 100))
    y, arguments = outcome(family, 0.6 * logs[:, 0] - 0.6 * logs[:, 1], rng)
    as_logs, raw = (qs.SparseNetwork(y, X, **arguments).fit() for X in (logs, np.exp(logs)))
    assert set(raw.findings.index) == set(as_logs.findings.index) == {"x1", "x2"}
    averages = (res.predict(which="linear", average=True) for res in (raw, as_logs))
    assert np.corrcoef(*averages)[0, 1] > 0.9


@pytest.mark.parametrize("kind", [*FAMILIES, "trials"])
def test_with_a_few_strong_effects_the_average_is_as_good_as_the_needles(kind):
    losses = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((3200, 30))
        score = 1 + X[:, 0] + X[:, 1]
        if kind == "trials":
            y, arguments = (
                rng.binomial(8, expit(score)),
                {"family": "binomial", "trials": [8] * 3200},
            )
        else:
            y, arguments = FAMILIES[kind].draw(rng, score, rng.standard_normal(3200))
        res = qs.SparseNetwork(y, X, **arguments).take(np.arange(200)).fit()
        new = {name: own[200:] for name, own in arguments.items() if name != "family"}
        losses.append(res.validate(y[200:], X[200:], **new).measures["loss"])
    mean = sum(losses)
    assert mean["average"] < 1.1 * mean["needles"]


def test_golub_has_no_certain_gene_and_its_known_markers_are_in_a_module(public_data):
    X = pd.read_csv(public_data("golub.csv.gz"))
    y = X.pop("aml")
    for background in (True, "auto"):
        res = qs.SparseNetwork(y, X, family="binomial", background=background).fit()
        assert res.features["probability"].max() < 0.9
    assert {"X95735_at", "M23197_at"} <= set(res.modules["members"].iloc[0])
    assert res.summary().lead[0].startswith("There is signal: 15")


def test_fusobacterium_leads_a_module_as_the_abundances_come(public_data):
    table = pd.read_csv(public_data("crc_cohorts.csv.gz"))
    model = qs.SparseNetwork(
        table["crc"], table.iloc[:, 5:], family="binomial", strata=table["study"]
    )
    res = model.fit()
    named = [*res.findings["members"], *(own[:3] for own in res.modules["members"])]
    assert any("Fusobacterium_nucleatum" in own for own in named)
