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
