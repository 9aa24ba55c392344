import datetime
import os
import runpy
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import polars
import pytest
import xlwt

from qutsparse import DataWarning, InputError
from qutsparse.files import read, read_table

pytestmark = pytest.mark.filterwarnings("error")


def assert_same(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, check_names=False, check_dtype=False)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "rds"])
def test_every_format_gives_the_same_table_whatever_its_name(suffix, examples, growth, write):
    assert_same(read_table(write((examples / f"growth.{suffix}").read_bytes(), "t.txt")), growth)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rds"])
def test_a_file_cut_short_is_refused(suffix, examples, write):
    with pytest.raises(InputError, match="cut short"):
        read_table(write((examples / f"growth.{suffix}").read_bytes()[:3000]))


def test_the_examples_are_what_their_script_writes(examples, tmp_path):
    runpy.run_path(examples / "make_examples.py")["write"](tmp_path)
    for path in tmp_path.iterdir():
        assert_same(read_table(path), read_table(examples / path.name))


def test_frames(growth):
    before = growth.copy()
    for frame in (growth, growth.reset_index(), polars.from_pandas(growth.reset_index()), growth.T):
        y, X = read(frame, "growth")
        assert_same(X, growth.drop(columns="growth"))
        assert y.equals(growth["growth"])
    assert growth.equals(before)


def test_a_stray_word_in_a_frame_is_located(growth):
    frame = growth.astype({"gene_02": object})
    frame.iloc[4, 2] = "failed"
    with pytest.raises(InputError, match=r"'failed' in 'gene_02' \(row 5, column 3\)"):
        read_table(frame)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


ROWS = [["id", "y", "a"], [101, 1.5, "2.5"], [102, 2.5, None], [103, 0.5, 4]]
TABLE = pd.DataFrame({"y": [1.5, 2.5, 0.5], "a": [2.5, np.nan, 4]}, ["101", "102", "103"])


def test_a_sheet_with_a_title_a_margin_and_numbers_as_text(tmp_path):
    rows = [["Results"], [], *([None, None, *row] for row in ROWS)]
    assert_same(read_table(workbook(tmp_path / "t.xlsx", notes=[["a"], ["b"]], data=rows)), TABLE)


def test_several_sheets_need_a_choice(tmp_path):
    outcome = [["id", "z"], [103, 3], [101, 1], [102, 2]]
    path = workbook(tmp_path / "t.xlsx", data=ROWS, outcome=outcome)
    with pytest.raises(InputError, match=r"data, outcome.*sheet="):
        read_table(path)
    y, X = read(path, "z", sheet="Data", response_sheet="outcome")
    assert y.tolist() == [1, 2, 3]
    assert_same(X, TABLE)


def test_a_gene_that_excel_stored_as_a_date(tmp_path):
    rows = [["gene", "s1", "s2"], ["TP53", 1, 2], [datetime.datetime(2021, 3, 1), 3, 4]]
    with pytest.warns(DataWarning, match="'2021-03-01'"):
        table = read_table(workbook(tmp_path / "t.xlsx", data=rows), transpose=True)
    assert table["2021-03-01"].tolist() == [3, 4]


