"""Results that were valid, and easy to read wrongly."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.fitted.dependence import curve_of


@pytest.mark.parametrize(
    ("model", "own"),
    [
        (qs.SparseNetwork, {}),
        (qs.SparseAdditive, {}),
        *((qs.SparseLinear, {"penalty": name}) for name in ("lasso", "group", "adaptive")),
    ],
)
def test_copies_are_stand_ins_of_one_needle(model, own, genes):
    y, X = genes
    res = model(y, X.assign(copy=X.g1, other=5 - 2 * X.g1), **own).fit()
    assert res.needles[1:] == model(y, X, **own).fit().needles[1:]
    assert {res.needles[0], *res.table["stand_ins"].iloc[0]} == {"g1", "copy", "other"}
    assert res.features["statistic"]["copy"] == pytest.approx(res.features["statistic"]["g1"])


def test_a_path_counts_copies_once(genes):
    y, X = genes
    plain, copied = (qs.SparseLinear(y, x).path(steps=10).table for x in (X, X.assign(c=X.g1)))
    assert copied["n_needles"].tolist() == plain["n_needles"].tolist()


def test_a_direction_never_opposes_the_curve():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.2, (400, 3))
    y = 3 * np.minimum(x[:, 0], 1.5) - 0.5 * x[:, 0] + rng.normal(0, 0.2, 400)
    res = qs.SparseAdditive(y, x, df=6).fit()
    [curve] = curve_of(res, "x1").values
    assert curve[-1] < curve[0]
    assert res.table["slope"]["x1"] > 0
    assert res.table["direction"]["x1"] == "mixed"


def test_diagnostics_take_the_batches_out(genes):
    y, X = genes
    batch = pd.Series(np.arange(80) // 20, X.index)
    res = qs.SparseNetwork(y + 10 * batch, X, strata=batch).fit()
    np.testing.assert_allclose(res.resid, y + 10 * batch - res.fittedvalues)
    np.testing.assert_allclose(res.resid_within.groupby(batch).mean(), 0, atol=1e-4)
    drawn = res.plot("residuals").axes[0].collections[0].get_offsets()[:, 1]
    np.testing.assert_allclose(drawn, res.resid_within)
