"""Nothing that `--out` writes names a sample or has a value for each row, unless that is asked."""

import base64
import io
import json
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

N = 137  # no other length in a fit
OUTCOMES = {
    "gaussian": "--target level --weights weight --strata site",
    "binomial": "--target ill --family binomial --clusters donor",
    "multinomial": "--target grade --family multinomial",
    "ordinal": "--target grade --family ordinal",
    "poisson": "--target count --family poisson --offset exposure",
    "negative_binomial": "--target count --family negative_binomial",
    "cox": "--target time --family cox --status died --strata site",
    "trials": "--target successes --family binomial --trials trials",
    "matched": "--target case --family binomial --matched set",
}


@pytest.fixture
def fit(run):
    """Fit a study that has a code for missing, so that a warning names a row."""
    rng = np.random.default_rng(0)
    names = pd.Index([f"PATIENT{k:03d}" for k in range(N)], name="sample")
    X = pd.DataFrame(rng.standard_normal((N, 8)), names).add_prefix("g")
    X.iloc[5, 7] = -999
    X.to_csv("features.csv")
    score = 1.5 * X.g1.to_numpy() - X.g2.to_numpy()
    level = score + rng.logistic(size=N)
    sheet = {
        "level": level,
        "ill": level > 0,
        "grade": np.digitize(level, [-1, 1]),
        "count": rng.poisson(np.exp(score / 2 + 1)),
        "time": rng.exponential(np.exp(-score)),
        "died": rng.random(N) < 0.8,
        "successes": rng.binomial(9, 1 / (1 + np.exp(-score))),
        "trials": 9,
        "case": np.arange(N) % 3 == 0,
        "set": names[np.arange(N) // 3],
        "donor": names[np.arange(N) // 2],
        "site": np.resize(["north", "south"], N),
        "weight": rng.uniform(1, 2, N),
        "exposure": rng.normal(0, 0.1, N),
        "age": rng.uniform(20, 80, N),
    }

    def run_fit(options):
        unused = [] if "donor" in options else ["donor"]
        pd.DataFrame(sheet, names).drop(columns=unused).to_csv("sheet.csv")
        result = run(f"fit features.csv --response sheet.csv {options} --out results")
        assert "PATIENT005" in result.stderr

    return run_fit


def lengths_in(node):
    parts = list(node.values()) if isinstance(node, dict) else node
    if isinstance(parts, list):
        yield len(parts)
        for part in parts:
            yield from lengths_in(part)


def contents(path):
    """A file's text, and the lengths of its arrays, its table or its figures' sets of marks."""
    if path.suffix == ".csv":
        return path.read_text("utf-8"), {len(pd.read_csv(path))}
    if path.suffix == ".html":
        page = path.read_text("utf-8")
        found = re.findall(r"svg\+xml;base64,([^\"]+)", page)
        figures = [base64.b64decode(figure).decode() for figure in found]
        return "".join([page, *figures]), {figure.count("<use ") for figure in figures}
    archive = ZipFile(io.BytesIO(path.read_bytes()))
    text = archive.read("model.json").decode()
    arrays = [np.load(archive.open(name)) for name in archive.namelist()[1:]]
    lengths = {*lengths_in(json.loads(text)), *(size for own in arrays for size in own.shape)}
    return text + "".join(str(own.tolist()) for own in arrays if own.dtype.kind in "SU"), lengths


def leaks(rows=N):
    """The files of the folder that name a sample or have a value for each row."""
    leaking = []
    for path in sorted(Path("results").iterdir()):
        text, lengths = contents(path)
        each_row = max(lengths, default=0) >= rows if path.suffix == ".html" else rows in lengths
        if each_row or "PATIENT" in text:
            leaking.append(path.name)
    return leaking


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("model", ["network", "linear", "additive"])
def test_the_folder_holds_no_row(model, outcome, fit):
    fit(f"--model {model} {OUTCOMES[outcome]} --unpenalized age --draws 300")
    assert len(list(Path("results").iterdir())) == 8
    assert leaks() == []


def test_nor_do_the_further_parts_of_the_report(fit):
    fit("--model linear --target level --draws 200 --folds 3 --stability --fdr 0.2")
    assert leaks() == []


def test_a_machines_support_vectors_are_not_named(fit):
    fit("--model svm --target ill --C 1")
    assert leaks() == []


def test_the_rows_can_be_kept(fit, run):
    fit("--model linear --target level --draws 300 --keep-data")
    assert leaks() == ["model.qutsparse", "report.html"]
    assert qs.load("results/model.qutsparse").resid.index[0] == "PATIENT000"
    assert "--out" in run("fit features.csv --target g1 --keep-data", 2).stderr


def test_a_study_with_gaps_says_what_became_of_them(run, public_data):
    path = public_data("crc_cohorts.csv.gz")
    covariates = "--unpenalized age --unpenalized gender --unpenalized BMI"
    line = f"fit {path} --target crc --family binomial --strata study {covariates}"
    summary = " ".join(run(f"{line} --missing impute --out results").stdout.split())
    table = qs.files.read_table(path)
    lacking = table[["age", "gender", "BMI"]].isna().any(axis=1).sum()
    assert f"{lacking} rows lack a covariate" in summary
    for rows in (len(table), len(table) - lacking):
        assert leaks(rows) == []
