"""A formula's terms mean what a statistician means, and remember the fit."""

import io

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

pytestmark = pytest.mark.usefixtures("quiet")
X = np.arange(-20, 20)
TABLE = pd.DataFrame({
    "y": np.cos(X / 7.0) + X / 9,
    "x": X,
    "a": (50_000 + X).astype(np.int32),
    "u": (X + 20).astype(np.uint8),
    "p": X % 2 == 0,
    "q": X % 3 == 0,
    "bit": X % 2,
    "g-1": np.sin(X),
    "g 1": np.cos(X),
    "s^2": X / 3,
})  # fmt: skip


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(x^2)", X**2),
        ("I((2*x)^2)", 4 * X**2),
        ("I(2*x^2 + 1)", 2 * X**2 + 1),
        ("I(-x^2)", -(X**2)),
        ("{2^x}", 2.0**X),
        ("I(u^-1 > 0.1)", X + 20 < 10),
        ("sqrt(`s^2`^2)", abs(X) / 3),
        ("I(a*a)", (50_000 + X) ** 2),
        ("a:x:u", (50_000 + X) * X * (X + 20)),
        ("I(u - 30)", X - 10),
        ("I(p + q)", 1 * TABLE.p + TABLE.q),
        ("I(p ^ q)", TABLE.p != TABLE.q),
        ("I((x > 0) ^ (u > 30))", (X > 0) & (X <= 10)),
        ("I(bit & p | q)", TABLE.q),
    ],
)
def test_arithmetic(term, expected):
    model = qs.SparseLinear.from_formula(f"y ~ {term}", TABLE)
    np.testing.assert_allclose(model.exog[:, 0], np.asarray(expected, float), atol=1e-6)


@pytest.mark.parametrize(
    "term",
    [
        "I(center(x)*center(x))",
        "I(scale(`g-1`)*scale(`g-1`)*center(`g 1`))",
        "I(scale(center(x))^2 + scale(center(x)))",
        "center(`g-1`):I(center(`g-1`) + 1)",
        "poly(`g-1`, 2)",
        "bs(center(`g-1`), df=4)",
        "cr(x, df=3)",
    ],
)
def test_three_training_rows_get_their_fitted_values(term):
    res = qs.SparseLinear.from_formula(f"y ~ {term}", TABLE).fit(lam=1e-3)
    res.save(saved := io.BytesIO())
    assert res.needles
    assert all(label.startswith(res.needles[0].split(":")[0]) for label in res.model.exog_names)
    for own in (res, qs.load(saved.getvalue())):
        np.testing.assert_allclose(own.predict(TABLE[5:8]), res.fittedvalues[5:8])


def test_a_spline_continues_beyond_its_range_with_a_warning():
    res = qs.SparseLinear.from_formula("y ~ bs(x, df=4)", TABLE.assign(y=X**3)).fit(lam=0)
    with pytest.warns(qs.DataWarning, match="from -20 to 19, and 2 of the new rows"):
        predicted = res.predict(pd.DataFrame({"x": [-25, 0, 30]}))
    np.testing.assert_allclose(predicted, [-(25**3), 0, 30**3], atol=0.1)


@pytest.mark.parametrize(
    ("formula", "remedy"),
    [
        ("y ~ x + (1 | bit)", "clusters="),
        ("y ~ x + (1 + x || bit)", "clusters="),
        ("y ~ x + strata(bit)", "strata="),
        ("y ~ s(x)", "curves"),
        ("y ~ x + offset(log(a))", "unpenalized="),
        ("Surv(a, bit) ~ x", "status="),
    ],
)
def test_another_grammar_is_refused_with_the_argument_that_serves(formula, remedy):
    with pytest.raises(qs.InputError, match=f"another package.*{remedy}"):
        qs.SparseLinear.from_formula(formula, TABLE)
