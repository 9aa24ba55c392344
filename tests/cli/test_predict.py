import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)


@pytest.fixture
def new(run):
    return pd.read_csv("new_samples.csv", index_col=0)


@pytest.fixture
def fit(run):
    results = qs.SparseLinear(*qs.files.read("growth.csv", "growth")).fit()
    Path("results").mkdir()
    results.save("results/model.qutsparse")
    return results


def test_columns_are_matched_by_name_however_the_file_lies(run, fit, new):
    new.T.to_csv("turned.csv", sep=";", decimal=",")
    new[fit.needles[::-1]].assign(gene_01="broken").rename(columns=str.upper).to_csv("few.csv")
    for file in ("new_samples.csv", "turned.csv", "few.csv"):
        predicted = table(run(f"predict results {file}"))["prediction"]
        pd.testing.assert_series_equal(predicted, fit.predict(new), check_names=False)


def test_json_and_a_file(run, fit, new):
    line = "predict results/model.qutsparse new_samples.csv --out p.csv"
    rows = json.loads(run(f"{line} --json").stdout)["predictions"]
    assert {row["sample"]: row["prediction"] for row in rows} == fit.predict(new).to_dict()
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], fit.predict(new))
    assert "--overwrite" in run(line, 2).stderr


def test_one_row_without_a_name(run, fit, new):
    new[:1].to_csv("one.csv", index=False)
    predicted = table(run("predict results one.csv"))["prediction"]
    assert predicted.to_dict() == {1: pytest.approx(fit.predict(new).iloc[0])}


def test_a_fit_without_needles_predicts_its_mean_for_each_sample(run, fit, new):
    fit.model.fit(lam=1000).save("empty")
    new.T.to_csv("turned.csv")
    new[["gene_09"]].to_csv("other.csv")
    for file in ("turned.csv", "other.csv"):
        predicted = table(run(f"predict empty {file}"))["prediction"]
        assert predicted.to_dict() == pytest.approx(
            dict.fromkeys(new.index, fit.model.endog.mean())
        )


def test_classes_are_named(run, new):
    y, X = qs.files.read("expression.tsv", "responded", response="samples.csv")
    fit = qs.SparseLinear(y, X, family="binomial").fit()
    fit.save("m")
    line = "predict m new_samples.csv"
    np.testing.assert_allclose(table(run(line))["probability_yes"], fit.predict(new))
    assert list(table(run(f"{line} --which probabilities"))) == [
        "probability_no",
        "probability_yes",
    ]
    classes = table(run(f"{line} --which class"))["prediction"]
    assert classes.tolist() == fit.predict(new, which="class").tolist()
    qs.SupportVectorMachine(y, X).fit(C=1).save("m")
    assert table(run(line))["prediction"].tolist() == qs.load("m").predict(new).tolist()


def test_labels_that_look_like_numbers_are_read_as_at_the_fit(run, new):
    y, X = qs.files.read("growth.csv", "growth")
    X["plate"] = pd.Categorical(np.resize(["01", "02"], len(X)))
    fit = qs.SparseLinear(y + 5 * (X["plate"] == "02"), X, unpenalized="plate").fit()
    fit.save("m")
    new.assign(plate="02").to_csv("plates.csv")
    predicted = table(run("predict m plates.csv"))["prediction"]
    np.testing.assert_allclose(predicted, fit.predict(new.assign(plate="02")))


@pytest.mark.usefixtures("fit")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("results samples.csv", "lacks the columns 'gene_03', 'gene_11'"),
        ("growth.csv new_samples.csv", "growth.csv is not a qutsparse model"),
        ("absent new_samples.csv", "absent: No such file"),
        ("results new_samples.csv --which class", "--which class needs classes"),
        ("results new_samples.csv --out results --overwrite", "other than a file"),
    ],
)
def test_bad_input_exits_2_with_its_cause(line, message, run):
    assert message in run(f"predict {line}", 2).stderr
