import io

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.terms import priors

pytestmark = pytest.mark.filterwarnings("ignore::qutsparse.ConvergenceWarning")


def batch(seed, n=80, p=300, moved=15):
    """A hidden batch moves the first few features. Gives them, the batch and the generator."""
    rng = np.random.default_rng(seed)
    hidden = rng.standard_normal(n)
    X = rng.standard_normal((n, p))
    X[:, :moved] += np.outer(hidden, 1.5 * rng.standard_normal(moved))
    return pd.DataFrame(X).add_prefix("g"), hidden, rng


def any_finding(seed, family, outcome, **arguments):
    X, hidden, rng = batch(seed)
    y, own = outcome(family, hidden * (1.5 if family == "gaussian" else 2.5), rng)
    return len(qs.SparseNetwork(y, X, **own, **arguments).fit(n_jobs=1).findings) > 0


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_small_hidden_batch_rarely_makes_a_finding(family, outcome, check_rate):
    check_rate((any_finding(seed, family, outcome) for seed in range(250)), rate=0.1)


def test_it_is_the_modules_that_prevent_those_findings(outcome, monkeypatch):
    monkeypatch.setattr(priors, "MODULE", 1e-30)
    assert np.mean([any_finding(seed, "gaussian", outcome) for seed in range(10)]) > 0.5


@pytest.fixture(scope="module")
def fit():
    X, hidden, rng = batch(0, n=150)
    return qs.SparseNetwork(1.5 * hidden + X["g100"] + rng.standard_normal(150), X).fit(), X, hidden


def test_the_batch_is_a_module_beside_the_finding(fit):
    res, X, hidden = fit
    assert res.findings["members"].tolist() == [["g100"]]
    (module,) = res.modules.itertuples()
    closeness = X.corrwith(pd.Series(hidden)).abs()
    assert set(closeness.index[closeness > 0.6]) <= set(module.members) <= set(X.columns[:15])
    assert (module.Index, module.size) == (module.members[0], len(module.members))
    assert module.p_adjusted <= 0.05
    assert res.features["module"].dropna().to_dict() == dict.fromkeys(module.members, 1)
    assert set(res.table["stands_for"]) == {"finding 1", "module 1"}


def test_the_summary_tells_signal_findings_modules_and_rule_in_that_order(fit):
    text = " ".join(fit[0].summary().as_text().split())
    parts = ["There is signal", "Finding 1: g100", "Module 1:", "biology or a batch", "The rule"]
    places = [text.index(part) for part in [*parts, "No. Observations"]]
    assert places == sorted(places)


def test_modules_are_saved_and_drawn_without_the_rows(fit):
    res = fit[0]
    res.save(file := io.BytesIO())
    loaded = qs.load(file.getvalue())
    pd.testing.assert_frame_equal(loaded.modules, res.modules)
    pd.testing.assert_frame_equal(loaded.table, res.table)
    labels = [label.get_text() for label in loaded.plot("modules").axes[0].get_yticklabels()]
    assert labels == res.modules["members"].iloc[0][:12]
    drawn = sum(len(own.get_offsets()) for own in loaded.plot("volcano").axes[0].collections)
    assert drawn == 300


def test_features_that_only_follow_a_finding_are_no_module(check_rate):
    def any_module(seed):
        X, _, rng = batch(seed, n=150, p=40, moved=0)
        X.iloc[:, 1:12] += X[["g0"]].to_numpy()
        res = qs.SparseNetwork(2 * X["g0"] + rng.standard_normal(150), X).fit(n_jobs=1)
        return len(res.modules) > 0

    check_rate(map(any_module, range(500)))


def test_a_penalised_model_has_modules_and_an_effect_for_each_finding():
    X, hidden, rng = batch(0, n=150)
    y = 5 * hidden + 0.8 * X["g100"] + rng.standard_normal(150)
    res = qs.SparseLinear(y, X).fit(lam=5.0)
    assert "g100" not in res.needles
    assert len(res.modules) == 1
    assert set(res.table["stands_for"]) == {"module 1"}
    row = res.effects().loc["g100"]
    assert row["role"] == "finding"
    assert row["low"] < 0.8 < row["high"]
