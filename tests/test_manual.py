"""The README's examples run and find what they say, and the manual's links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("vignettes/*.md"))]


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    return "".join(blocks)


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


def test_the_example_of_a_study_design(capsys):
    exec(examples("docs/choosing-a-model.md", "python"), {})
    assert re.findall(r"^gene\d+", capsys.readouterr().out, re.M) == ["gene7"]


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


def test_the_example_of_an_outcome():
    exec(examples("docs/outcomes.md", "python"), scope := {})
    effects = scope["res"].effects()
    assert effects.index.tolist() == ["gene7", "age"]
    assert ((effects["low"] < [0.7, 0.03]) & (effects["high"] > [0.7, 0.03])).all()
