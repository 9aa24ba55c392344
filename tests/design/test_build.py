import numpy as np
import pandas as pd
import polars
import pytest
import scipy.sparse

from qutsparse import DataWarning, InputError
from qutsparse.design.arguments import DesignArguments
from qutsparse.design.build import build_design

pytestmark = pytest.mark.filterwarnings("error")

N = 40
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 4)), [f"s{i}" for i in range(N)], list("abcd"))
Y = pd.Series(RNG.normal(size=N), X.index, name="y")
SITE = np.resize(["north", "south", "west"], N)
CLASSES = np.arange(N) % 2


def design(y=Y, x=X, **study):
    return build_design(y, x, DesignArguments(**study))


def standardised(values):
    values = np.asarray(values, dtype=float)
    return ((values - values.mean(axis=0)) / values.std(axis=0, ddof=1)).T


def spoiled(data, value, *where):
    data = data.astype(object if isinstance(value, str) else float)
    data.loc[where if len(where) > 1 else where[0]] = value
    return data


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


CONTAINERS = {
    "frame": X,
    "C order": np.ascontiguousarray(X),
    "Fortran order": np.asfortranarray(X),
    "read only": read_only(X),
    "lists": X.to_numpy().tolist(),
    "objects": X.to_numpy().astype(object),
    "numbers as text": X.map(repr),
    "nullable": X.astype("Float64"),
    "arrow": X.astype("double[pyarrow]"),
    "dict": X.to_dict("list"),
    "records": X.to_records(index=False),
    "masked": np.ma.masked_invalid(X.to_numpy()),
    "polars": polars.from_pandas(X),
    "lazy polars": polars.from_pandas(X).lazy(),
    "sparse matrix": scipy.sparse.csr_matrix(X),
    "sparse array": scipy.sparse.coo_array(X),
    "pandas sparse": X.astype(pd.SparseDtype(float, 0.0)),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_gives_the_same_design(kind):
    np.testing.assert_allclose(design(x=CONTAINERS[kind]).matrix[:], standardised(X), atol=1e-12)


@pytest.mark.parametrize(
    "y", [Y.tolist(), Y.to_numpy(), Y.to_numpy()[:, None], Y.to_frame(), polars.Series(Y.tolist())]
)
def test_every_container_gives_the_same_response(y):
    np.testing.assert_array_equal(design(y).response.values, Y)


def test_unnamed_columns_are_numbered_and_one_feature_is_enough():
    assert design(x=X.to_numpy()).coding.names == ("x1", "x2", "x3", "x4")
    assert design(x=X["b"]).coding.names == ("b",)
    assert design(x=X["b"].to_numpy()).matrix.shape == (1, N)


@pytest.mark.parametrize("order", "CF")
def test_the_callers_arrays_are_neither_changed_nor_shared(order):
    y, x, weights = Y.to_numpy().copy(), np.array(X, order=order), np.arange(1.0, N + 1)
    built = design(y, x, weights=weights, unpenalized=[0])
    for given, before in ((y, Y), (x, X), (weights, np.arange(1.0, N + 1))):
        np.testing.assert_array_equal(given, before)
        for kept in (built.matrix[:], built.response.values, built.weights, built.covariate_values):
            assert not np.shares_memory(given, kept)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e-3, 1e6, 1e200])
def test_the_scale_of_a_column_does_not_matter(scale):
    np.testing.assert_allclose(design(x=(X + 1000) * scale).matrix[:], standardised(X), atol=1e-9)


@pytest.mark.parametrize("constant", [0, 0.1, 1e6, "same", np.resize([0.3, 0.1 + 0.2], N)])
def test_a_constant_column_becomes_zeros(constant):
    np.testing.assert_array_equal(design(x=X.assign(b=constant)).matrix[:][1], 0)


def test_weights_give_weighted_moments_and_zero_drops_a_row():
    weights = np.arange(N, dtype=float)
    built = design(weights=weights)
    assert (built.nobs, built.rows.dropped) == (N - 1, 1)
    np.testing.assert_allclose(built.center, np.average(X, axis=0, weights=weights))
    np.testing.assert_allclose(built.matrix[:] ** 2 @ built.weights, built.nobs - 1)


