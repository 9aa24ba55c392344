import csv
import io
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from statsmodels.iolib.summary import Summary

from qutsparse.results.summary import FitSummary


def summary_naming(name):
    """The name as a fact, a needle, a stand-in and part of a note."""
    table = pd.DataFrame({"slope": [-1.5], "stand_ins": [[name]]}, pd.Index([name], name="needle"))
    return FitSummary("Title", [("Dep. Variable", name)], [table], [f"Adjusted for {name}."])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.parametrize("name", ["<b>CD4</b>", "a<b & c>d", "&amp;", "100%s", "007", "1e5"])
def test_names_stay_text_in_html(name):
    summary = summary_naming(name)
    for page in map(Page, (summary.as_html(), summary._repr_html_())):
        assert page.tags <= {"table", "caption", "tr", "th", "td", "ol", "li"}
        assert page.texts.count(name) == 3
        assert f"Adjusted for {name}." in page.texts


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("YOAB_at", r"YOAB\_at"),
        ("5% & $x^2$ #1", r"5\% \& \$x\textasciicircum{}2\$ \#1"),
        (r"\input{a}", r"\textbackslash{}input\{a\}"),
    ],
)
def test_names_stay_text_in_latex(name, written):
    summary = summary_naming(name)
    for text in (summary.as_latex(), summary._repr_latex_()):
        assert text.count(written) == 4
        assert name not in text


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("=1+1", "'=1+1"),
        ("@a", "'@a"),
        ("-log p", "'-log p"),
        ('a,"b"\nc', 'a,"b"\nc'),
        ("a\rb",) * 2,
    ],
)
def test_names_stay_text_in_csv_and_numbers_stay_numbers(name, written):
    rows = list(csv.reader(io.StringIO(summary_naming(name).as_csv(), newline="")))
    assert [written, "-1.5", written] in rows
    assert rows[1][1] == written


def test_text_keeps_long_names_whole_and_drops_control_characters():
    long = "x" * 150
    assert summary_naming(long).as_text().count(long) == 4
    text = str(summary_naming("a\x1b[31m\nb"))
    assert "\x1b" not in text
    assert text.count("a [31m b") == 4


def test_values_are_shown_plainly():
    facts = [("Converged", np.True_), ("Error", np.nan), ("Penalty", 1.23456), ("Rows", 123456)]
    summary = FitSummary("Title", facts, [pd.DataFrame()])
    assert isinstance(summary, Summary)
    assert summary.as_csv() == "Title\nConverged:,yes,Penalty:,1.235\nError:,,Rows:,123456\n"
