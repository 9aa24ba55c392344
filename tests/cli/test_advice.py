"""An error's advice is in the caller's words, and following it gives the clean file's result."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import qutsparse as qs
from qutsparse.cli import main

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.standard_normal((40, 4)).round(3), columns=["y", "a", "b", "c"])
TABLE["y"] = (TABLE["y"] + 4 * TABLE["b"]).round(3)
TABLE.index = pd.Index([f"s{k}" for k in range(40)], name="sample")
FIT = "--model linear --draws 200 --json"
OPTION = re.compile(r"--[a-z-]+(?: '[^']*'| [\w,]*\w(?=[.,]| for| if))?")
KEYWORD = re.compile(r"(\w+)=(\[.*?\]|'.*?'|True|False)")


def with_units(table):
    header, body = table.to_csv().split("\n", 1)
    return f"{header}\n{',mg' * table.shape[1]}\n{body}".encode()


def with_totals(table):
    return f"{table.to_csv()}Total{',9' * table.shape[1]}\n".encode()


def with_units_and_totals(table):
    return with_units(table) + f"Total{',9' * table.shape[1]}\n".encode()


def with_a_word(table):
    return f"{table.to_csv()}s99{',not done' * table.shape[1]}\n".encode()


def with_a_long_row(table):
    return f"{table.to_csv()}s99{',9' * 9}\n".encode()


def in_cyrillic(table):
    return table.rename_axis("образец").to_csv().encode("cp1251")


def with_two_sheets(table):
    with pd.ExcelWriter("book.xlsx") as book:
        table.to_excel(book, sheet_name="first try")
        table[:5].to_excel(book, sheet_name="notes")
    return Path("book.xlsx").read_bytes()


FAULTS = [
    *(with_units, with_totals, with_units_and_totals, with_a_word, with_a_long_row),
    *(in_cyrillic, with_two_sheets),
]


@pytest.fixture
def follow(run):
    """Run a fit, adding the first option that each error advises, until it has the needle."""

    def run_following(line, rows=40):
        line = f"fit {line} --missing drop {FIT}"
        for _ in range(3):
            if not (result := CliRunner().invoke(main, line)).exit_code:
                break
            assert "=" not in result.stderr
            line += " " + OPTION.search(result.stderr)[0]
        facts = json.loads(run(line).stdout)
        assert (facts["needles"], facts["nobs"]) == (["b"], rows)

    return run_following


@pytest.mark.parametrize("fault", FAULTS)
def test_advice_about_the_features(fault, follow):
    Path("table").write_bytes(fault(TABLE))
    follow("table --target y")


@pytest.mark.parametrize("fault", FAULTS)
def test_advice_in_python(fault, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table").write_bytes(fault(TABLE))
    options = {}
    for _ in range(2):
        try:
            qs.files.read("table", "y", **options)
        except qs.InputError as error:
            name, value = KEYWORD.search(str(error)).groups()
            options[name] = ast.literal_eval(value)
    assert options
    assert qs.files.read("table", "y", **options)[0].dropna().to_dict() == TABLE["y"].to_dict()


@pytest.mark.parametrize("fault", [with_a_word, in_cyrillic, with_two_sheets])
def test_advice_about_the_response_names_an_option_that_reaches_it(fault, follow):
    Path("traits").write_bytes(fault(TABLE[["y", "c"]]))
    extra = pd.DataFrame({"a": 0, "b": 0}, ["s99"] * (fault is with_a_word))
    pd.concat([TABLE[["a", "b"]], extra]).to_csv("features")
    follow("features --response traits --target y")


@pytest.mark.parametrize("fault", [with_units, with_totals, with_a_long_row])
@pytest.mark.parametrize("option", ["--response", "--kinship"])
def test_where_no_option_reaches_a_file_the_row_to_delete_is_named(option, fault, run, follow):
    TABLE.to_csv("features")
    kinship = pd.DataFrame(np.eye(40) + 0.1, TABLE.index, TABLE.index)
    content = fault(kinship if option == "--kinship" else TABLE[["y", "c"]])
    Path("second").write_bytes(content)
    line = f"features {option} second --target y"
    error = run(f"fit {line}", 2).stderr
    assert error.startswith("Error: second: ")
    assert "--" not in error
    assert re.search("[Dd]elete", error)
    rows = content.splitlines(keepends=True)
    del rows[int(re.findall(r"[Rr]ow (\d+)", error)[-1]) - 1]
    Path("second").write_bytes(b"".join(rows))
    follow(line)


def test_beside_a_bed_the_options_reach_the_response(follow):
    bed_reader = pytest.importorskip("bed_reader")
    calls = np.digitize(TABLE[["a", "b", "c"]], [-0.5, 0.5]).astype(float)
    bed_reader.to_bed("x.bed", calls, {"iid": TABLE.index, "sid": ["a", "b", "c"]})
    Path("traits").write_bytes(with_units(TABLE[["y"]].assign(age=1.5)))
    follow("x.bed --response traits --target y")

    np.savetxt("x.cXX.txt", np.eye(40) + 0.1, delimiter="\t")
    TABLE[["y"]][3:].to_csv("traits")
    follow("x.bed --response traits --target y --kinship x.cXX.txt", rows=37)


def test_advice_about_the_covariates_of_new_rows(run):
    TABLE.to_csv("table")
    run(f"fit table --target y --unpenalized c {FIT} --out results")
    TABLE[["a", "b"]].to_csv("features")
    Path("traits").write_bytes(with_two_sheets(TABLE[["c"]]))
    line = "predict results features --response traits"
    advised = OPTION.search(run(line, 2).stderr)[0]
    assert run(f"{line} {advised}").stdout == run("predict results table").stdout


def test_subjects_are_clusters_unless_that_is_overruled(run):
    TABLE.assign(record_id=np.arange(40) // 2).to_csv("visits", index=False)
    line = "fit visits --target y --model linear --draws 200"
    noticed = run(line)
    assert "20 subjects, by 'record_id'" in noticed.stderr
    assert "give --no-clusters." in noticed.stderr
    assert "20 subjects" not in run(f"{line} --no-clusters").output
    declared = run(f"{line} --clusters record_id --json").stdout
    assert json.loads(declared)["lam"] == json.loads(run(f"{line} --json").stdout)["lam"]
    assert "not both" in run(f"{line} --clusters record_id --no-clusters", 2).stderr