REFUSED = {
    "NaN in a feature": ({"x": spoiled(X, np.nan, "s7", "c")}, "'c' has a missing.*'s7'.*drop"),
    "NaN in the response": ({"y": spoiled(Y, np.nan, "s3")}, "'y' has a missing.*'s3'"),
    "infinity": ({"x": spoiled(X, np.inf, "s7", "c"), "missing": "drop"}, "'c' has an inf.*'s7'"),
    "masked cell": ({"x": np.ma.masked_equal(X.to_numpy(), X.iloc[2, 1])}, "'x2' has a missing"),
    "polars null": ({"x": polars.DataFrame({"k": [None, *range(N - 1)]})}, "'k' has a missing"),
    "missing label": ({"x": X.assign(k=[None, *SITE[1:]])}, "'k' has a missing.*'s0'"),
    "missing batch": ({"strata": [None, *SITE[1:]]}, "'strata' has a missing.*'s0'"),
    "empty column": ({"x": X.assign(k=np.nan), "missing": "drop"}, "'k' has no values"),
    "stray word": ({"x": spoiled(X, "low", "s7", "c")}, "'c' should be numeric.*'s7'.*'low'"),
    "lengths": ({"y": Y[:-1]}, "39 values but exog has 40 rows"),
    "transposed": ({"x": X.T}, "Transpose"),
    "other labels": ({"y": Y.rename(str.upper)[::-1]}, "endog has 'S39' and exog has 's0'"),
    "repeated labels": ({"y": Y.rename({"s1": "s0"})}, "endog lacks 's1'"),
    "a reset index": (
        {"x": X.reset_index(drop=True), "y": Y.reset_index(drop=True)[::-1]},
        "endog has 39 and exog has 0",
    ),
    "other labels without a frame": (
        {"x": X.to_numpy(), "weights": Y.abs().rename(str.upper)},
        "weights has 'S0' and endog has 's0'",
    ),
    "constant response": ({"y": np.full(N, 0.1)}, r"constant \(0.1\)"),
    "four rows": ({"y": Y[:4], "x": X[:4]}, "at least 5 rows, not 4"),
    "no rows": ({"y": Y[:0], "x": X[:0]}, "at least 5 rows, not 0"),
    "four complete rows": ({"y": Y.where(np.arange(N) < 4), "missing": "drop"}, "only 4 of 40"),
    "no features": ({"x": X[[]]}, "no features"),
    "only covariates": ({"unpenalized": list("abcd")}, "no features"),
    "duplicated names": ({"x": X.set_axis(list("abab"), axis=1)}, "duplicated.*'a', 'b'"),
    "sample names": ({"x": X.assign(k=X.index)}, "'k' has a different label in every row"),
    "complex": ({"x": X.to_numpy() * 1j}, "complex"),
    "lists in cells": ({"x": X.assign(k=[[1, 2]] * N)}, "'k'.*list"),
    "ragged": ({"x": [[1, 2], [3]]}, "same length"),
    "cube": ({"x": np.zeros((N, 2, 2))}, r"shape \(40, 2, 2\)"),
    "a path": ({"x": "data.csv"}, "not str"),
    "no response": ({"y": None}, "one value for each row"),
    "swapped": ({"y": X, "x": Y}, "one column, but it has 4"),
    "labels as numbers": ({"y": SITE}, "family='binomial'"),
    "one class": ({"y": np.ones(N), "family": "binomial"}, "only one class"),
    "three classes": ({"y": SITE, "family": "binomial"}, "multinomial"),
    "tiny class": ({"y": np.arange(N) == 0, "family": "binomial"}, "False: 39, True: 1"),
    "infinite class": ({"y": np.where(CLASSES, np.inf, 0), "family": "binomial"}, "infinite"),
    "unknown family": ({"family": "gamma"}, "'gaussian'.*'gamma'"),
    "no status": ({"family": "cox"}, "needs status="),
    "stray status": ({"status": CLASSES}, "belongs to family='cox'"),
    "status of 1 and 2": ({"family": "cox", "status": CLASSES + 1}, "1 for an event.*2"),
    "no events": ({"family": "cox", "status": np.zeros(N)}, "marks 0 in 40"),
    "negative time": ({"family": "cox", "status": CLASSES}, "negative"),
    "negative weight": ({"weights": np.arange(N) - 1}, "row 's0' has -1"),
    "no weight": ({"weights": np.zeros(N)}, "only 0 of 40"),
    "few clusters": ({"clusters": SITE}, "5 clusters, not 3.*strata="),
    "mistyped covariate": ({"unpenalized": "A"}, "Did you mean 'a'"),
    "values as covariates": ({"unpenalized": X[["a"]]}, "not their values"),
    "a series as a covariate": ({"unpenalized": pd.Series(CLASSES)}, "not their values"),
    "overlapping groups": ({"groups": [["a", "b"], ["b", "c", "d"]]}, "'b' is in both 1 and 2"),
    "incomplete groups": ({"groups": {"g": ["a", "b"]}}, "leaves out 'c', 'd'"),
    "unknown member": ({"groups": {"g": ["a", "b", "c", "d", "e"]}}, "column 'e'"),
    "too few group labels": ({"groups": [1, 1, 2]}, "3 labels but exog has 4"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_with_its_cause(case):
    arguments, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        design(**arguments)


def test_dropping_incomplete_rows_equals_never_giving_them():
    built = design(spoiled(Y, np.nan, "s3"), spoiled(X, np.nan, "s7", "c"), missing="drop")
    complete = X.drop(["s3", "s7"])
    assert built.rows.index.equals(complete.index)
    assert built.rows.dropped == 2
    np.testing.assert_allclose(built.matrix[:], standardised(complete))


def test_a_copy_of_the_response_gets_a_warning():
    with pytest.warns(DataWarning, match="copy or rescaling of 'leak'"):
        design(x=X.assign(leak=3 - 2 * Y))


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        (CLASSES, 1),
        (CLASSES == 1, True),
        (np.where(CLASSES, "yes", "no"), "yes"),
        (pd.Categorical(np.where(CLASSES, "yes", "no"), ["no", "unused", "yes"]), "yes"),
        (polars.Series(np.where(CLASSES, "yes", "no")).cast(polars.Categorical), "yes"),
    ],
)
def test_labels_of_any_type_give_the_same_classes(y, positive):
    response = design(y, family="binomial").response
    np.testing.assert_array_equal(response.values, CLASSES)
    assert response.classes[1] == positive


