"""Files written by every released format open whole."""

import dataclasses
import io
import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.storage.migrations import FORMAT_VERSION, MIGRATIONS
from qutsparse.storage.schema import RECORDS

HERE = Path(__file__).parents[1] / "saved_models"
FILES = sorted(HERE.glob("v*/*.qutsparse"))
REGIONS = sorted(HERE.glob("v*/summary_statistics/region.qutsparse"))


def test_every_format_version_has_examples():
    versions = {json.loads(ZipFile(file).read("model.json"))["version"] for file in FILES}
    assert versions == set(range(1, FORMAT_VERSION + 1))


def test_the_examples_hold_every_kind_of_record():
    text = "".join(ZipFile(file).read("model.json").decode() for file in FILES + REGIONS)
    in_models = set(RECORDS) - {"comparison", "stability", "validation"}
    assert [tag for tag in in_models if f'"record": "{tag}"' not in text] == []


def new_rows(file):
    new = pd.read_csv(file.parent / "new_rows.csv")
    return (50 * np.exp(new[list("abcd")] / 2)).round() if "normalised" in file.stem else new


def assert_gives(res, expected, new):
    assert res.objective == expected["objective"]
    assert getattr(res, "needles", None) == expected["needles"]
    np.testing.assert_allclose(res.predict(new, which="linear"), expected["scores"], atol=1e-8)
    predictions = np.ravel(res.predict(new)).tolist()
    assert predictions == pytest.approx(np.ravel(expected["predictions"]).tolist())
    assert str(res.response.name) in res.summary().as_text()
    if "findings" not in expected:
        return
    findings = dict(
        zip(map(tuple, res.findings["members"]), res.findings["probability"], strict=True)
    )
    members, probabilities = expected["findings"].values()
    assert findings == dict(zip(map(tuple, members), probabilities, strict=True))
    assert res.features["probability"].dropna().to_dict() == expected["probabilities"]
    effects = res.effects()[["estimate", "low", "high"]].fillna(0)
    assert effects.to_numpy().tolist() == expected["effects"]
    assert res.background_share == expected["background_share"]
    np.testing.assert_allclose(res.predict(new, average=True), expected["averaged"], atol=1e-8)


@pytest.mark.filterwarnings("ignore::qutsparse.DataWarning")
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_saved_model_gives_what_it_gave_and_can_be_saved_again(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    res = qs.load(file)
    assert_gives(res, expected, new_rows(file))
    if not file.stem.endswith("without_data"):
        assert res.model.nobs == res.nobs
    if not file.stem.endswith("without_data") or file.parent.name.startswith("v2"):
        assert len(res.fittedvalues) == len(res.resid) == res.nobs
    res.save(whole := io.BytesIO(), remove_data=False)
    assert str(qs.load(whole.getvalue()).summary()) == str(res.summary())
    res.save(bare := io.BytesIO())
    assert_gives(qs.load(bare.getvalue()), expected, new_rows(file))


@pytest.mark.parametrize("file", REGIONS, ids=lambda file: file.parts[-3])
def test_a_saved_region_gives_what_it_gave(file):
    res = qs.load(file)
    expected = pd.read_csv(file.with_name("features.csv"), index_col=0)
    np.testing.assert_allclose(res.features["probability"], expected["probability"])
    assert res.findings["members"].tolist() == [["x4"]]


def test_the_notes_of_an_older_file_no_longer_name_rows():
    note = "The value -9 in 'a' (rows 'P (1)', \"O'Neil\", 7 and 1,200 more), 'b' (rows 3) is odd."
    content = {"record": "selection", "fields": {"notes": {"tuple": [note]}}}
    [migrated] = MIGRATIONS[2](content)["fields"]["notes"]["tuple"]
    assert migrated == "The value -9 in 'a', 'b' is odd."


@pytest.mark.parametrize("name", ["linear_cox", "linear_multinomial", "network_study", "additive"])
def test_a_model_of_the_first_version_can_be_fitted_again(name):
    res = qs.load(HERE / "v1" / f"{name}.qutsparse")
    again = res.fit_rows(np.arange(res.nobs)).needles
    assert set(res.needles) <= set(again) <= {*res.needles, "kind"}  # which truly matters


@pytest.mark.parametrize("tag", RECORDS)
def test_the_schema_leaves_out_no_field(tag):
    cls, names = RECORDS[tag]
    own = [field.name for field in dataclasses.fields(cls)] if tag != "dense" else ["values"]
    during_a_fit = {"design": {"hidden", "foreground"}, "answers": {"pending"}}.get(tag, set())
    assert set(names.values()) == set(own) - during_a_fit
