import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.cli import main


def python(*arguments, **environment):
    command, environment = [sys.executable, *arguments], os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=True)


@pytest.mark.usefixtures("run")
@pytest.mark.parametrize("command", [[], *([name] for name in main.commands)])
def test_help_imports_nothing_heavy(command):
    result = python("-X", "importtime", "-m", "qutsparse", *command, "--help")
    assert result.stdout.startswith("Usage: qutsparse")
    assert not re.search(r"\| +(numba|numpy|pandas)$", result.stderr, re.MULTILINE)


@pytest.mark.usefixtures("run")
def test_a_console_that_lacks_a_names_letters():
    Path("t.csv").write_text(
        Path("growth.csv").read_text().replace("gene_03", "TNF\u03b1"), "utf-8"
    )
    line = ["-m", "qutsparse", "fit", "t.csv", "--target", "growth", "--model", "linear"]
    assert "TNF\\u03b1" in python(*line, PYTHONIOENCODING="latin-1").stdout


@pytest.mark.usefixtures("run")
def test_the_files_are_written_though_nobody_reads_the_output():
    reading, writing = os.pipe()
    os.close(reading)  # as `head` does once it has its lines
    line = ["fit", "growth.csv", "--target", "growth", "--model", "linear", "--out", "results"]
    line += ["--stability", "--progress"]
    done = subprocess.run(
        [sys.executable, "-m", "qutsparse", *line], stdout=writing, stderr=writing
    )
    os.close(writing)
    assert done.returncode == 0
    assert "gene_03" in qs.load("results/model.qutsparse").needles


def test_the_demo_finds_real_measurements(run):
    found = re.search("Real measurements found: (.*)", run("demo").stdout)[1].split(", ")
    assert {"bmi", "log_triglycerides"} <= set(found)


def test_simulate_gives_what_python_gives(run):
    line = "simulate L2 --p 20 --method lasso --repetitions 3 --seed 5"
    [row] = json.loads(run(f"{line} --json --out runs.csv --checkpoint saved").stdout)["table"]
    study = qs.studies.run(qs.studies.scenario("L2", p=20), "lasso", repetitions=3, seed=5)
    assert row["prediction_error"] == study.table["prediction_error"].item()
    assert len(pd.read_csv("runs.csv")) == 3
    assert f"{row['seconds']:.3f}" in run(f"{line} --checkpoint saved").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "SCENARIO"),
        ("Q1", "no scenario 'Q1'"),
        ("L2 --method magic", "no method 'magic'"),
        ("L2 --repetitions 0", "repetitions"),
        ("L2 --n-jobs 0", "n_jobs"),
        ("L8 --p 3", "p >= 8"),
        ("L2 --checkpoint growth.csv", "not a study's checkpoint"),
        ("L2 --checkpoint absent/saved", "no folder"),
        ("L2 --out growth.csv", "--overwrite"),
    ],
)
def test_simulate_refuses_bad_input(line, message, run):
    assert message in run(f"simulate {line}", 2).stderr