@pytest.mark.parametrize("kind", [object, "str", "category", "polars"])
def test_a_categorical_column_is_one_group_of_indicators(kind):
    x = X.assign(b=SITE)
    built = design(x=polars.from_pandas(x) if kind == "polars" else x.astype({"b": kind}))
    assert built.coding.labels == ("a", "b[T.south]", "b[T.west]", "c", "d")
    assert built.starts.tolist() == [0, 1, 3, 4, 5]
    np.testing.assert_allclose(
        built.matrix[:][1:3], standardised(pd.get_dummies(SITE, drop_first=True))
    )


@pytest.mark.parametrize(
    "groups",
    [
        ["g", "h", "g", "h"],
        {"g": ["a", "c"], "h": ["b", "d"]},
        {"d": "h", "c": "g", "b": "h", "a": "g"},
        pd.Series({"d": "h", "c": "g", "b": "h", "a": "g"}),
        [[0, 2], [1, 3]],
    ],
)
def test_every_way_to_give_groups(groups):
    built = design(groups=groups)
    assert built.starts.tolist() == [0, 2, 4]
    np.testing.assert_allclose(built.matrix[:], standardised(X[list("acbd")]))


def test_columns_with_a_role_are_not_features():
    x = X.assign(site=SITE, w=1.0, subject=np.arange(N) // 2)
    built = design(x=x, unpenalized="a", strata="site", weights="w", clusters="subject")
    assert [built.coding.names[j] for j in built.features] == ["b", "c", "d"]
    np.testing.assert_allclose(
        built.nuisance @ built.nuisance.T / (N - 1), np.eye(len(built.nuisance)), atol=1e-9
    )
    spanned = standardised(np.column_stack([X["a"], X["a"] ** 2, SITE == "west"]))
    np.testing.assert_allclose(
        spanned @ built.nuisance.T @ built.nuisance / (N - 1), spanned, atol=1e-9
    )


def test_a_subset_of_rows_is_scaled_afresh():
    rows = np.arange(0, N, 3)
    part = design().take(rows)
    np.testing.assert_allclose(part.matrix[:], standardised(X.iloc[rows]))
    np.testing.assert_allclose(part.center, X.iloc[rows].mean())
    np.testing.assert_allclose(part.scale, X.iloc[rows].std())


def test_new_rows_are_matched_by_name():
    x = X.assign(b=SITE)
    built, used = design(x=x), np.array([1, 2, 4])
    read = built.inputs(used).read
    for new in (x[["d", "b"]].assign(other="text"), polars.from_pandas(x), x.to_numpy()):
        np.testing.assert_allclose(read(new)[0], built.matrix[:][used])
    np.testing.assert_allclose(read(x.iloc[4])[0], built.matrix[:][used][:, [4]])
    np.testing.assert_allclose(read(built.held_out([4, 9]))[0], built.matrix[:][used][:, [4, 9]])
    for new, message in (
        (x[["a"]], "lack the columns 'b', 'd'"),
        (x.assign(b="east"), "'east', which the fit never saw"),
        (x.assign(d=np.nan), "'d' has a missing value"),
        (np.zeros((2, 3)), "3 columns and the fit had 4"),
    ):
        with pytest.raises(InputError, match=message):
            read(new)
