"""The HTML report."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.results.report import write_report

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
MARKUP, CHINESE = "<b>a & b</b>", "基因"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 4)), columns=[MARKUP, CHINESE, "c", "age"])
    return (2 * X[MARKUP] - X[CHINESE] + 0.3 * rng.normal(size=60)).rename("<i>y</i>"), X


def test_the_report_is_self_contained_and_names_stay_text(data, tmp_path):
    res = qs.SparseLinear(*data, unpenalized=["age"]).fit(alpha=0.1, seed=7)
    extras = {"comparison": res.compare(["lasso_qut"]), "stability": res.stability(subsamples=4)}
    write_report(res, tmp_path / "r.html", command=["qutsparse", "fit", "<u>my file"], **extras)
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"b", "i", "u", "script", "link"}
    assert f"{MARKUP} (finding 1), {CHINESE} (finding 2)." in page.text
    for fact in ("qutsparse fit '<u>my file'", "alpha=0.1, seed=7", "unpenalized=['age']"):
        assert fact in page.text
    assert f"qutsparse {qs.__version__}" in page.text
    assert len(page.sources) == 7
    assert all(source.startswith("data:image/svg+xml;base64,") for source in page.sources)
    first = ElementTree.fromstring(base64.b64decode(page.sources[0].partition(",")[2]))
    assert {MARKUP, CHINESE} <= set(first.itertext())


def test_an_empty_fit_saved_without_its_data_has_a_report(data, tmp_path):
    qs.SparseNetwork(*data).fit(lam=1e6).save(tmp_path / "fit", remove_data=True)
    write_report(qs.load(tmp_path / "fit"), tmp_path / "r.html")
    assert "Nothing was selected, though" in Page(tmp_path / "r.html").text


def test_a_machines_report_says_how_to_repeat_it(data, tmp_path):
    y, X = data
    res = qs.SupportVectorMachine(y > 0, X, loss="double_hinge").fit(folds=3, seed=5)
    write_report(res, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "C='cv', tol=1e-06, folds=3, seed=5" in page.text
    assert "interval=(0.25, 0.75), kernel={'kernel': 'gaussian', 'gamma': 0.25}" in page.text
    assert len(page.sources) == 3


def test_an_interrupted_report_leaves_the_earlier_one(data, tmp_path, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("qutsparse.results.report.figures_of", interrupt)
    (tmp_path / "r.html").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_report(qs.SparseLinear(*data).fit(), tmp_path / "r.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
