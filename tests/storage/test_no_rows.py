"""By default neither a saved file nor a report holds a sample's name or a value for each row."""

import base64
import io
import json
import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.results.report import write_report

N = 137  # no other length in a fit
MODELS = [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive]
OUTCOMES = [
    *("gaussian", "binomial", "multinomial", "ordinal", "poisson", "negative_binomial"),
    *("cox", "cox with strata", "trials", "matched", "treatment", "causes"),
]


def study(outcome):
    """`(y, X, arguments)`, with a code for missing that makes a warning name a row."""
    rng = np.random.default_rng(0)
    names = pd.Index([f"PATIENT{k:03d}" for k in range(N)])
    X = pd.DataFrame(rng.standard_normal((N, 12)), names).add_prefix("g")
    X["age"] = rng.uniform(20, 80, N)
    X.iloc[5, 7] = -999
    score = 1.5 * X.g1.to_numpy() - X.g2.to_numpy()
    latent = score + rng.logistic(size=N)
    counts = rng.poisson(np.exp(score / 2 + 1))
    times = rng.exponential(np.exp(-score))
    site = np.resize(["north", "south"], N)
    y, arguments = {
        "gaussian": (latent, {"weights": rng.uniform(1, 2, N), "strata": site}),
        "binomial": (latent > 0, {"clusters": names[np.arange(N) // 2].to_numpy()}),
        "multinomial": (np.digitize(latent, [-1, 1]), {}),
        "ordinal": (np.digitize(latent, [-1, 1]), {}),
        "poisson": (counts, {"offset": rng.normal(0, 0.1, N)}),
        "negative_binomial": (counts, {}),
        "cox": (times, {"status": np.ones(N)}),
        "cox with strata": (times, {"status": rng.random(N) < 0.8, "strata": site}),
        "trials": (rng.binomial(9, 1 / (1 + np.exp(-score))), {"trials": np.full(N, 9)}),
        "matched": (np.arange(N) % 3 == 0, {"matched": names[np.arange(N) // 3].to_numpy()}),
        "treatment": (latent + 3 * X.g3 * (site == "north"), {"treatment": site}),
        "causes": (times, {"status": rng.integers(3, size=N), "cause": 1}),
    }[outcome]
    families = {
        "trials": "binomial",
        "matched": "binomial",
        "treatment": "gaussian",
        "causes": "cox",
    }
    family = families.get(outcome, outcome.split()[0])
    return pd.Series(y, names, name="y"), X, arguments | {"family": family, "unpenalized": "age"}


def fitted(model, outcome, **options):
    y, X, arguments = study(outcome)
    with pytest.warns(qs.DataWarning, match="PATIENT005"):
        built = model(y, X, **arguments)
    return built.fit(draws=300, **options), X


def saved(res, **options):
    res.save(file := io.BytesIO(), **options)
    return file.getvalue()


def lengths_in(node):
    if isinstance(node, list):
        yield len(node)
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from lengths_in(part)


def leaks(content, response=()):
    """What a saved file holds of its rows."""
    archive = ZipFile(io.BytesIO(content))
    text = archive.read("model.json").decode()
    arrays = [np.load(archive.open(name)) for name in archive.namelist()[1:]]
    lengths = {*lengths_in(json.loads(text)), *(size for own in arrays for size in own.shape)}
    fractions = [value for value in response if value != round(value)]
    found = {
        "names": "PATIENT" in text or any("PATIENT" in str(own.tolist()) for own in arrays),
        "a value for each row": N in lengths,
        "responses": any(np.isin(own, fractions).any() for own in arrays if own.dtype.kind == "f"),
    }
    return [kind for kind, present in found.items() if present]


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("model", MODELS)
def test_a_saved_file_holds_no_row_and_gives_the_same_answers(model, outcome):
    res, X = fitted(model, outcome)
    content = saved(res)
    assert leaks(content, res.response.values) == []
    assert {"names", "a value for each row"} <= set(leaks(saved(res, remove_data=False)))
    loaded = qs.load(content)
    assert str(loaded.summary()) == str(res.summary())
    for table in ("table", "findings", "features"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(res, table))
    pd.testing.assert_frame_equal(loaded.effects(), res.effects(), check_index_type=False)
    asked = {"poisson": {"offset": 0}, "treatment": {"treatment": "south"}}.get(outcome, {})
    if outcome.startswith("cox"):
        asked = {"which": "survival", "times": [0, 0.25, 1, 2.5]}
        asked |= {"strata": "south"} if "strata" in outcome else {}
    for average in (False, True):
        expected = res.predict(X[10:20], average=average, **asked)
        np.testing.assert_allclose(loaded.predict(X[10:20], average=average, **asked), expected)


def test_folds_for_each_row_are_not_saved():
    res, _ = fitted(qs.SparseLinear, "gaussian", lam="cv", folds=np.arange(N) % 3)
    assert leaks(saved(res)) == []
    assert qs.load(saved(res)).options.folds == 3


def test_survival_between_round_times_is_close():
    res, X = fitted(qs.SparseLinear, "cox")
    asked = {"which": "survival", "times": np.quantile(res.response.values, [0.11, 0.43, 0.77])}
    loaded = qs.load(saved(res))
    np.testing.assert_allclose(
        loaded.predict(X[6:], **asked), res.predict(X[6:], **asked), atol=0.02
    )


def test_strata_of_a_few_rows_are_not_saved():
    y, X, arguments = study("cox")
    pairs = X.index[np.arange(N) // 2].to_numpy()
    X = X.drop(columns="g7")
    content = saved(qs.SparseLinear(y, X, strata=pairs, **arguments).fit(draws=300))
    assert leaks(content, y) == []
    with pytest.raises(qs.InputError, match="too few rows to save"):
        qs.load(content).predict(X[:1], which="survival", strata=pairs[:1])


def test_what_needs_the_rows_says_how_to_keep_them():
    loaded = qs.load(saved(fitted(qs.SparseLinear, "gaussian")[0]))
    for use in (
        lambda: loaded.fittedvalues,
        lambda: loaded.resid,
        lambda: loaded.resid_within,
        lambda: loaded.predict(average=True),
        lambda: loaded.plot("residuals"),
        loaded.compare,
        loaded.stability,
    ):
        with pytest.raises(qs.InputError, match="remove_data=False"):
            use()


def test_a_machine_keeps_its_support_vectors_unnamed_and_says_so():
    y, X, _ = study("binomial")
    X = X[["g1", "g2"]]
    res = qs.SupportVectorMachine(y, X).fit(folds=np.arange(N) % 3)
    with pytest.warns(qs.DataWarning, match=f"support vectors.*{res.n_support} of the {N} rows"):
        content = saved(res)
    assert leaks(content) == []
    loaded = qs.load(content)
    assert loaded.error_rate == res.error_rate
    np.testing.assert_array_equal(loaded.table, res.table)
    pd.testing.assert_series_equal(loaded.predict(X), res.predict(X))


def marks_in(page):
    """The most marks that one figure draws."""
    figures = re.findall(r"svg\+xml;base64,([^\"]+)", page)
    return max(base64.b64decode(figure).count(b"<use ") for figure in figures)


@pytest.mark.parametrize("outcome", ["gaussian", "binomial", "cox"])
def test_the_report_names_no_sample_and_draws_rows_only_if_asked(outcome, tmp_path):
    res, _ = fitted(qs.SparseNetwork, outcome)
    write_report(res, tmp_path / "plain.html")
    write_report(res, tmp_path / "rows.html", remove_data=False)
    plain, with_rows = ((tmp_path / name).read_text() for name in ("plain.html", "rows.html"))
    assert "-999" in plain
    assert "PATIENT" not in plain + with_rows
    assert marks_in(plain) < N / 2 < N < marks_in(with_rows)


def test_the_report_does_not_name_the_row_that_gives_an_effect(tmp_path):
    y, X, _ = study("gaussian")
    X = X[["g1", "g3"]].assign(rare=1.0 * (X.index == "PATIENT009"))
    res = qs.SparseLinear(y + 40 * X.rare, X).fit(lam=1)
    assert "PATIENT009" in str(res.summary())
    write_report(res, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "One row gives most of the effect of rare" in page
    assert "PATIENT" not in page
