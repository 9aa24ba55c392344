import numpy as np
import pandas as pd
import pytest

import qutsparse as qs


@pytest.mark.parametrize("name", ["status", "weights", "index", "strata", "dropped"])
def test_a_response_may_share_its_name_with_an_argument(name):
    X = np.random.default_rng(0).normal(size=(20, 3))
    y = pd.Series(X.sum(axis=1), name=name)
    assert qs.SparseLinear(y, X).endog_names == name
    y[4] = np.nan
    assert qs.SparseLinear(y, X, missing="drop").nobs == 19


def test_the_response_may_name_a_column_which_is_then_no_feature():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd"))
    frame.insert(2, "yield", 3 * frame["b"] + frame.pop("d"))
    named = qs.SparseLinear("yield", frame).fit()
    apart = qs.SparseLinear(frame["yield"], frame.drop(columns="yield")).fit()
    assert named.needles == ["b"]
    pd.testing.assert_series_equal(named.params.drop("yield"), apart.params)
    pd.testing.assert_series_equal(named.predict(frame), apart.predict(frame))
    with pytest.raises(qs.InputError, match="yeild"):
        qs.SparseLinear("yeild", frame)
