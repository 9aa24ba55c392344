"""Each Python vignette runs at a small size, and its committed page is whole."""

import re
from pathlib import Path

import pytest

from tools.render_vignette import render

FOLDER = Path(__file__).parents[1] / "vignettes"
SOURCES = sorted(FOLDER.glob("*.py"))
DATA = {
    "colorectal": ["crc_cohorts.csv.gz"],
    "riboflavin": ["riboflavin.RData"],
    "sparsity_tour": ["concrete.RData", "cancer.rdata"],
}
LARGEST_FIGURE = 150_000  # bytes

every_vignette = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def outline(page):
    """The headings and figures of a page, in order."""
    return re.findall(r"^(?:##+ .*|!\[.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)


def links(page):
    return re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))


@every_vignette
def test_a_small_run_gives_the_outline_of_the_committed_page(
    source, tmp_path, monkeypatch, public_data, request
):
    if "rpy2" in source.read_text(encoding="utf-8"):
        request.getfixturevalue("needs_r")
    for name in DATA.get(source.stem, []):
        public_data(name)
    monkeypatch.setenv("QUTSPARSE_QUICK", "1")
    render(source, tmp_path)

    page = tmp_path / f"{source.stem}.md"
    assert outline(page) == outline(source.with_suffix(".md"))
    figures = [link for link in links(page) if link.endswith(".png")]
    assert figures
    assert all((tmp_path / figure).read_bytes().startswith(b"\x89PNG") for figure in figures)
    assert not re.search(r"\bnan\b|<Figure|<matplotlib", page.read_text(encoding="utf-8"))


@every_vignette
def test_the_committed_page_is_listed_and_its_links_work(source):
    page = source.with_suffix(".md")
    assert page.name in links(FOLDER / "README.md")
    targets = [FOLDER / link for link in links(page)]
    assert [target.name for target in targets if not target.is_file()] == []
    assert all(file.stat().st_size < LARGEST_FIGURE for file in targets if file.suffix == ".png")


def test_the_renderer_hides_code_keeps_warnings_out_and_writes_tables(tmp_path, capsys):
    source = tmp_path / "small.py"
    source.write_text(
        '# %% tags=["hide"]\nimport warnings\nwarnings.warn("a local path")\n'
        'print(f"**{6 * 7}** needles")\n'
        '# %%\nimport pandas\npandas.DataFrame({"lam": ["1.50"]})\n'
    )
    render(source, tmp_path)

    page = (tmp_path / "small.md").read_text()
    assert page.startswith("**42** needles\n")
    assert "import pandas" in page
    assert re.search(r"\| 0 +\| 1\.50 +\|", page)
    assert "a local path" not in page
    assert "a local path" in capsys.readouterr().err
