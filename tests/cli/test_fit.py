import json
import os
import re
import signal
from pathlib import Path

import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.results import report as page

GROWTH = "fit growth.csv --target growth"
LINEAR = f"{GROWTH} --model linear"
JOINED = "fit expression.tsv --response samples.csv"


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def short_report(monkeypatch):
    """Drawing takes most of the time of --out, and has tests of its own."""
    monkeypatch.setattr(page, "write_report", lambda _, path, **more: path.write_text("report"))


@pytest.mark.parametrize(
    ("options", "model", "own", "of_fit"),
    [
        ("", "SparseNetwork", {}, {}),
        (
            "--method paper --hidden 3,2 --starts 2 --refit --seed 4",
            "SparseNetwork",
            {"method": "paper", "hidden": (3, 2)},
            {"starts": 2, "refit": True, "seed": 4},
        ),
        (
            "--model linear --alpha 0.2 --draws 500",
            "SparseLinear",
            {},
            {"alpha": 0.2, "draws": 500},
        ),
        (
            "--model linear --loss squared --lam cv --folds 3",
            "SparseLinear",
            {"loss": "squared"},
            {"lam": "cv", "folds": 3},
        ),
        (
            "--model linear --penalty subset --size 2",
            "SparseLinear",
            {"penalty": "subset"},
            {"size": 2},
        ),
        ("--model additive --df 4", "SparseAdditive", {"df": 4}, {}),
    ],
)
def test_the_command_gives_what_python_gives(options, model, own, of_fit, run):
    answer = strict(run(f"{GROWTH} {options} --json").stdout)
    data = pd.read_csv("growth.csv", index_col=0)
    expected = getattr(qs, model)(data.pop("growth"), data, **own).fit(**of_fit)
    assert answer["needles"] == expected.needles == [row["needle"] for row in answer["table"]]
    assert answer["needles"][:2] == ["gene_03", "gene_11"]
    assert answer["lam"] == pytest.approx(expected.lam)


def test_gasoline_needs_few_wavelengths(run, public_data):
    text = run(f"fit {public_data('gasoline.csv.gz')} --target octane").stdout
    assert 1 <= int(re.search(r"No. Needles: +(\d+)", text)[1]) <= 8
    assert float(re.search(r"R-squared: +(\S+)", text)[1]) > 0.95


@pytest.mark.parametrize("model", ["network", "linear", "additive"])
@pytest.mark.parametrize(
    "outcome",
    [
        "responded --family binomial",
        "responded --family multinomial",
        "months --family cox --status Relapsed",
    ],
)
def test_every_family_with_the_response_in_a_second_file(model, outcome, run):
    answer = strict(run(f"{JOINED} --target {outcome} --model {model} --json").stdout)
    assert answer["needles"][0] == "gene_03"


