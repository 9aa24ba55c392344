"""Ways in which the design, and no feature, makes the response. None may give a finding."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import qutsparse as qs
from qutsparse.files import Measurements

RUNS = 400


def noise(rng, n, p=30):
    return pd.DataFrame(rng.standard_normal((n, p))).add_prefix("g")


def covariate_with_gaps(rng):
    X = noise(rng, 300)
    sex = rng.integers(0, 2, 300)
    X["XIST"] = 3 * sex + 0.5 * rng.standard_normal(300)
    X["sex"] = pd.Series(np.where(sex, "F", "M")).mask(rng.random(300) < 0.1)
    return 2 * sex + rng.standard_normal(300), X, {"unpenalized": "sex", "missing": "impute"}


def gaps_where_the_response_is_high(rng):
    X = noise(rng, 200)
    y = rng.standard_normal(200)
    X.loc[(y > 0.5) & (rng.random(200) < 0.9), ["g0", "g1", "g2"]] = np.nan
    return y, X, {"missing": "impute"}


def gaps_in_one_class_of_sparse_counts(rng):
    y = np.arange(200) % 2
    counts = rng.poisson(1.5, (200, 30)).astype(float)
    counts[(y == 1) & (rng.random(200) < 0.6), :3] = np.nan
    return y, sparse.csc_array(counts), {"missing": "impute", "family": "binomial"}


def cells_of_eight_donors(rng):
    donor = np.repeat(np.arange(8), 20)
    counts = rng.poisson(np.exp(rng.normal(0.5, 0.4, (8, 30))[donor]))
    cells = pd.DataFrame({"treated": donor % 2, "donor": [f"D{k}" for k in donor]})
    X = Measurements(sparse.csr_array(counts), cells, pd.Index(range(30)).astype(str))
    return "treated", X, {"family": "binomial"}


def visits_under_one_record(rng):
    record = np.repeat(np.arange(30), 4)
    X = noise(rng, 30).iloc[record] + 0.2 * rng.standard_normal((120, 30))
    y = rng.standard_normal(30)[record] + 0.2 * rng.standard_normal(120)
    return y, X.rename_axis("record_id"), {}


def sex_times_age(rng):
    X = noise(rng, 200).assign(sex=rng.integers(0, 2, 200), age=rng.standard_normal(200))
    product = 2 * X.age * (X.sex - 0.5)
    X["g0"] += product
    return product + rng.standard_normal(200), X, {"unpenalized": ["sex", "age"]}


def batch_times_age_beside_a_strong_needle(rng):
    X = noise(rng, 200).assign(site=np.arange(200) % 3, age=rng.standard_normal(200))
    product = X.age * (X.site - 1)
    X["g0"] += product
    X["needle"] = rng.standard_normal(200)
    y = 20 * X.needle + product + rng.standard_normal(200)
    return y, X, {"unpenalized": "age", "strata": "site"}


def one_dominant_taxon(rng):
    amounts = np.exp(rng.normal(0, 0.3, (150, 60)) + rng.normal(0, 1, 60))
    bloom = rng.standard_normal(150)
    amounts[:, 0] = amounts.sum(axis=1) * np.exp(bloom)
    counts = rng.multinomial(100_000, amounts / amounts.sum(axis=1, keepdims=True))
    X = pd.DataFrame(counts).add_prefix("g").rename(columns={"g0": "needle"})
    return bloom + 0.5 * rng.standard_normal(150), X, {"normalize": "log_cpm"}


@pytest.mark.filterwarnings("ignore::qutsparse.DataWarning", "ignore::qutsparse.ConvergenceWarning")
@pytest.mark.parametrize(
    "scenario",
    [
        covariate_with_gaps,
        gaps_where_the_response_is_high,
        gaps_in_one_class_of_sparse_counts,
        cells_of_eight_donors,
        visits_under_one_record,
        sex_times_age,
        batch_times_age_beside_a_strong_needle,
        one_dominant_taxon,
    ],
)
def test_false_findings_are_rare(scenario, check_rate):
    def is_false(run):
        y, X, arguments = scenario(np.random.default_rng(run))
        findings = qs.SparseNetwork(y, X, **arguments).fit(seed=run, effort=0.3, n_jobs=1).findings
        return any("needle" not in members for members in findings["members"])

    check_rate(map(is_false, range(RUNS)), 0.07)


def summary_of(scenario):
    y, X, arguments = scenario(np.random.default_rng(0))
    with warnings.catch_warnings(action="ignore"):
        res = qs.SparseNetwork(y, X, **arguments).fit()
    return " ".join(str(res.summary()).split())


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (covariate_with_gaps, "rows lack a covariate ('sex') and are left out"),
        (gaps_where_the_response_is_high, "gaps in 3 features"),
        (gaps_where_the_response_is_high, "The gaps in 'g0', 'g1', 'g2' follow the response"),
        (cells_of_eight_donors, "come from 8 subjects, by 'donor'"),
        (visits_under_one_record, "come from 30 subjects, by 'record_id'"),
        (sex_times_age, "Adjusted for 'sex x age' too"),
        (batch_times_age_beside_a_strong_needle, "Adjusted for 'age x batch' too"),
    ],
)
def test_the_summary_says_what_was_done(scenario, words):
    assert words in summary_of(scenario)


def test_a_needle_whose_low_values_are_missing_is_still_found():
    rng = np.random.default_rng(0)
    X = noise(rng, 300)
    y = X.g4 + 0.7 * rng.standard_normal(300)
    with pytest.warns(qs.DataWarning, match="gaps in 'g4' follow"):
        model = qs.SparseNetwork(y, X.mask(X < -1), missing="impute")
    assert model.fit().findings.index.tolist() == ["g4"]


def test_subjects_in_a_frame_or_in_a_formulas_data_are_clusters():
    y, X, _ = visits_under_one_record(np.random.default_rng(0))
    table = X.reset_index()
    for build in (
        lambda: qs.SparseLinear(y, table),
        lambda: qs.SparseLinear.from_formula("y ~ . - record_id", table.assign(y=y)),
        lambda: qs.SparseLinear(y, X.set_axis(pd.MultiIndex.from_arrays([X.index, range(120)]))),
    ):
        with pytest.warns(qs.DataWarning) as caught:
            model = build()
        assert any("30 subjects" in str(own.message) for own in caught)
        assert model.exog_names == list(X)
        np.testing.assert_array_equal(model.design.rows.clusters, X.index)


@pytest.mark.usefixtures("quiet")
def test_rows_can_be_declared_independent_and_stacked_frames_are_so_already():
    rng = np.random.default_rng(0)
    y, X, _ = visits_under_one_record(rng)
    assert qs.SparseLinear(y, X, clusters=False).design.rows.clusters is None
    stacked = pd.concat([noise(rng, 60), noise(rng, 60)])
    assert qs.SparseLinear(rng.standard_normal(120), stacked).design.rows.clusters is None


def test_a_column_that_may_hold_subjects_is_asked_about():
    y, X, arguments = cells_of_eight_donors(np.random.default_rng(0))
    other = replace(X, samples=X.samples.rename(columns={"donor": "library"}))
    with pytest.raises(qs.InputError, match=r"clusters='library'.*clusters=False"):
        qs.SparseLinear(y, other, **arguments)
    with pytest.raises(qs.InputError, match=r"only 4 subjects, by 'donor'.*clusters=False"):
        qs.SparseLinear(y, X[:80], **arguments)
    assert qs.SparseLinear(y, other, clusters="library", **arguments).fit().counts.clusters == 8


@pytest.mark.usefixtures("quiet")
def test_other_columns_of_the_samples_are_left_alone():
    rng = np.random.default_rng(0)
    y, X, arguments = cells_of_eight_donors(rng)
    cells = pd.DataFrame({"treated": X.samples.treated, "n_genes": rng.integers(500, 5000, 160)})
    cells["condition"] = cells.treated.map({0: "saline", 1: "drug"})
    cells["donor"] = np.arange(160) % 5  # each has cells of both kinds
    model = qs.SparseLinear(y, replace(X, samples=cells), **arguments)
    assert model.design.rows.clusters is None


def ninety_lots():
    rng = np.random.default_rng(13)
    lot = np.append(np.arange(90), rng.integers(0, 90, 30))
    y = 3 * rng.standard_normal(90)[lot] + rng.standard_normal(120)
    return y, noise(rng, 120).assign(lot=[f"L{k}" for k in lot])


def test_a_factor_with_nearly_a_label_for_each_row_names_subjects():
    with pytest.warns(qs.DataWarning, match="'lot'"):
        res = qs.SparseNetwork(*ninety_lots()).fit()
    assert np.isfinite(res.objective)
    assert res.counts.clusters == 90


def test_as_a_feature_such_a_factor_is_refused_only_if_the_response_follows_it():
    y, X = ninety_lots()
    with pytest.raises(qs.InputError, match=r"follows 'lot'.* 89 parameters.*clusters="):
        qs.SparseNetwork(y, X, clusters=False).fit()
    assert qs.SparseNetwork(y / 10 + 3 * X.g1, X, clusters=False).fit().needles == ["g1"]


def test_a_group_with_too_many_columns_to_fit_is_named():
    rng = np.random.default_rng(0)
    X = noise(rng, 60, 45)
    groups = ["pathway"] * 40 + list("abcde")
    with pytest.raises(qs.InputError, match=r"follows 'pathway'.* 40 parameters.*smaller groups"):
        qs.SparseNetwork(X.iloc[:, :40].sum(axis=1), X, groups=groups).fit()


@pytest.mark.parametrize("wrong", [np.exp, lambda logs: logs / np.log(10)])
def test_an_offset_that_the_counts_contradict_is_named(wrong, quiet):
    rng = np.random.default_rng(0)
    X = noise(rng, 200)
    logs = np.log(rng.uniform(1, 10, 200))
    y = rng.poisson(np.exp(logs + 0.5 * X.g0))
    qs.SparseNetwork(y, X, family="poisson", offset=logs)
    with pytest.warns(qs.DataWarning, match="contradict the offset.*natural log"):
        qs.SparseNetwork(y, X, family="poisson", offset=wrong(logs))
