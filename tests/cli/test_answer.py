"""Modules, curves and the background, as the command line gives them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.cli import main
from qutsparse.cli.rewording import reworded

FIT = "fit study.csv --target y --draws 300"


@pytest.fixture
def data(run):
    """g0 matters, and so does a factor that the last thirty genes share."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((120, 60))).add_prefix("g")
    shared = rng.standard_normal(120)
    X.iloc[:, 30:] += shared[:, None]
    y = X["g0"] + shared + rng.standard_normal(120)
    X.assign(y=y, g0=10 * X["g0"]).to_csv("study.csv", index=False)
    return qs.files.read("study.csv", "y")


def test_the_folder_and_the_json_have_the_whole_answer(run, data):
    res = qs.SparseNetwork(*data).fit(draws=300)
    facts = json.loads(run(f"{FIT} --per sd --json --out out").stdout)
    assert facts["answer"] == res.summary().lead
    assert facts["modules"] == res.modules.reset_index().to_dict("records") != []
    assert [row["stands_for"] for row in facts["table"]] == res.table["stands_for"].tolist()
    assert (
        pd.read_csv("out/modules.csv")["members"][0].split("; ") == res.modules["members"].iloc[0]
    )
    for name, expected in (("effects", res.effects("sd")), ("features", res.features)):
        np.testing.assert_allclose(pd.read_csv(f"out/{name}.csv")["estimate"], expected["estimate"])
    for curves in (pd.read_csv("out/curves.csv"), pd.DataFrame(facts["curves"])):
        assert curves["needle"].unique().tolist() == res.needles
        np.testing.assert_allclose(curves.query("needle == 'g0'").iloc[:, 1:], res.curve("g0"))


def test_the_report_speaks_of_files_and_flags(run):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((400, 30))).add_prefix("g")
    frame["y"] = frame.iloc[:, :22].sum(axis=1) + rng.standard_normal(400)
    frame.to_csv("many.csv", index=False)
    run("fit many.csv --target y --model linear --out results")
    assert "See findings.csv of --out for all 22." in Path("results/report.html").read_text("utf-8")


def test_the_background_can_be_left_out(run, data):
    res = qs.SparseNetwork(*data, background=False).fit(draws=300)
    facts = json.loads(run(f"{FIT} --no-background --json").stdout)
    assert facts["background_share"] == 0
    assert facts["findings"] == res.findings.reset_index().to_dict("records")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--no-background --kinship study.csv", "either --kinship or --no-background"),
        ("--per sd", "--out and --json"),
        ("--per sd --json --model svm", "an svm selects none"),
    ],
)
def test_options_that_cannot_take_effect_are_refused(options, cause, run, data):
    assert cause in run(f"{FIT} {options}", 2).stderr


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Fit again with effort=10, and", "Fit again with --effort 10, and"),
        ("give strata= or background=False.", "give --strata or --no-background."),
        ("See\n    modules for all 7.", "See\n    modules.csv of --out for all 7."),
        ("shown; see effects() for all.", "shown; see effects.csv of --out for all."),
    ],
)
def test_advice_names_what_the_command_has(message, expected):
    assert reworded(message, main.commands["fit"]) == expected
