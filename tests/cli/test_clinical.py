"""Treatments, competing risks, blocks, power and many responses, from the shell."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from qutsparse.cli import main


def run(*words):
    done = CliRunner().invoke(main, list(map(str, words)))
    assert done.exit_code == 0, done.output
    return done.stdout


def features(n=200, p=12, prefix="g", seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.Index([f"s{k}" for k in range(n)], name="sample")
    return pd.DataFrame(rng.standard_normal((n, p)), rows).add_prefix(prefix), rng


def test_a_trial_goes_from_file_to_report_benefit_and_validation(tmp_path):
    X, rng = features()
    X["arm"] = rng.integers(2, size=200)
    y = X.g0 + (2 * X.arm - 1) * X.g1 + 0.5 * rng.standard_normal(200)
    X.assign(y=y).to_csv(file := tmp_path / "trial.csv")
    out = tmp_path / "out"
    assert "Modifier 1: g1" in run("fit", file, "--target", "y", "--treatment", "arm", "--out", out)
    assert pd.read_csv(out / "modifiers.csv")["feature"].tolist() == ["g1"]
    assert "The benefit plot" in (out / "report.html").read_text()
    X[["g1"]].to_csv(new := tmp_path / "new.csv")
    rows = json.loads(run("predict", out, new, "--which", "benefit", "--json"))["predictions"]
    assert [row["benefit"] for row in rows] == pytest.approx(2 * X.g1, abs=0.5)
    assert len(run("predict", out, file).splitlines()) == 201
    assert "Predicted benefit (arm) replicates" in run("validate", out, file)


def test_competing_risks_go_from_file_to_incidence(tmp_path):
    X, rng = features()
    ends = rng.exponential(np.exp([0 * X.g0, -1.5 * X.g0, -X.g1]))
    X.assign(time=ends.min(axis=0), status=ends.argmin(axis=0)).to_csv(file := tmp_path / "c.csv")
    out = tmp_path / "out"
    survival = "--target", "time", "--family", "cox", "--status", "status"
    assert "Finding 1: g0" in run("fit", file, *survival, "--cause", 1, "--out", out)
    table = run("predict", out, file, "--which", "incidence", "--times", "0.5,1")
    assert table.startswith("sample,incidence_0.5,incidence_1\n")
    assert "Finding 1 (g0) replicates" in run("validate", out, file)


def test_blocks_and_prior_odds_come_from_files(tmp_path):
    rna, rng = features()
    protein, _ = features(p=4, prefix="p", seed=1)
    rna.assign(y=protein.p2 + rng.standard_normal(200)).to_csv(first := tmp_path / "rna.csv")
    protein[::-1].to_csv(second := tmp_path / "protein.csv")
    odds = pd.Series(1.0, pd.Index([*rna, *protein], name="feature"), name="prior")
    odds.to_csv(prior := tmp_path / "prior.csv")
    out = tmp_path / "out"
    run("fit", first, "--block", second, "--target", "y", "--prior", prior, "--out", out)
    table = pd.read_csv(out / "features.csv").query("role == 'needle'")
    assert table[["feature", "block"]].to_numpy().tolist() == [["p2", "protein"]]
    assert len(run("predict", out, first, "--block", second).splitlines()) == 201
    assert "Finding 1 (p2) replicates" in run("validate", out, first, "--block", second)


def test_power_rises_with_the_rows(tmp_path):
    features(n=40, p=30)[0].to_csv(file := tmp_path / "pilot.csv")
    settings = "--n", "20,200", "--r-squared", 0.5, "--repetitions", 6, "--n-jobs", 1
    run("power", file, *settings, "--out", tmp_path)
    few, many = pd.read_csv(tmp_path / "power.csv")["power"]
    assert few < 0.4 < 0.8 < many
    assert (tmp_path / "power.png").exists()


def test_many_responses_are_mapped_with_a_figure_of_their_places(tmp_path):
    X, rng = features(p=6)
    X.columns = [f"chr{1 + k // 3}_{1000 * (1 + k)}" for k in range(6)]
    Y = pd.DataFrame(rng.standard_normal((200, 4)), X.index, list("abcd"))
    Y[["a", "b"]] += X.iloc[:, [0, 4]].to_numpy()
    X.to_csv(markers := tmp_path / "markers.csv")
    Y[::-1].to_csv(genes := tmp_path / "genes.csv")
    (places := tmp_path / "places.csv").write_text("gene,chr,start\na,1,1000\nb,1,3000\n")
    out = tmp_path / "out"
    assert run("many", markers, genes, "--places", places, "--out", out).startswith("2 of 4")
    assert pd.read_csv(out / "findings.csv")["feature"].tolist() == ["chr1_1000", "chr2_5000"]
    assert (out / "places.png").exists()
    (out / "places.png").write_text("mine")
    for table in out.glob("*.csv"):
        table.unlink()
    again = ["many", markers, genes, "--places", places, "--out", out]
    assert "places.png exists" in CliRunner().invoke(main, list(map(str, again))).output
    assert (out / "places.png").read_text() == "mine"