def test_the_options_of_a_study_reach_the_model(run):
    samples = pd.read_csv("samples.csv").assign(subject=[i // 2 for i in range(80)], w=[1, 2] * 40)
    samples["batch"] = samples["subject"] % 2
    samples.loc[3, "age"] = None
    samples.to_csv("samples.csv", index=False)
    groups = "".join(f"gene_{j + 1:02},set {j // 2}\n" for j in range(30))
    Path("groups.csv").write_text(f"Feature,Group\n{groups}")
    text = run(
        f"{JOINED} --target growth --model linear --penalty group --groups groups.csv --weights w "
        "--unpenalized AGE --strata batch --clusters subject --missing drop"
    ).stdout
    for words in ("gene_04", "set 1", "for age", "2 batches", "40 independent", "weight: 1."):
        assert words in text


@pytest.mark.usefixtures("short_report")
def test_a_support_vector_machine(run):
    machine = "--loss double_hinge --interval 0.3 0.7 --kernel linear --kernel gaussian --C 2"
    run(f"{LINEAR} --out results")
    line = f"{JOINED} --target responded --model svm {machine} --json --out results --overwrite"
    answer = strict(run(line).stdout)
    assert (answer["needles"], answer["C"]) == (None, 2)
    assert len(pd.read_csv("results/support_vectors.csv")) == answer["n_support"]
    assert "needles.csv" not in contents("results")


def test_comparison_and_stability_are_printed_and_reported(run, monkeypatch, fresh_probe):
    monkeypatch.setenv("R_HOME", "absent")
    answer = strict(run(f"{LINEAR} --compare --stability --json --out results").stdout)
    assert "gene_03" in answer["comparison"]["needles"]["lasso_cv"]
    assert set(answer["stability"]["stable"]) == {"gene_03", "gene_11"}
    assert qs.load("results/model.qutsparse").needles == answer["needles"]
    assert pd.read_csv("results/needles.csv")["needle"].tolist() == answer["needles"]
    page = Path("results/report.html").read_text(encoding="utf-8")
    assert "lasso_cv" in page
    assert f"qutsparse {LINEAR}" in page


def test_warnings_and_progress_stay_out_of_standard_output(run):
    pd.read_csv("samples.csv")[:-1].to_csv("samples.csv", index=False)
    result = run(f"{JOINED} --target growth --model linear --json --progress")
    assert strict(result.stdout)["nobs"] == 79
    assert "Warning: 1 of 80 samples are not in the file of the response" in result.stderr
    assert "%|" in result.stderr


@pytest.mark.usefixtures("short_report")
def test_names_stay_text_in_the_needles_file(run):
    Path("t.csv").write_text(Path("growth.csv").read_text().replace("gene_03", "=é+1"), "utf-8")
    run("fit t.csv --target growth --model linear --out results")
    assert Path("results/needles.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=é+1,")


@pytest.mark.usefixtures("short_report")
def test_nothing_is_overwritten_unasked(run):
    run(f"{LINEAR} --out deep/results")
    Path("deep/results/notes.txt").write_text("mine")
    before = contents("deep/results")
    refusal = run(f"{LINEAR} --lam 1000 --out deep/results", 2)
    assert ("--overwrite" in refusal.stderr, refusal.stdout) == (True, "")
    assert contents("deep/results") == before
    run(f"{LINEAR} --lam 1000 --out deep/results --overwrite")
    assert pd.read_csv("deep/results/needles.csv").empty
    assert contents("deep/results")["notes.txt"] == b"mine"


@pytest.mark.usefixtures("short_report")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_the_earlier_files_whole(stop, status, run, monkeypatch):
    def interrupted(results, path, **more):
        path.write_text("half")
        signal.raise_signal(stop)

    run(f"{LINEAR} --out results")
    before = contents("results")
    monkeypatch.setattr(page, "write_report", interrupted)
    # A shell makes its background jobs ignore Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    run(f"{LINEAR} --lam 1 --out results --overwrite", status)
    signal.signal(signal.SIGINT, handler)
    assert contents("results") == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit growth.csv", "--target"),
        ("fit absent.csv --target y", "absent.csv: There is no such file"),
        ("fit growth.csv --target grwoth", "Did you mean 'growth'"),
        ("fit samples.csv --target responded", "use --family binomial"),
        ("fit samples.csv --target months --family cox", "--family cox needs --status:"),
        ("fit gap.csv --target y", "'a' has a missing value (NaN) in row 2."),
        ("fit gap.csv --target y", "--missing drop"),
        (f"{GROWTH} --alpha 5", "between 0 and 1"),
        (f"{GROWTH} --lam much", "neither a number nor 'cv'"),
        (f"{GROWTH} --lam nan", "lam must be"),
        (f"{GROWTH} --hidden 8,x", "as in 8,4"),
        (f"{GROWTH} --hidden 0", "hidden"),
        (f"{GROWTH} --seed -1", "seed"),
        (f"{GROWTH} --penalty lasso", "--penalty does not apply to --model network"),
        (f"{LINEAR} --penalty lass", "'lasso'"),
        (f"{GROWTH} --model svm --compare", "selects none"),
        (f"{GROWTH} --strata growth", "no other role"),
        (f"{GROWTH} --unpenalized agee", "no column 'agee'"),
        (f"{GROWTH} --groups samples.csv", "lacks the columns 'feature', 'group'"),
        (f"{GROWTH} --out growth.csv", "not a folder"),
        (f"{GROWTH} --alpha 5 --out results", "between 0 and 1"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(line, message, run):
    Path("gap.csv").write_text("y,a\n1,2\n2,\n3,1\n4,5\n5,3\n6,1\n")
    before = os.listdir()
    result = run(line, 2)
    assert message in result.stderr
    assert (result.stdout, os.listdir()) == ("", before)
