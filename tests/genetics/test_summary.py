"""Fine-mapping from z-scores and LD."""

import io

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

from_summary = qs.SparseLinear.from_summary


@pytest.fixture(scope="module")
def study(haplotypes, z_scores):
    X = haplotypes(800, 60)
    y = 0.5 * X.rs14 - 0.4 * X.rs45 + np.random.default_rng(1).standard_normal(800)
    return y, X, z_scores(X, y)


@pytest.mark.parametrize("rows", [800, 50])
@pytest.mark.parametrize("background", ["auto", False])
def test_a_samples_own_ld_gives_the_probabilities_of_its_rows(
    haplotypes, z_scores, rows, background, quiet
):
    X = haplotypes(rows, 60)
    y = 12 / rows**0.5 * (X.rs14 - X.rs45) + np.random.default_rng(1).uniform(-1.7, 1.7, rows)
    theirs = qs.SparseLinear(y, X, background=background).fit(effort=5)
    ours = from_summary(z_scores(X, y), X.corr(), rows, background=background).fit(effort=5)
    gaps = ours.features["probability"] - theirs.features["probability"]
    assert gaps.abs().max() < 0.05
    assert ours.features["consistent"].all()
    assert len(ours.findings) == 2


def test_labels_genotypes_and_bare_arrays_give_one_answer(study):
    _, X, z = study
    expected = from_summary(z, X.corr(), nobs=800).fit().features["probability"].to_numpy()
    larger = X.assign(other=np.arange(800) % 3).iloc[:, ::-1]
    for own, ld in ((z, larger.corr()), (z, larger), (z.to_numpy(), X.corr().to_numpy())):
        found = from_summary(own, ld, nobs=800).fit().features["probability"]
        assert found.to_numpy() == pytest.approx(expected, abs=0.06)


def test_the_threshold_holds_false_alarms_at_alpha(study, z_scores):
    _, X, z = study
    lam = from_summary(z, X.corr(), nobs=800).fit().threshold.lam
    noise = np.random.default_rng(2).standard_normal((800, 4000))
    largest = np.abs(((X - X.mean()) / X.std()).T @ noise / 799**0.5).max()
    assert np.mean(largest > lam) == pytest.approx(0.05, abs=0.012)
    weak = from_summary(z_scores(X, pd.Series(noise[:, largest.argmin()])), X.corr(), 800).fit()
    assert weak.needles == []
    assert weak.summary().lead[0].startswith("No signal")


def test_the_ld_of_few_other_people_makes_no_false_finding(haplotypes, z_scores):
    true = []
    for seed in range(25):
        X = haplotypes(5000, 60, seed)
        y = 0.5 * X.rs14 + np.random.default_rng([seed, 1]).standard_normal(5000)
        res = from_summary(z_scores(X, y), haplotypes(150, 60, 100 + seed), 5000).fit(n_jobs=1)
        true += ["rs14" in members for members in res.findings["members"]]
    assert sum(true) >= 23
    assert len(true) - sum(true) <= 2


def test_z_scores_that_do_not_fit_the_ld_give_no_set(study, haplotypes):
    _, _, z = study
    with pytest.warns(qs.DataWarning, match="do not fit the LD.*reference="):
        res = from_summary(z, haplotypes(25, 60, 5).corr(), nobs=800).fit()
    assert res.findings.empty
    assert res.discoveries(0.2).empty


def test_a_flipped_allele_is_named_and_left_out(public_data):
    table = pd.read_csv(public_data("flipped_allele.csv.gz"), index_col=0)
    with pytest.warns(qs.DataWarning) as caught:
        res = from_summary(table.pop("z"), table, nobs=10_000).fit()
    assert "'rs7257375_A' disagrees" in str(caught[0].message)
    assert res.features.query("not consistent").index.tolist() == ["rs7257375_A"]
    [members] = res.findings["members"]
    assert "rs62111707_T" in members


def test_a_saved_region_gives_what_it_gave(study):
    _, X, z = study
    with pytest.warns(qs.DataWarning, match="'rs16' disagrees"):
        res = from_summary(z.mask(z.index == "rs16", -z), X.corr(), 800, prior=np.ones(60)).fit()
    res.save(file := io.BytesIO())
    loaded = qs.load(file.getvalue())
    pd.testing.assert_frame_equal(loaded.features, res.features)
    assert str(loaded.summary()) == str(res.summary())
    assert loaded.plot().legends[0].get_texts()[-1].get_text() == "Left out"


def changed(ld, row, column, value):
    ld = ld.copy()
    ld.iloc[row, column] = value
    return ld


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda z, ld: (z, ld, None), "sample size is missing"),
        (lambda z, ld: (z, ld[:-1], 800), "must be square"),
        (lambda z, ld: (z, changed(ld, 1, 2, -0.5), 800), "symmetric.*'rs2'"),
        (lambda z, ld: (z, 2 * ld, 800), "must hold correlations.*'rs0'"),
        (lambda z, ld: (z, changed(ld, 1, 2, np.nan), 800), "no gap.*'rs1'"),
        (lambda z, ld: (z, np.sign(ld - 0.4) * 0.9 + 0.1 * np.eye(60), 800), "no matrix of corr"),
        (lambda z, ld: (z.to_numpy()[1:], ld, 800), "z has 59 variants"),
        (lambda z, ld: (z.rename({"rs3": "new"}), ld, 800), "ld lacks 'new'"),
        (lambda z, ld: (z.mask(z.index == "rs3", np.inf), ld, 800), "infinite for 'rs3'"),
        (lambda z, ld: (np.zeros(50_000), ld, 800), "50,000 variants"),
    ],
)
def test_bad_input_names_its_cause(study, arguments, cause):
    _, X, z = study
    with pytest.raises(qs.InputError, match=cause):
        from_summary(*arguments(z, X.corr())).fit()
