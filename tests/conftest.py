import os
import subprocess
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import qutsparse as qs
from qutsparse.r_link.probe import NO_GLMNET, probe
from qutsparse.r_link.session import r_session

os.environ.pop("MPLBACKEND", None)  # the notebooks that tests run choose their own


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "check_rate" in item.fixturenames:
            item.add_marker(pytest.mark.rates)


@pytest.fixture(scope="session")
def public_data():
    """A function from the name of a public data file to its path. It skips if there is none."""
    folder = os.environ.get("QUTSPARSE_DATA")

    def locate(name):
        if not folder or not (Path(folder) / name).is_file():
            pytest.skip(f"needs {name} in the folder named by QUTSPARSE_DATA")
        return (Path(folder) / name).resolve()

    return locate


@pytest.fixture(scope="session")
def riboflavin(public_data):
    """`(y, X)`, shared between tests: copy before changing."""
    public_data("riboflavin.RData")
    return qs.datasets.load_riboflavin()


@pytest.fixture(scope="session")
def check_rate():
    """A function that fails if events are too common for `rate`, or too few to show `times` it.

    An iterator is stopped once its events are 50 times likelier at `rate` than at that multiple, as
    in Wald's sequential test. That lets the multiple through in at most 1 further case in 50.
    """

    def check(events, rate=0.05, times=2):
        count = 0
        for runs, event in enumerate(events, 1):
            count += bool(event)
            ratio = times**-count * ((1 - rate) / (1 - times * rate)) ** (runs - count)
            if ratio > 50 and isinstance(events, Iterator):
                return
        most = binom.ppf(0.999, runs, rate)
        assert binom.sf(most, runs, times * rate) > 0.85, "too few runs"
        assert count <= most

    return check


@pytest.fixture(scope="session")
def false_alarms():
    """A function from a scenario, a model and its fit's arguments to whether each run alarms."""

    def alarms(scenario, model, runs=500, **fit):
        for run in range(runs):
            sample = scenario(run)
            if min(np.unique(sample.y, return_counts=True)[1]) == 1 and len(set(sample.y)) == 2:
                continue  # a class of one row is refused
            res = model(sample.y, sample.X, **sample.arguments).fit(seed=run, n_jobs=1, **fit)
            yield res.support.any()

    return alarms


@pytest.fixture(scope="session")
def outcome():
    """A function from a family and a score to `(endog, the model's other arguments)`."""

    def draw(family, score, rng):
        n = len(score)
        if family == "gaussian":
            return score + rng.standard_normal(n), {}
        if family == "cox":  # rounding up makes ties
            times = np.ceil(5 * rng.exponential(np.exp(-score)))
            return times, {"family": family, "status": (rng.random(n) < 0.8).astype(int)}
        cuts = [0] if family == "binomial" else [-1, 1]
        return np.digitize(score + rng.logistic(size=n), cuts), {"family": family}

    return draw


@pytest.fixture(scope="session")
def needs_r():
    if fault := probe().fault:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(fault))


@pytest.fixture(scope="session")
def in_r():
    """A function that runs R code on named arrays, with glmnet loaded, and returns numbers."""
    if not probe().glmnet:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(probe().fault or NO_GLMNET))

    def run(code, **arrays):
        with r_session() as robjects:
            scope = robjects.r("suppressMessages(library(glmnet)); new.env()")
            for name, values in arrays.items():
                flat = robjects.FloatVector(np.ravel(values, order="F").astype(float))
                matrix = np.ndim(values) == 2
                scope[name] = robjects.r.matrix(flat, nrow=len(values)) if matrix else flat
            answer = robjects.r.eval(robjects.r.parse(text=code), scope)
            return np.array(robjects.r["as.numeric"](answer))

    return run


@pytest.fixture(scope="session")
def r_library(needs_r, tmp_path_factory):
    """A library with the R package. Each copy compiles anew, so `make test` gives its own."""
    if given := os.environ.get("QUTSPARSE_R_LIBRARY"):
        return given
    library, package = tmp_path_factory.mktemp("library"), Path(__file__).parents[1] / "rbridge"
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, package], check=True, capture_output=True)
    return str(library)


@pytest.fixture
def fresh_probe():
    """Look for R afresh in this test, and let no later test see what was found."""
    probe.cache_clear()
    yield
    probe.cache_clear()


@pytest.fixture
def genes():
    """`(y, X)` with named samples, in which g1 is the one needle."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((80, 20)), [f"s{i}" for i in range(80)]).add_prefix("g")
    return 3 * X.g1 + rng.standard_normal(80), X


@pytest.fixture
def quiet():
    """Any warning about the data that the test does not expect fails it."""
    with warnings.catch_warnings(action="error", category=qs.DataWarning):
        yield
