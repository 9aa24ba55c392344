"""Clean data stay quiet: no public study gets a warning, or clusters that it did not declare."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

pytestmark = pytest.mark.usefixtures("quiet")

BINOMIAL = {"family": "binomial"}
SURVIVAL = {"family": "cox", "status": "event"}
# The name of each file, its response, and the arguments that describe the study.
STUDIES = [
    ("actg175", "cd420", {"unpenalized": ["arms", "age", "gender", "cd40"]}),
    ("actg175", "days", {"family": "cox", "status": "cens", "strata": "arms"}),
    ("alon", "tissue", BINOMIAL),
    ("bardet", "trim32", {}),
    ("birthwt", "bwt", {}),
    ("concrete", "compressive_strength", {}),
    ("epistasis", "brightness", {}),
    ("gasoline", "octane", {}),
    ("golub", "aml", BINOMIAL),
    ("hess_pcr", "pcr", BINOMIAL),
    ("khan", "tumour", {"family": "multinomial"}),
    ("labor_train", "DOS", {"clusters": "woman"}),
    ("labor_valid", "DOS", {"clusters": "woman"}),
    ("n3_finemapping", "trait", {}),
    ("nki70", "time", SURVIVAL),
    ("nki70", "time", SURVIVAL | {"unpenalized": ["Diam", "N", "ER", "Grade", "Age"]}),
    ("riboflavin", "q_RIBFLV", {}),
    ("sorlie_survival", "time", SURVIVAL),
    ("wheat", "yield", {}),
]


def assert_quiet(y, X, **arguments):
    design = qs.SparseNetwork(y, X, **arguments).design
    assert design.notes == ()
    assert (design.rows.clusters is not None) == ("clusters" in arguments)


@pytest.mark.parametrize(("name", "target", "arguments"), STUDIES)
def test_a_study_in_one_file(name, target, arguments, public_data):
    assert_quiet(*qs.files.read(public_data(f"{name}.csv.gz"), target), **arguments)


def test_the_only_warning_about_the_cohorts_is_that_many_rows_lack_a_covariate(public_data):
    y, X = qs.files.read(public_data("crc_cohorts.csv.gz"), "crc")
    covariates = ["age", "gender", "BMI"]
    assert_quiet(y, X.drop(columns=covariates), family="binomial", strata="study")
    with pytest.warns(qs.DataWarning, match="Only 361 of 551 rows are complete"):
        model = qs.SparseNetwork(
            y, X, family="binomial", strata="study", unpenalized=covariates, missing="impute"
        )
    assert len(model.design.notes) == 1
    assert model.design.rows.clusters is None


def test_progression_of_bladder_cancer(public_data):
    y, X = qs.files.read(public_data("bladder.csv.gz"), "time")
    progressed = X.pop("status") == 1
    covariates = ["age", "female", "T1", "gradehigh"]
    assert_quiet(y, X, family="cox", status=progressed, unpenalized=covariates)


def test_resistance_to_each_drug(public_data):
    table = pd.read_csv(public_data("hiv_pi.csv.gz"))
    for drug in table.columns[:7]:
        measured = table.dropna(subset=drug)
        assert_quiet(np.log(measured[drug]), measured.iloc[:, 7:])


def test_the_expression_of_yeast_genes(public_data):
    markers = pd.read_csv(public_data("yeast_markers.csv.gz"))
    expression = pd.read_csv(public_data("yeast_expression.csv.gz"))
    for gene in expression.columns[::500]:
        assert_quiet(expression[gene], markers)


@pytest.mark.parametrize("trait", ["hdl", "alp", "bmi"])
def test_the_traits_of_mice(trait, public_data):
    traits = public_data("mice_traits.csv")
    y, X = qs.files.read(public_data("mice.bed"), trait, response=traits, keep=["sex", "cage"])
    assert_quiet(y, X, unpenalized="sex", missing="drop")


def test_genotypes_with_missing_calls(public_data):
    y, X = qs.files.read(public_data("plink_sample.bed"), "phenotype")
    trait = np.random.default_rng(0).standard_normal(len(y))  # the file's own is constant
    assert_quiet(trait, X, missing="impute")
