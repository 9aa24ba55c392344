"""Competing risks, and the check of proportional hazards, against R's survival."""

import io

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

TIMES = [0.2, 0.5, 1.0]


def causes(seed=0, n=300):
    """`a` raises the first cause, and `b` the second. Rounding makes ties."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, 6)), columns=list("abcdef"))
    ends = rng.exponential(np.exp([np.full(n, 0.5), -X.a, 0.5 - X.b, np.full(n, 1.0)]))
    return ends.min(axis=0).round(2) + 0.01, ends.argmin(axis=0), X


def of_covariates(time, status, X, cause=1):
    arguments = {"family": "cox", "status": status, "cause": cause, "adjust": "linear"}
    return qs.SparseNetwork(time, X, unpenalized=["a", "b"], **arguments).fit(alpha=0.001)


def test_hazards_and_incidence_are_those_of_a_multi_state_model(in_r):
    time, status, X = causes()
    res = of_covariates(time, status, X)
    code = """
        d <- data.frame(time, state = factor(status), a, b, id = seq_along(a))
        fit <- survival::coxph(survival::Surv(time, state) ~ a + b, d, id = id, ties = "breslow")
        states <- summary(survival::survfit(fit, d[1:4, ]), times = c(0.2, 0.5, 1))$pstate
        c(coef(fit)[1:2], states[, , 2], states[, , 1])
    """
    untied = time + np.arange(300) * 1e-6 - 0.005
    theirs = in_r(code, time=untied, status=status, a=X.a, b=X.b)
    exact = of_covariates(untied, status, X)
    assert not exact.needles
    assert exact.effects()["estimate"].to_numpy() == pytest.approx(theirs[:2], abs=1e-5)
    for which, part in (("incidence", theirs[2:14]), ("survival", theirs[14:])):
        ours = exact.predict(X[:4], which=which, times=TIMES)
        assert ours.to_numpy().ravel() == pytest.approx(part, abs=1e-5)
    code = "coef(survival::coxph(survival::Surv(time, status == 1) ~ a + b))"
    tied = in_r(code, time=time, status=status, a=X.a, b=X.b)
    assert res.effects()["estimate"].to_numpy() == pytest.approx(tied, abs=1e-5)


def test_every_row_ends_in_one_cause_or_none():
    time, status, X = causes()
    fits = [of_covariates(time, status, X, cause) for cause in (1, 2, 3)]
    total = sum(res.predict(X, which="incidence", times=TIMES) for res in fits)
    total += fits[0].predict(X, which="survival", times=TIMES)
    assert total.to_numpy() == pytest.approx(1, abs=1e-6)


def test_causes_in_words_are_saved_and_validated():
    time, status, X = causes()
    words = np.array(["censored", "relapse", "death", "other"])[status]
    res = qs.SparseNetwork(time, X, family="cox", status=words, cause="relapse").fit()
    assert res.findings.index.tolist() == ["a"]
    res.save(file := io.BytesIO())
    loaded = qs.load(file.getvalue())
    before, after = (own.predict(X, which="incidence", times=TIMES) for own in (res, loaded))
    assert after.to_numpy() == pytest.approx(before.to_numpy(), abs=0.01)
    assert loaded.validate(time, X, status=words).replication["replicated"].all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "0, 1, 2, 3.*cause="),
        ({"cause": 7}, "cause=7 never occurs.*1, 2, 3"),
        ({"cause": 0}, "means censoring"),
        ({"cause": 1, "family": "gaussian", "status": None}, "belongs to family='cox'"),
    ],
)
def test_a_cause_must_be_named_and_must_occur(options, cause):
    time, status, X = causes()
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(time, X, **{"family": "cox", "status": status} | options)


def test_words_for_several_kinds_of_event_need_a_cause():
    time, status, X = causes()
    words = np.array(["alive", "relapse", "died", "dead"])[status]
    with pytest.raises(qs.InputError, match=r"several kinds of event.*'relapse'.*cause="):
        qs.SparseNetwork(time, X, family="cox", status=words)


@pytest.mark.parametrize("covariate", [None, "pgr"])
def test_the_summary_says_that_the_effect_of_progesterone_fades(in_r, covariate):
    names = ["rtime", "recur", "age", "meno", "grade", "nodes", "pgr", "er", "hormon", "chemo"]
    values = in_r(f"unlist(survival::rotterdam[c{tuple(names)}])")
    X = pd.DataFrame(values.reshape(len(names), -1).T, columns=names)
    model = qs.SparseLinear(X.pop("rtime"), X, family="cox", status="recur", unpenalized=covariate)
    assert "The effect of pgr changes with time: its hazard ratio rises" in " ".join(
        model.fit(effort=0.1).summary().lead
    )


def test_proportional_hazards_raise_no_more_alarms_than_alpha(check_rate, outcome):
    def alarms():
        for seed in range(500):
            rng = np.random.default_rng(seed)
            X = rng.standard_normal((150, 10))
            X[:, 5:] = np.exp(X[:, 5:]) * (rng.random((150, 5)) < 0.2)
            y, arguments = outcome("cox", X[:, 0] - X[:, 1], rng)
            res = qs.SparseLinear(y, X, **arguments).fit(draws=200, n_jobs=1)
            yield len(res.answers.get("changing_hazards")) > 0

    check_rate(alarms())
