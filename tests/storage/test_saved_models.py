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
from qutsparse.storage.migrations import FORMAT_VERSION
from qutsparse.storage.schema import RECORDS

HERE = Path(__file__).parents[1] / "saved_models"
FILES = sorted(HERE.glob("v*/*.qutsparse"))


def test_every_format_version_has_examples():
    assert {file.parent.name for file in FILES} == {f"v{k + 1}" for k in range(FORMAT_VERSION)}


def test_the_examples_hold_every_kind_of_record():
    text = "".join(ZipFile(file).read("model.json").decode() for file in FILES)
    in_models = set(RECORDS) - {"comparison", "stability"}
    assert [tag for tag in in_models if f'"record": "{tag}"' not in text] == []


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_saved_model_loads_and_predicts_the_same(file):
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    res, new = qs.load(file), pd.read_csv(file.parent / "new_rows.csv")
    assert res.objective == expected["objective"]
    assert getattr(res, "needles", None) == expected["needles"]
    np.testing.assert_allclose(res.predict(new, which="linear"), expected["scores"], atol=1e-8)
    predictions = np.ravel(res.predict(new)).tolist()
    assert predictions == pytest.approx(np.ravel(expected["predictions"]).tolist())
    assert str(res.response.name) in res.summary().as_text()
    assert res.model.nobs == res.nobs
    res.save(again := io.BytesIO())
    assert str(qs.load(again.getvalue()).summary()) == str(res.summary())


@pytest.mark.parametrize("name", ["linear_cox", "linear_multinomial", "network_study", "additive"])
def test_a_model_of_the_first_version_can_be_fitted_again(name):
    res = qs.load(HERE / "v1" / f"{name}.qutsparse")
    assert res.fit_rows(np.arange(res.nobs)).needles == res.needles


@pytest.mark.parametrize("tag", RECORDS)
def test_the_schema_leaves_out_no_field(tag):
    cls, names = RECORDS[tag]
    own = [field.name for field in dataclasses.fields(cls)] if tag != "dense" else ["values"]
    during_a_fit = {"design": {"hidden", "foreground"}, "answers": {"pending"}}.get(tag, set())
    assert set(names.values()) == set(own) - during_a_fit
