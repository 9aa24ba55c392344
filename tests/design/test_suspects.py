"""Valid data that are probably not what was meant get a warning, and clean data get none."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from benchmarks import matrices

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.mark.parametrize("code", [-999, 9999, -9, 999, -99.9])
@pytest.mark.parametrize("where", ["y", "g2", "age", "dose", "covariate"])
def test_a_code_for_missing_is_named_with_its_rows(code, where, genes):
    y, X = genes
    rows = np.arange(80.0)
    table = X.assign(y=y, age=20 + rows // 2, dose=rows % 3, covariate=np.sin(rows))
    table.loc[["s3", "s7"], where] = code
    with pytest.warns(qs.DataWarning, match=rf"{code} in '{where}' \(rows 's3', 's7'\).*NaN"):
        model = qs.SparseLinear.from_formula("y ~ .", table, unpenalized="covariate")
    held = pd.DataFrame(model.exog, columns=model.exog_names).assign(y=model.endog)
    assert held[where][3] == pytest.approx(code)


def test_a_count_that_happens_to_be_99_is_no_code():
    rng = np.random.default_rng(0)
    X = rng.negative_binomial(0.3, 0.03, (40, 3000))
    assert (X.max(axis=0) == 99).sum() > 5
    assert qs.SparseLinear(rng.standard_normal(40), X).design.notes == ()


@pytest.mark.parametrize("name", [name for name in matrices.NAMES if name != "mice"])
def test_public_data_stay_quiet(name, public_data):
    public_data("riboflavin.RData")
    X = matrices.features(name)
    assert qs.SparseLinear(np.sin(np.arange(len(X)) ** 2), X).design.notes == ()


@pytest.mark.parametrize("first", [1, 2001])
def test_batches_coded_as_numbers_get_a_hint(first, genes):
    y, X = genes
    batch = np.arange(80) % 12
    y = y + 6 * np.random.default_rng(1).standard_normal(12)[batch]
    with pytest.warns(qs.DataWarning, match="12 whole values.*strata='batch'.*categorical"):
        qs.SparseLinear(y, X.assign(batch=first + batch), unpenalized="batch")
    for fine in (pd.Categorical(batch), 40 + np.arange(80) // 4):
        qs.SparseLinear(genes[0], X.assign(own=fine), unpenalized="own")


def test_dropping_most_rows_is_said(genes):
    y, X = genes
    X.iloc[16:, 5] = np.nan
    with pytest.warns(qs.DataWarning, match="Only 16 of 80.*missing='impute'"):
        res = qs.SparseLinear(y, X, missing="drop").fit()
    assert "Only 16 of 80" in " ".join(res.summary().as_text().split())


def test_a_column_of_subjects_is_not_coded_at_the_square_of_the_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.standard_normal(20_000), "id": np.arange(20_000) // 2})
    X["id"] = "p" + X["id"].astype(str)
    with pytest.warns(qs.DataWarning, match="name subjects.*'id'|10,000 subjects, by 'id'"):
        model = qs.SparseLinear(X.a + rng.standard_normal(20_000), X)
    assert model.design.matrix.shape == (1, 20_000)


def test_a_batch_that_equals_the_class_is_said_to(genes):
    y, X = genes
    with pytest.warns(qs.DataWarning, match="cannot be told apart"):
        model = qs.SparseNetwork(y > 0, X.assign(b=y > 0), family="binomial", unpenalized="b")
    text = " ".join(model.fit().summary().as_text().split())
    assert "cannot be told apart" in text
    assert "too weak" not in text


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear])
def test_four_pairs_say_the_least_alpha_that_they_can_reach(model, genes):
    y, X = genes
    text = model(y[:8], X[:8], strata=np.arange(8) // 2).fit().summary().as_text()
    # Of the 16 ways to swap within pairs, each has the statistic of its mirror image.
    assert "least alpha this design can reach is about 0.125" in " ".join(text.split())


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_an_extreme_scale_gives_the_ordinary_fit_or_is_named(model, genes):
    y, X = genes
    usual = model(y, X).fit()
    for factor in (1e-130, 1e130):
        res = model(y * factor, X / factor**0.5).fit()
        assert res.needles == usual.needles
        assert res.rsquared == pytest.approx(usual.rsquared, abs=1e-4)
        assert "g1" in res.summary().as_text()
    for factor in (1e-200, 1e200):
        with pytest.raises(qs.InputError, match=r"on the scale of .e.(199|20\d)"):
            model(y * factor, X)
    with pytest.raises(qs.InputError, match=r"weight of row 's0' is 1e.07 times"):
        model(y, X, weights=[1e9, *[1] * 79])
    assert 0 <= model(y, X, weights=[5e6, *[1] * 79]).fit().rsquared <= 1


def test_a_warning_points_to_the_callers_line(genes):
    y, X = genes
    with pytest.warns(qs.DataWarning, match="exact copy") as caught:
        qs.SparseLinear(y, X.assign(copy=y))
    assert [warning.filename for warning in caught] == [__file__]


def test_two_values_fitted_as_a_measurement_get_a_note(genes, quiet):
    y, X = genes
    assert any("family='binomial'" in note for note in qs.SparseLinear(1 * (y > 0), X).fit().notes)
    assert not any("two values" in note for note in qs.SparseLinear(y, X).fit().notes)
