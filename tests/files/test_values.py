"""Columns whose type says what their values mean: R's classes, dates and subjects."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.files import read, read_table

pytestmark = pytest.mark.filterwarnings("error")

R_SCRIPT = """
x <- matrix(c(1.5, 2, 3, 4, 5, 7), 3, dimnames = list(c("s1", "s2", "s3"), c("a", "b")))
vectors <- list(
  text = c("u", "v", "v"), flags = c(TRUE, FALSE, FALSE), whole = c(1L, 2L, 2L),
  factor = factor(c("u", "v", "v")), date = as.Date("2020-01-01") + c(0, 1, 1)
)
for (kind in names(vectors)) {
  y <- setNames(vectors[[kind]], rownames(x))[c(2, 3, 1)]
  save(x, y, file = paste0(kind, ".RData"))
}
declared <- function(...) {
  classes <- c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
  structure(c(1, 8, 9), labels = c(unsure = 9), ..., class = classes)
}
table <- data.frame(
  grade = ordered(c("mid", "low", "low"), c("top", "mid", "low")),
  site = addNA(factor(c("u", NA, "v"))), day = as.Date(c("2021-03-01", NA, "1969-12-31"))
)
table$listed <- declared(na_values = 8)
table$ranged <- declared(na_range = c(8, Inf))
saveRDS(table, "classes.rds")
saveRDS(data.frame(a = 1:4 / 3, lone = c(NA, NA, "7", NA)), "lone.rds")
"""


@pytest.fixture(scope="module")
def from_r(tmp_path_factory):
    if not shutil.which("Rscript") and not os.environ.get("CI"):
        pytest.skip("needs R")
    folder = tmp_path_factory.mktemp("r")
    subprocess.run(["Rscript", "-"], input=R_SCRIPT.encode(), cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("kind", ["text", "flags", "whole", "factor", "date"])
def test_a_named_vector_of_any_type_is_joined_by_name(kind, from_r):
    y, X = read(from_r / f"{kind}.RData", "y")
    assert X["a"].to_dict() == {"s1": 1.5, "s2": 2, "s3": 3}
    assert y["s1"] != y["s2"] == y["s3"]


def test_what_rs_classes_say(from_r):
    table = read_table(from_r / "classes.rds")
    assert table["grade"].dtype == pd.CategoricalDtype(["top", "mid", "low"], ordered=True)
    assert table["site"].isna().tolist() == [False, True, False]
    assert table["day"].dropna().astype(str).tolist() == ["2021-03-01", "1969-12-31"]
    np.testing.assert_array_equal(table["listed"], [1, np.nan, 9])
    np.testing.assert_array_equal(table["ranged"], [1, np.nan, np.nan])


def test_a_lone_text_column_of_rs_keeps_its_gaps(from_r):
    np.testing.assert_array_equal(
        read_table(from_r / "lone.rds")["lone"], [np.nan, np.nan, 7, np.nan]
    )


@pytest.mark.parametrize("cells", [[None, None, "7", None], ["1", "2", None]])
def test_a_lone_text_column_in_parquet_keeps_its_gaps(cells, tmp_path):
    pd.DataFrame({"a": np.arange(len(cells)) / 3, "lone": cells}).to_parquet(tmp_path / "t")
    np.testing.assert_array_equal(read_table(tmp_path / "t")["lone"], np.array(cells, float))


DAYS = pd.Timestamp("2021-03-01") + pd.to_timedelta(np.arange(80) * 37 % 400, "D")


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "xlsx", "parquet"]
)
def test_dates_are_a_time(form, genes, tmp_path):
    y, X = genes
    days = (DAYS - pd.Timestamp(0)).days.to_numpy()
    table = X.assign(drawn=DAYS, y=y + days / 50)
    path = tmp_path / "table.xlsx"
    if form == "xlsx":
        table.to_excel(path)
    elif form == "parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, date_format=form)
    fit = qs.SparseLinear(*read(path, "y"), unpenalized="drawn").fit(draws=300)
    expected = qs.SparseLinear(table["y"], X.assign(drawn=days), unpenalized="drawn").fit(draws=300)
    pd.testing.assert_series_equal(fit.params, expected.params)
    np.testing.assert_allclose(fit.predict(read_table(path)), expected.fittedvalues)


def test_dates_that_can_be_read_two_ways_are_refused(write):
    with pytest.raises(qs.InputError, match=r"01/02/2024.*day or its month first"):
        read(write("y,a,drawn\n1,2,01/02/2024\n2,3,03/04/2024\n3,5,05/06/2024\n"), "y")


@pytest.mark.parametrize("place", ["first", "beside the names", "in the response's file"])
def test_the_design_sees_a_subject_that_repeats(place, genes, write):
    y, X = genes
    table = X.assign(y=y, record_id=np.arange(80) // 4)
    options = {}
    if place == "first":
        table = table.set_index("record_id")
    elif place == "in the response's file":
        options["response"] = write(table[["y", "record_id"]].to_csv(), "sheet.csv")
        table = X
    pair = read(write(table.to_csv()), "y", **options)
    with pytest.warns(qs.DataWarning) as caught:
        fit = qs.SparseLinear(*pair).fit(draws=300)
    assert "20 subjects, by 'record_id'" in str(caught[-1].message)
    assert (fit.counts.clusters, fit.n_features) == (20, 20)


def test_a_column_of_subjects_is_no_feature_of_independent_rows_or_of_a_machine(genes, write):
    y, X = read(write(genes[1].assign(y=genes[0], donor=np.arange(80) // 4).to_csv()), "y")
    with pytest.warns(qs.DataWarning, match="no features: 'donor'"):
        assert qs.SparseLinear(y, X, clusters=False).fit(draws=300).n_features == 20
    with pytest.warns(qs.DataWarning, match="no features: 'donor'"):
        assert "donor" not in qs.SupportVectorMachine(y > 0, X).fit(C=1).inputs.needed


def test_groups_and_measurements_under_a_subjects_heading_are_no_subjects(genes, write):
    y, X = genes
    sheet = pd.DataFrame({"y": y, "patient": y > 0, "mouse": np.arange(80) // 4 + 0.5})
    features = read(write(X.to_csv()), "y", response=write(sheet.to_csv(), "sheet.csv"))[1]
    assert features.columns.equals(X.columns)


@pytest.mark.parametrize(
    "name",
    [
        *("actg175.csv.gz", "birthwt.csv.gz", "bladder.csv.gz", "cancer.rdata", "hiv_pi.csv.gz"),
        *("crc_cohorts.csv.gz", "gasoline.csv.gz", "golub.csv.gz", "mice_traits.csv"),
        *("nki70.csv.gz", "riboflavin.RData", "sorlie_survival.csv.gz", "wheat.csv.gz"),
    ],
)
def test_public_tables_are_read_whole_and_without_a_warning(name, public_data):
    table = read_table(public_data(name))
    assert read(public_data(name), table.columns[0])[1].columns.equals(table.columns[1:])
