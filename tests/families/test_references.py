"""With only covariates in the model, every family gives what R's own function does."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

STUDY, EFFECTS, PREDICTIONS = (
    pd.read_csv(Path(__file__).parent / "references" / f"{name}.csv")
    for name in ("study", "effects", "predictions")
)
COX = {"family": "cox", "status": "event"}
MODELS = {
    "gaussian": ("size", {"weights": "weight"}),
    "binomial": ("case", {"family": "binomial"}),
    "poisson": ("count", {"family": "poisson", "offset": "exposure"}),
    "negative_binomial": ("count", {"family": "negative_binomial", "offset": "exposure"}),
    "trials": ("successes", {"family": "binomial", "trials": "trials"}),
    "one_case": ("lone", {"family": "binomial", "matched": "set"}),
    "many_cases": ("case", {"family": "binomial", "matched": "set"}),
    "ordinal": ("grade", {"family": "ordinal"}),
    "cox": ("stop", COX),
    "strata": ("stop", COX | {"strata": "site"}),
    "entry": ("stop", COX | {"entry": "start"}),
    "clusters": (
        "stop",
        COX | {"entry": "start", "strata": "site", "clusters": (STUDY.index + 1) // 2},
    ),
    "weights": ("stop", COX | {"weights": "weight"}),
}
pytestmark = pytest.mark.filterwarnings("ignore::qutsparse.DataWarning")


def fitted(model, name, adjust):
    response, arguments = MODELS[name]
    arguments = arguments | {"unpenalized": ["age", "arm"], "adjust": adjust}
    res = model.from_formula(f"{response} ~ noise", STUDY, **arguments).fit(lam=1e4)
    assert not res.needles
    return res


@pytest.mark.parametrize("name", MODELS)
def test_estimates_and_intervals(name):
    effects = fitted(qs.SparseLinear, name, "spline").effects()
    assert effects.index.tolist() == ["age", "arm[T.b]", "arm[T.c]"]
    expected = EFFECTS[EFFECTS["model"] == name].drop(columns="model").to_numpy()
    np.testing.assert_allclose(effects[["estimate", "low", "high"]], expected, atol=1e-5)
    if name != "gaussian":
        ratios = effects[["ratio", "ratio_low", "ratio_high"]]
        np.testing.assert_allclose(ratios, np.exp(expected), rtol=1e-5)


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
@pytest.mark.parametrize("name", PREDICTIONS["model"].unique())
def test_predictions_and_survival_curves(model, name):
    res = fitted(model, name, "linear")
    asked = {"which": "survival", "times": [2, 4.5, 9]} if "status" in MODELS[name][1] else {}
    expected = PREDICTIONS["value"][PREDICTIONS["model"] == name]
    for found in (res.predict(STUDY[:3], **asked), res.predict(**asked)[:3]):
        np.testing.assert_allclose(np.ravel(found), expected, rtol=1e-5)
