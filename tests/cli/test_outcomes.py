import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

REFERENCES = Path(__file__).parents[1] / "families" / "references"
STUDY, EFFECTS, PREDICTIONS = (
    pd.read_csv(REFERENCES / f"{name}.csv") for name in ("study", "effects", "predictions")
)
FIT = "fit study.csv --unpenalized age --unpenalized arm --adjust linear --lam 1e4 --model linear"


def write(columns):
    STUDY[["age", "arm", "noise", *columns.split()]].to_csv("study.csv", index=False)


@pytest.mark.parametrize(
    ("model", "columns", "options"),
    [
        ("trials", "successes trials", "--family binomial --trials trials"),
        ("many_cases", "case set", "--family binomial --matched set"),
        ("entry", "stop start event", "--family cox --status event --entry start"),
        ("ordinal", "grade", "--family ordinal --order 0,1,2,3"),
    ],
)
def test_the_effects_are_rs(run, model, columns, options):
    write(columns)
    answer = json.loads(run(f"{FIT} --target {columns.split()[0]} {options} --json").stdout)
    found = pd.DataFrame(answer["effects"])["high"]
    np.testing.assert_allclose(found, EFFECTS["high"][EFFECTS["model"] == model], atol=1e-5)


@pytest.mark.parametrize(
    ("model", "columns", "options", "asked"),
    [
        ("negative_binomial", "count exposure", "--offset exposure", ""),
        ("strata", "stop site event", "--status event --strata site", "--which survival"),
    ],
)
def test_predict_finds_the_columns_that_the_fit_named(run, model, columns, options, asked):
    write(columns)
    family, times = ("cox", "--times 2,4.5,9") if asked else (model, "")
    shown = run(f"{FIT} --target {columns.split()[0]} --family {family} {options} --out out").stdout
    assert ("hazard ratio" if asked else "rate ratio") in shown
    assert pd.read_csv("out/effects.csv")["term"].tolist() == ["age", "arm[T.b]", "arm[T.c]"]
    page = Path("out/report.html").read_text()
    assert "<h2>Effects</h2>" in page
    assert ("The survival plot" in page) == bool(asked)
    found = pd.read_csv(io.StringIO(run(f"predict out study.csv {asked} {times}").stdout))
    expected = PREDICTIONS["value"][PREDICTIONS["model"] == model]
    np.testing.assert_allclose(np.ravel(found.iloc[:3, 1:]), expected, rtol=1e-5)


def test_grades_in_words_need_their_order(run):
    words = np.array(["none", "mild", "fair", "bad"])[STUDY["grade"]]
    STUDY[["age", "arm", "noise"]].assign(grade=words).to_csv("study.csv", index=False)
    line = f"{FIT} --target grade --family ordinal"
    assert "--order" in run(line, 2).stderr
    assert "each grade once" in run(f"{line} --order none,mild", 2).stderr
    assert "4, none to bad" in run(f"{line} --order none,mild,fair,bad").stdout
