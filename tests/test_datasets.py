import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import platformdirs
import pytest
import rdata

from qutsparse import InputError, datasets


@pytest.mark.parametrize("name", ["riboflavin", "hess_pcr", "concrete"])
def test_each_set_equals_the_csv_that_r_wrote(name, public_data):
    public_data(datasets._catalogue()[name]["file"])
    expected = pd.read_csv(public_data(f"{name}.csv.gz"))
    y, X = getattr(datasets, f"load_{name}")()
    if "sample" in expected:
        assert list(y.index) == list(expected.pop("sample"))
    assert [y.name, *X.columns] == list(expected.columns)
    assert y.index.equals(X.index)
    np.testing.assert_allclose(np.column_stack([y, X]), expected, rtol=1e-12)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A stand-in for the concrete file, served on loopback, with an empty cache."""
    path = tmp_path / "concrete.RData"
    frame = pd.DataFrame({"age": [1.0, 2.0], "compressive_strength": [3.0, 4.0]})
    rdata.write_rda(path, {"concrete": frame})
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    entry = datasets._catalogue()["concrete"] | {
        "address": f"http://127.0.0.1:{server.server_port}/{path.name}",
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    monkeypatch.setattr(datasets, "_catalogue", lambda: {"concrete": entry})
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.delenv("QUTSPARSE_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield path
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_in_the_cache(served):
    assert list(datasets.load_concrete()[0]) == [3, 4]
    served.unlink()
    assert list(datasets.load_concrete()[0]) == [3, 4]


def test_a_damaged_cache_is_downloaded_again(served):
    datasets.load_concrete()
    (served.parent / "cache" / "data" / served.name).write_bytes(b"cut short")
    assert list(datasets.load_concrete()[0]) == [3, 4]


def test_a_wrong_download_is_refused_and_not_kept(served):
    served.write_bytes(b"something else")
    with pytest.raises(InputError, match="SHA-256 is wrong"):
        datasets.load_concrete()
    assert not list((served.parent / "cache" / "data").iterdir())


def test_a_failed_download_says_where_to_put_the_file(served):
    served.unlink()
    with pytest.raises(InputError, match=r"put it in .*cache.*QUTSPARSE_DATA"):
        datasets.load_concrete()


def test_the_named_folder_comes_first_and_is_checked(served, monkeypatch):
    monkeypatch.setenv("QUTSPARSE_DATA", str(served.parent))
    assert list(datasets.load_concrete()[1]["age"]) == [1, 2]
    assert not (served.parent / "cache").exists()
    served.write_bytes(b"something else")
    with pytest.raises(InputError, match="damaged"):
        datasets.load_concrete()
