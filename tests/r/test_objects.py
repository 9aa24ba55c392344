"""Fits that earlier releases saved, as R's objects."""

from pathlib import Path

import pytest

import qutsparse as qs
from qutsparse.r.rewording import reworded, reworded_summary

SAVED = Path(__file__).parents[1] / "saved_models"
REFUSALS = """
function(fit) {
  calls <- list(validate_fit, function(fit) effects(fit, per = "sd"))
  vapply(calls, function(call) tryCatch(call(fit), qutsparse_input_error = conditionMessage), "")
}
"""


@pytest.mark.parametrize("version", ["v1", "v2_released"])
def test_an_earlier_fit_converts_and_prints_without_the_newer_answers(version, r):
    res = qs.load(SAVED / version / "network.qutsparse")
    assert not res.answers.has("modules")
    fit = qs.r.to_r(res)
    assert "modules" not in list(fit.names)
    printed = r.r("function(fit) capture.output(print(fit), print(summary(fit)))")(fit)
    assert f"Needles: {len(res.needles)} of {res.n_features} features" in list(printed)
    assert all("new fit" in message for message in r.r(REFUSALS)(fit))


def test_advice_names_what_r_has():
    assert reworded_summary("See\n    modules for all 7.") == "See\n    fit$modules for all 7."
    assert reworded("See effects() and params.") == "See effects() and coef()."
