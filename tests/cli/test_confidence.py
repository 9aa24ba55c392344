import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

GROWTH = "fit growth.csv --target growth"


@pytest.fixture
def data(run):
    return qs.files.read("growth.csv", "growth")


def test_findings_are_those_of_python_in_json_and_in_the_folder(run, data):
    res = qs.SparseNetwork(*data).fit(effort=2)
    facts = json.loads(run(f"{GROWTH} --effort 2 --fdr 0.3 --json --out out").stdout)
    assert facts["findings"] == res.findings.reset_index().to_dict("records") != []
    assert facts["discoveries"] == res.discoveries(0.3).reset_index().to_dict("records")
    assert facts["background_share"] == res.background_share
    assert pd.read_csv("out/findings.csv")["feature"].tolist() == res.findings.index.tolist()
    written = pd.read_csv("out/features.csv")["probability"]
    np.testing.assert_allclose(written, res.features["probability"])
    assert "The findings plot" in Path("out/report.html").read_text()


def test_a_bad_rate_is_refused_before_the_fit(run):
    result = run(f"{GROWTH} --fdr 5", 2)
    assert "between 0 and 1" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("labels", ["names", "numbers"])
def test_a_kinship_file_is_lined_up_by_sample(labels, run, data):
    y, X = data
    X = X.select_dtypes("number")
    if labels == "numbers":
        y, X = (own.set_axis(pd.RangeIndex(101, 101 + len(y), name="id")) for own in (y, X))
    X.assign(growth=y).rename_axis("sample").to_csv("own.csv")
    kinship = X @ X.T
    kinship.iloc[::-1, ::-1].rename_axis("sample").to_csv("kinship.csv")
    facts = json.loads(run("fit own.csv --target growth --kinship kinship.csv --json").stdout)
    assert facts["background"]
    assert facts["lam"] == pytest.approx(qs.SparseNetwork(y, X, background=kinship).fit().lam)


def test_predict_can_average(run, data):
    run(f"{GROWTH} --background --out out")
    printed = pd.read_csv(io.StringIO(run("predict out growth.csv --average").stdout))
    res = qs.SparseNetwork(*data, background=True).fit()
    np.testing.assert_allclose(printed.iloc[:, 1], res.predict(data[1], average=True))


def test_folds_give_held_out_figures_unless_the_fit_takes_them(run, data):
    table = json.loads(run(f"{GROWTH} --folds 3 --json").stdout)["comparison"]["table"]
    expected = qs.SparseNetwork(*data).fit().compare([], folds=3).table["error"]
    assert {row["method"]: row["error"] for row in table} == pytest.approx(expected.to_dict())
    for own in ("--lam cv", "--penalty ridge"):
        assert "comparison" not in run(f"{GROWTH} --model linear {own} --folds 3 --json").stdout
