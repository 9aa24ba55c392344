import io

import formulaic
import numpy as np
import pandas as pd
import polars
import pytest

from qutsparse import InputError, SparseNetwork
from qutsparse.storage import archive

pytestmark = pytest.mark.filterwarnings("error")

N = 30
NAMES = ["y", "a", "b", "HLA-A", "gene.1", "dose (mg)"]
DATA = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (N, len(NAMES))), columns=NAMES)
DATA = DATA.assign(site=np.resize(["n", "s", "w"], N), stage=np.resize([1, 2], N))


def model(formula, data=DATA, **options):
    return SparseNetwork.from_formula(formula, data, **options)


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("y ~ .", [*NAMES[1:], "site", "stage"]),
        ("y ~ . - site - `HLA-A` - stage", ["a", "b", "gene.1", "dose (mg)"]),
        ("log(y) ~ 1 + gene.1 + `dose (mg)`", ["gene.1", "dose (mg)"]),
        ("y ~ a * b", ["a", "b", "a:b"]),
        ("y ~ a * b - a:b + a", ["a", "b"]),
        ("y ~ a * b - b:a", ["a", "b"]),
        ("y ~ a:b + b:a", ["a:b"]),
    ],
)
@pytest.mark.parametrize("data", [DATA, polars.from_pandas(DATA)], ids=["pandas", "polars"])
def test_the_features_of_a_formula(formula, names, data):
    assert list(model(formula, data).design.coding.names) == names


@pytest.mark.parametrize(
    "terms",
    [
        *("np.log(a) + I(b**2)", "bs(a, df=4)", "poly(a, 2)", "cr(a, df=3)", "scale(a)"),
        *(
            "center(`dose (mg)`)",
            "site",
            "C(stage)",
            "a * b",
            "a * site",
            "a:site",
            "site * C(stage)",
        ),
    ],
)
def test_terms_span_what_formulaic_spans_and_keep_their_state_when_saved(terms):
    built = model(f"y ~ {terms}")
    ours = np.column_stack([np.ones(N), built.exog])
    theirs = formulaic.model_matrix(terms, DATA).to_numpy(dtype=float)
    ranks = map(np.linalg.matrix_rank, (ours, theirs, np.hstack([ours, theirs])))
    assert len(set(ranks)) == 1
    saved = io.BytesIO()
    archive.write(built.design.inputs(np.arange(len(built.design.matrix))), saved)
    for rows in ([3], [5, 8, 1]):
        read = archive.read(saved.getvalue()).read(DATA.iloc[rows])[0]
        np.testing.assert_allclose(read, built.design.matrix[:][:, rows], atol=1e-9)


def test_a_dot_at_fifty_thousand_columns():
    values = np.random.default_rng(0).normal(size=(6, 50_001))
    data = pd.DataFrame(values, columns=["y", *(f"g{j}" for j in range(50_000))])
    np.testing.assert_allclose(model("y ~ . - g0", data).exog, values[:, 2:], atol=1e-12)


def test_columns_with_a_role_stay_out_of_the_dot():
    design = model("y ~ .", strata="site", weights="b", unpenalized=["a"]).design
    assert [design.coding.names[j] for j in design.features] == [*NAMES[3:], "stage"]
    assert model("y ~ a", unpenalized="dose (mg)").exog_names == ["a", "dose (mg)"]


def test_a_gap_in_a_computed_term_drops_its_row():
    data = DATA.assign(a=DATA["a"].where(DATA.index != 4))
    built = model("y ~ scale(a) + b", data, missing="drop")
    assert built.design.rows.index.tolist() == [i for i in range(N) if i != 4]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y", "response ~ features"),
        ("~ a", "response ~ features"),
        (None, "response ~ features"),
        ("y ~ 1", "no features"),
        ("y ~ a - 1", "intercept"),
        ("y ~ a +", "ends in"),
        ("y ~ sight", "names 'sight'"),
        ("y ~ . - Site", "Did you mean 'site'"),
        ("yy ~ a", "names 'yy'"),
        ("y + a ~ b", "single column"),
        ("y ~ HLA-A", "`HLA-A`"),
        ("y ~ a:.", "stand alone"),
        ("y ~ log(a", "Cannot read"),
        ("y ~ log(site)", "Cannot evaluate"),
        ("y ~ log(a - 1.5)", r"'log\(a - 1.5\)' has a missing value"),
        ("y ~ print(a)", "cannot use 'print"),
        ("y ~ I(a.values)", "cannot use 'a.values'"),
    ],
)
def test_a_faulty_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        model(formula)
