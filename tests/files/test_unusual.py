"""Valid files that hold more than a table, or are not what their name says."""

import gzip
import subprocess

import numpy as np
import pyarrow
import pytest

import qutsparse as qs


@pytest.fixture
def from_r(needs_r, tmp_path):
    def write(code):
        path = tmp_path / "made"
        start = f"f <- '{path}'; d <- data.frame(y = 1:6 + 0.5, a = 6:1); "
        subprocess.run(["Rscript", "-e", start + code], check=True)
        return path

    return write


@pytest.mark.parametrize(
    "code",
    [
        "g <- function(x) x + 1; save(d, g, file = f)",
        "g <- compiler::cmpfun(function(x) x); s <- sum; save(g, s, d, file = f)",
        "m <- lm(y ~ a, d); form <- y ~ a; e <- new.env(); save(m, form, e, d, file = f)",
        "saveRDS(list(fit = lm(y ~ a, data = d), data = d), f)",
    ],
)
def test_the_table_is_found_beside_functions_and_models(code, from_r):
    y, X = qs.files.read(from_r(code), "y")
    np.testing.assert_array_equal(y, np.arange(1.5, 7))
    assert X.to_dict("list") == {"a": [6, 5, 4, 3, 2, 1]}


def test_a_file_with_only_a_model_says_so(from_r):
    with pytest.raises(qs.InputError, match=r"no table.*only 'lm'"):
        qs.files.read_table(from_r("saveRDS(lm(y ~ a, d), f)"))
    with pytest.raises(qs.InputError, match="save the table alone"):
        qs.files.read_table(from_r("m <- glm(y ~ a, data = d); save(m, d, file = f)"))


def test_zstd(from_r):
    path = from_r("saveRDS(d, f, compress = FALSE)")
    path.write_bytes(pyarrow.compress(path.read_bytes(), "zstd", asbytes=True))
    assert qs.files.read_table(path)["a"].tolist() == [6, 5, 4, 3, 2, 1]


def test_two_columns_with_one_name_are_both_kept(from_r):
    with pytest.warns(qs.DataWarning, match="Some names repeat"):
        table = qs.files.read_table(from_r("saveRDS(cbind(d, a = 11:16), f)"))
    assert table[["a", "a (2)"]].iloc[0].tolist() == [6, 11]


def test_integer64_is_read_as_its_values(from_r):
    values = np.array([1, -2, 2**40, 0, 7, -(2**63)], "<i8")
    code = (
        f"bits <- readBin(as.raw(c({str(list(values.tobytes()))[1:-1]})), 'double', 6); "
        "d$big <- structure(bits, class = 'integer64'); saveRDS(d, f)"
    )
    np.testing.assert_array_equal(qs.files.read_table(from_r(code))["big"], [*values[:5], np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html><body><table><tr><td>y</td></tr></table>", "HTML"),
        (b"\xef\xbb\xbf\r\n<TABLE border=1><tr><td>y</td></tr></TABLE>", "HTML"),
        (b'<?xml version="1.0"?><Workbook/>', "XML"),
        (gzip.compress(b"\x89HDF\r\n\x1a\n" + bytes(100)), "h5ad.*not from an archive"),
    ],
    ids=["html", "html after a mark", "xml", "archive"],  # an archive's bytes hold the time
)
def test_a_file_is_called_what_it_is(content, cause, tmp_path):
    (tmp_path / "table.xls").write_bytes(content)
    with pytest.raises(qs.InputError, match=cause):
        qs.files.read_table(tmp_path / "table.xls")


def test_a_repeated_name_is_known_only_by_its_place(genes, tmp_path):
    X = genes[1]
    table, path = X.rename(columns={"g1": "A", "g7": "A"}), tmp_path / "new.csv"
    fitted = [*X.rename(columns={"g1": "A", "g7": "A (2)"})]
    table.to_csv(path)
    with pytest.warns(qs.DataWarning, match="repeat"):
        np.testing.assert_allclose(qs.files.read_table(path, columns=["A"], fitted=fitted).A, X.g1)
    for other in (table.iloc[:, ::-1], table.iloc[:, 5:]):
        other.to_csv(path)
        with pytest.raises(qs.InputError, match=r"several columns called 'A'.*ambiguous"):
            qs.files.read_table(path, columns=["A"], fitted=fitted)
    X.set_axis(fitted, axis=1).iloc[:, ::-1].to_csv(path)
    np.testing.assert_allclose(qs.files.read_table(path, columns=["A"], fitted=fitted).A, X.g1)
