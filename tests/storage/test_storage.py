import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.storage import archive


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 4)), [f"s{i}" for i in range(40)], ["é", 7, "c", "age"])
    X["site"] = np.resize(["n", "s"], 40)
    return 3 * X["é"] + 2 * X[7] + 4 * (X["site"] == "s") + rng.normal(size=40), X


@pytest.fixture(scope="module")
def fit(data):
    return qs.SparseNetwork(*data, method="paper", hidden=2, unpenalized="age").fit(starts=2)


def dumped(value):
    file = io.BytesIO()
    archive.write(value, file)
    return file.getvalue()


def rewritten(content, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        document = json.loads(old.read("model.json"))
        change(document)
        new.writestr("model.json", json.dumps(document))
        for name in old.namelist()[1:]:
            new.writestr(name, old.read(name))
    return out.getvalue()


@pytest.mark.parametrize("remove_data", [False, True])
def test_a_loaded_fit_reports_and_predicts_the_same(remove_data, fit, data, tmp_path):
    fit.save(tmp_path / "model", remove_data=remove_data)
    loaded = qs.load(tmp_path / "model")
    assert {"é", 7} <= set(loaded.needles)
    assert loaded.summary().as_text() == fit.summary().as_text()
    pd.testing.assert_frame_equal(loaded.table, fit.table)
    pd.testing.assert_series_equal(loaded.predict(data[1]), fit.predict(data[1]), check_exact=True)
    if remove_data:
        with pytest.raises(qs.InputError, match="saved without"):
            loaded.fit_rows(np.arange(30))
    else:
        assert loaded.fit_rows(np.arange(30)).objective == fit.fit_rows(np.arange(30)).objective


def test_the_same_fit_gives_the_same_bytes(fit):
    again = fit.model.fit(starts=2)
    for res in (fit, again):
        res.answers.complete()
    assert dumped(fit) == dumped(again)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(2, name="row"),
        pd.Index(["a", 1], name="mixed"),
        pd.Index([0.5, np.nan]),
        pd.Index(["a", None]),
        pd.Index([("a", 1), ("b", 2)], tupleize_cols=False),
        pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["subject", "visit"]),
        pd.DatetimeIndex(["2020-01-01", "2020-07-03"], name="day"),
        pd.DatetimeIndex(["2020-01-01", "2020-07-03"], tz="Europe/Zurich"),
        pd.DatetimeIndex(["2020-01-01T00:00+02:00", "2020-07-03T00:00+02:00"]),
        pd.to_timedelta([1, 2], "D"),
    ],
)
def test_row_labels_survive(index):
    pd.testing.assert_index_equal(archive.read(dumped(index)), index, exact="equiv")


def test_plain_values_survive():
    value = {1: (None, True, 2**70), "k": [np.inf, -np.inf, "\ud800", {"record": "design"}]}
    assert archive.read(dumped(value)) == value


def test_a_truncated_file_says_so(fit):
    content = dumped(fit)
    for size in np.linspace(64, len(content) - 1, 20).astype(int):
        with pytest.raises(qs.InputError, match="truncated or damaged"):
            qs.load(content[:size])


def test_a_changed_byte_is_refused_or_harmless(fit):
    content, rng = dumped(fit), np.random.default_rng(0)
    for place in rng.integers(len(content), size=150):
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.integers(8)
        try:
            loaded = qs.load(damaged)
        except qs.InputError:
            continue
        assert dumped(loaded) == dumped(qs.load(content))


def test_foreign_files_are_refused(fit):
    arrays = io.BytesIO()
    np.savez(arrays, np.zeros(3))
    other = rewritten(dumped(fit), lambda document: document.pop("format"))
    for content in (b"", b"a,b\n1,2\n", pickle.dumps({"a": 1}), arrays.getvalue(), other):
        with pytest.raises(qs.InputError, match="not a qutsparse model"):
            qs.load(content)
    with pytest.raises(qs.InputError, match="does not hold a qutsparse fit"):
        qs.load(dumped([1, 2]))


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document.update(version=99),
        lambda document: document["content"].update(record="a_later_model"),
        lambda document: document["content"]["fields"].update(a_later_field=1),
    ],
)
def test_a_file_of_a_later_release_asks_for_an_upgrade(change, fit):
    later = rewritten(dumped(fit), lambda document: document.update(written_by="99.0"))
    with pytest.raises(qs.InputError, match=r"Upgrade qutsparse to 99\.0"):
        qs.load(rewritten(later, change))


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole(failure, fit, tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise failure

    path = tmp_path / "model"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(type(failure)):
        fit.save(path)
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_saving_into_a_missing_folder_names_it(fit, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no folder .*absent"):
        fit.save(tmp_path / "absent" / "model")
