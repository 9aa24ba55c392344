"""Every example in the manual runs, the main ones find what they say, and the links hold."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from qutsparse.cli import main

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("vignettes/*.md"))]
PUBLIC_DATA = {
    "load_riboflavin": "riboflavin.RData",
    "load_concrete": "concrete.RData",
    "load_hess_pcr": "cancer.rdata",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def examples(page, language):
    return "".join(blocks(page, language))


def commands(page):
    return re.findall(r"^qutsparse (.*)", examples(page, "sh").replace("\\\n", ""), re.M)


def pages_with(found):
    pages = [page for page in MANUAL[1:] if found(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_python_example(capsys):
    scope = {}
    exec(examples("README.md", "python"), scope)
    table = scope["res"].table.sort_index()
    assert table["acts_with"].to_dict() == {"x1": [], "x2": ["x3"], "x3": ["x2"]}
    assert table.loc["x1", "shape"] == "linear"
    assert "lasso_cv" in capsys.readouterr().out


def test_the_readmes_command():
    [line] = re.findall(r"^qutsparse .*", examples("README.md", "sh"), re.M)
    assert "Sparse Network Results" in output_of(sys.executable, "-m", *shlex.split(line))


@pytest.mark.usefixtures("in_r")
def test_the_readmes_r_example(r_library):
    environment = os.environ | {"R_LIBS": r_library, "RETICULATE_PYTHON": sys.executable}
    text = output_of("Rscript", "-", input=examples("README.md", "r"), env=environment)
    assert sorted(re.findall(r"^[xV](\d+) ", text, re.M)) == ["1", "2", "3"]


# What a page's comments say that its examples find.
CLAIMS = {
    "choosing-a-model": r"Finding 1: gene7 matters",
    "clinical": r"(?m)^gene2 +\[gene2\]",
    "genetics": r"Finding 1: .*x11",
    "large-data": r"Finding 1: \w+ matters",
    "outcomes": r"(?m)^gene7 .*\nage ",
}


@pytest.mark.filterwarnings("ignore::qutsparse.DataWarning", "ignore::qutsparse.ConvergenceWarning")
@pytest.mark.usefixtures("beside_the_data")
@pages_with(lambda page: blocks(page, "python"))
def test_the_python_examples(page, public_data, capsys):
    code = "".join(block for block in blocks(page, "python") if "SLURM" not in block)
    for loader in PUBLIC_DATA.keys() & set(re.findall(r"\w+", code)):
        public_data(PUBLIC_DATA[loader])
    if "import anndata" in code:
        pytest.importorskip("anndata")
    exec(code, {"__name__": "__main__"})
    assert re.search(CLAIMS.get(page.stem, ""), capsys.readouterr().out)


@pytest.mark.usefixtures("beside_the_data")
@pages_with(commands)
def test_the_commands(page):
    for command in commands(page):
        done = CliRunner().invoke(main, shlex.split(command, comments=True))
        assert done.exit_code == 0, (command, done.output)


@pytest.mark.usefixtures("in_r")
def test_the_r_examples(r_library, tmp_path):
    environment = os.environ | {"R_LIBS": r_library, "RETICULATE_PYTHON": sys.executable}
    code = f"setwd({str(tmp_path)!r})\n" + examples("docs/r.md", "r")
    assert "There is signal" in output_of("Rscript", "-", input=code, env=environment)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
