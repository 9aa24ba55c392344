import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

SAVED = Path(__file__).parents[1] / "saved_models"
TABLES = ("measures", "gains", "replication", "calibration")


def write_cohort(name, seed, n=120):
    """Write a cohort as one file, and as its genes and its sheet. g0 sets each outcome."""
    rng = np.random.default_rng(seed)
    samples = pd.Index([f"PATIENT{seed}-{k}" for k in range(n)], name="sample")
    X = pd.DataFrame(rng.standard_normal((n, 8)), samples).add_prefix("g")
    score = 1.5 * X["g0"]
    level = score + rng.standard_normal(n)
    exposure = rng.normal(0, 0.5, n)
    columns = {
        "level": level,
        "code": np.where(level > 0, "02", "01"),
        "grade": np.array(["low", "mid", "high"])[np.digitize(level, [-1, 1])],
        "time": rng.exponential(np.exp(-score)),
        "died": 1 * (rng.random(n) < 0.8),
        "count": rng.poisson(np.exp(score / 2 + exposure)),
        "exposure": exposure,
        "site": np.resize(["north", "south"], n),
        "pair": np.arange(n) // 2,
        "age": rng.uniform(20, 80, n),
    }
    sheet = pd.DataFrame(columns, samples)
    X.T.to_csv(f"{name}_genes.csv")
    sheet.to_csv(f"{name}_sheet.csv")
    X.join(sheet).to_csv(f"{name}.csv")
    return X.join(sheet)


@pytest.fixture
def second(run):
    return write_cohort("second", 1)


@pytest.fixture
def save(run):
    """Save a fit to the first cohort as `model`, with the columns that its arguments name."""
    first = write_cohort("first", 0)

    def fit(target, remove_data=True, **arguments):
        named = [own for own in arguments.values() if own in first]
        X = first[[*first.columns[:8], *named]]
        res = qs.SparseLinear(first[target], X, **arguments).fit(draws=300)
        res.save("model", remove_data=remove_data)
        return res

    return fit


def assert_same(facts, validation):
    found = pd.DataFrame(facts["measures"]).set_index("rule").astype(float)
    pd.testing.assert_frame_equal(found, validation.measures, check_index_type=False)


@pytest.mark.parametrize("files", ["second.csv", "second_genes.csv --response second_sheet.csv"])
@pytest.mark.parametrize(
    ("target", "arguments"),
    [
        ("level", {"unpenalized": "age"}),
        ("code", {"family": "binomial"}),
        ("grade", {"family": "multinomial"}),
        ("time", {"family": "cox", "status": "died", "strata": "site"}),
        ("count", {"family": "poisson", "offset": "exposure"}),
    ],
)
def test_the_command_finds_the_fits_own_columns(files, target, arguments, run, save, second):
    res = save(target, **arguments)
    facts = json.loads(run(f"validate model {files} --json").stdout)
    assert_same(facts, res.validate(second[target], second))
    assert facts["nobs"] == 120
    assert facts["replication"][0]["feature"] == "g0"
    assert facts["replication"][0]["replicated"] is True


def test_columns_may_have_other_names(run, save, second):
    res = save("time", family="cox", status="died")
    second.rename(columns={"time": "months", "died": "event"}).to_csv("renamed.csv")
    advice = run("validate model renamed.csv", 2).stderr
    assert "'time' has another name here, give it with --target" in advice
    assert "'died' has another name here, give it with --status" in advice
    line = "validate model renamed.csv --target Months --status event --clusters pair --json"
    assert_same(json.loads(run(line).stdout), res.validate("time", second, clusters="pair"))


def test_rows_without_a_response_can_be_dropped(run, save, second):
    save("level")
    second.assign(level=second["level"].mask(second["pair"] == 0)).to_csv("gaps.csv")
    assert "--missing drop" in run("validate model gaps.csv", 2).stderr
    assert "on 118 new rows" in run("validate model gaps.csv --missing drop").stdout


def test_the_folder_has_the_tables_and_a_report_that_name_no_sample(run, save, second):
    res = save("level")
    assert "(g0) replicates" in run("validate model second.csv --out checked").stdout
    written = {path.name: path.read_text("utf-8") for path in Path("checked").iterdir()}
    assert set(written) == {"validation.html", *(f"{name}.csv" for name in TABLES)}
    assert not any("PATIENT" in text for text in written.values())
    assert "(g0) replicates" in written["validation.html"]
    accuracy = res.validate("level", second).measures["accuracy"]
    np.testing.assert_allclose(pd.read_csv("checked/measures.csv")["accuracy"], accuracy)
    assert "--overwrite" in run("validate model second.csv --out checked", 2).stderr


def test_without_a_file_the_kept_rows_are_cross_validated(run, save):
    res = save("level", remove_data=False)
    facts = json.loads(run("validate model --folds 3 --json").stdout)
    assert_same(facts, res.validate(folds=3))
    assert "in 3 folds" in facts["answer"][0]
    assert facts["replication"] == []


def test_bad_input_names_its_cause(run, save, second):
    save("grade", family="multinomial")
    second.drop(columns="g5").to_csv("lacking.csv")
    second.replace({"mid": "medium"}).to_csv("relabelled.csv")
    causes = {
        "model": "--keep-data",
        "model --target grade": "--target is about new samples",
        "model second.csv --folds 3": "either --folds or FILE",
        "model lacking.csv": "'g5'",
        "model relabelled.csv": "'medium'",
        "model second.csv --status died": "--status belongs to",
        f"{SAVED / 'v1/network.qutsparse'} second.csv": "needs a new fit",
    }
    for line, cause in causes.items():
        assert cause in run(f"validate {line}", 2).stderr


@pytest.mark.filterwarnings("ignore:A support vector machine predicts")
def test_a_machine_is_refused(run, second):
    qs.SupportVectorMachine(second["code"], second[["g0"]]).fit(C=1).save("machine")
    assert "svm" in run("validate machine second.csv", 2).stderr


def test_genotypes_with_their_own_trait(run):
    bed = Path(__file__).parents[2] / "rbridge/inst/extdata/example.bed"
    y, X = qs.files.read(bed, "phenotype")
    res = qs.SparseLinear(y, X, missing="impute").fit(draws=300)
    res.save("model")
    assert_same(json.loads(run(f"validate model {bed} --json").stdout), res.validate(y, X))


def test_four_studies_are_validated_on_the_fifth(run, public_data):
    table = pd.read_csv(public_data("crc_cohorts.csv.gz")).drop(columns=["age", "gender", "BMI"])
    fifth = table["study"] == "ZellerG_2014"
    table[~fifth].to_csv("four.csv", index=False)
    table[fifth].to_csv("fifth.csv", index=False)
    run("fit four.csv --target crc --family binomial --strata study --out crc")
    facts = json.loads(run("validate crc fifth.csv --json").stdout)
    assert facts["nobs"] == fifth.sum()
    assert facts["measures"][2]["low"] > 0.6
