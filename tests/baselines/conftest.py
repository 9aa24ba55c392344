import numpy as np
import pandas as pd
import pytest

import qutsparse as qs


@pytest.fixture
def fitted(outcome):
    """A function from a family to `(results, endog, exog)`. g0 and g1 matter, and so does age."""

    def fit(family="gaussian", **options):
        rng = np.random.default_rng(7)
        X = pd.DataFrame(
            rng.standard_normal((120, 9)), columns=[*(f"g{j}" for j in range(8)), "age"]
        )
        y, arguments = outcome(family, (2 * X["g0"] - 1.5 * X["g1"] + X["age"]).to_numpy(), rng)
        X = X * 3 + 10
        return qs.SparseLinear(y, X, **arguments, **options).fit(draws=500), y, X

    return fit