def test_the_old_excel_format(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (i, j), value in np.ndenumerate(np.array(ROWS, dtype=object)):
        sheet.write(i, j, value)
    book.save(tmp_path / "t.xls")
    assert_same(read_table(tmp_path / "t.xls"), TABLE)


R_SCRIPT = r"""
x <- matrix(c(1.5, 2, 3, 4, NA, 6), 3, dimnames = list(c("s1", "s2", "s3"), c("a", "b\u00e9")))
y <- factor(c("ill", "well", "ill"), levels = c("well", "ill"))
frame <- data.frame(y, x, check.names = FALSE)
saveRDS(list(x = x, y = y), "list.rds")
saveRDS(list(x = t(x), y = y), "genes_in_rows.rds")
saveRDS(list(x = x, y = setNames(y, rownames(x))[c(2, 3, 1)]), "named.rds")
saveRDS(frame, "frame.rds", compress = "xz")
saveRDS(frame, "ascii.rds", ascii = TRUE)
save(x, y, file = "two.RData", compress = "bzip2")
inside <- data.frame(y, x = I(x)); save(inside, file = "inside.RData", version = 2)
write.csv(frame, "write.csv"); write.csv2(frame, "write.csv2"); write.table(frame, "write.table")
saveRDS(x, "matrix.rds"); saveRDS(unname(x), "bare.rds")
saveRDS(data.frame(i = c(1L, NA, 3L), l = c(TRUE, NA, FALSE), s = c("a", NA, "a"),
  f = factor(c("u", NA, "v"))), "na.rds")
saveRDS(matrix(c(1L, NA, 3L, 4L), 2, dimnames = list(NULL, c("i", "j"))), "na_matrix.rds")
note <- "text"; save(frame, note, file = "workspace.RData")
saveRDS(array(1:8, c(2, 2, 2)), "cube.rds")
saveRDS(list(x = x, y = c(s3 = 3, s1 = 1, s2 = 2)), "named_numbers.rds")
"""


@pytest.fixture(scope="module")
def from_r(tmp_path_factory):
    if not shutil.which("Rscript") and not os.environ.get("CI"):
        pytest.skip("needs R")
    folder = tmp_path_factory.mktemp("r")
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    subprocess.run(
        ["Rscript", "-"], input=R_SCRIPT.encode(), cwd=folder, env=environment, check=True
    )
    return folder


MATRIX = pd.DataFrame({"a": [1.5, 2, 3], "bé": [4, np.nan, 6]}, ["s1", "s2", "s3"])


@pytest.mark.parametrize(
    "name",
    [
        *("list.rds", "genes_in_rows.rds", "named.rds", "frame.rds", "ascii.rds", "two.RData"),
        *("inside.RData", "write.csv", "write.csv2", "write.table"),
    ],
)
def test_files_written_by_r(name, from_r):
    y, X = read(from_r / name, "y")
    assert y.tolist() == ["ill", "well", "ill"]
    assert_same(X, MATRIX)


def test_r_matrices_and_factor_levels(from_r):
    assert_same(read_table(from_r / "matrix.rds"), MATRIX)
    assert list(read_table(from_r / "bare.rds")) == ["x1", "x2"]
    assert list(read(from_r / "list.rds", "y")[0].cat.categories) == ["well", "ill"]
    assert read(from_r / "named_numbers.rds", "y")[0].to_dict() == {"s1": 1, "s2": 2, "s3": 3}


def test_every_kind_of_r_missing_value(from_r):
    assert read_table(from_r / "na.rds").isna().sum(axis=1).tolist() == [0, 4, 0]
    np.testing.assert_array_equal(read_table(from_r / "na_matrix.rds"), [[1, 3], [np.nan, 4]])


def test_r_objects_that_are_not_one_table(from_r):
    with pytest.raises(InputError, match=r"frame \(3 rows\), note \(1 rows\).*sheet="):
        read_table(from_r / "workspace.RData")
    assert_same(read(from_r / "workspace.RData", "y", sheet="frame")[1], MATRIX)
    with pytest.raises(InputError, match="not a vector, a matrix or a data frame"):
        read_table(from_r / "cube.rds")


@pytest.mark.parametrize(
    "name", ["riboflavin", "golub", "hess_pcr", "birthwt", "bardet", "sorlie_survival", "concrete"]
)
def test_public_files_read_as_pandas_reads_them(name, public_data):
    path = public_data(f"{name}.csv.gz")
    expected = pd.read_csv(path, index_col=0 if name == "riboflavin" else None)
    table = read_table(path)
    assert list(table) == list(expected)
    np.testing.assert_allclose(table, expected, rtol=1e-12)
