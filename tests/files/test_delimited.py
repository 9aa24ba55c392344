import bz2
import csv
import gzip
import io
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from qutsparse import DataWarning, InputError
from qutsparse.files import read, read_table, unpacking

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = """sample,yield,site,gène,count
S1,1.25,Zürich,0.5,1200.5
S2,-2.5,Bern,1.75,3
S3,0.125,Zürich,-0.25,4.5
S4,3,Bern,2,2500000
S5,4.5,Bern,1e-3,7
"""
HEADER, BODY = CLEAN.split("\n", 1)
SEMICOLONS = CLEAN.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "decimal commas": COMMAS,
    "tabs and decimal commas": COMMAS.replace(";", "\t"),
    "quoted decimal commas": '"' + COMMAS.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("2500000", '"2,500,000"'),
    "thousands points": COMMAS.replace("1200", "1.200").replace("2500000", "2.500.000"),
    "thousands spaces": COMMAS.replace("1200", "1\xa0200"),
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1).replace("è", "e\u0300"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "title": "My study, second run\n\n" + CLEAN,
    "padded title": "My study,,,,\n,,,,\n" + CLEAN + ",,,,\n",
    "export details": "Exported:,today\nBy:,a scanner\n" * 5 + CLEAN,
    "comments": '# a "quote\n!Series_title\n' + CLEAN + "!table_end\n",
    "commented header": "# " + CLEAN,
    "group names": ",,,measured,measured\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n \n"),
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header in capitals": CLEAN.replace("yield", " YIELD "),
    "R header": CLEAN.removeprefix("sample,"),
    "R header with decimal commas": COMMAS.removeprefix("sample;"),
    "blank corner": CLEAN.removeprefix("sample"),
    "row numbers": f",{HEADER}\n" + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.split())),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
    "zip": zipped("table.csv", "__MACOSX/._table.csv"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_ordinary_variant_gives_the_clean_result(variant, write):
    y, X = read(write(VARIANTS[variant]), "yield")
    assert y.to_dict() == {"S1": 1.25, "S2": -2.5, "S3": 0.125, "S4": 3, "S5": 4.5}
    assert X.to_dict("list") == {
        "site": ["Zürich", "Bern", "Zürich", "Bern", "Bern"],
        "gène": [0.5, 1.75, -0.25, 2, 0.001],
        "count": [1200.5, 3, 4.5, 2500000, 7],
    }


REFUSED = {
    "stray word": (CLEAN.replace("1.75", "low"), r"'low' in 'gène' \(row 3, column 4\)"),
    "stray word in the first row": (CLEAN.replace("1.25", "?!"), r"row 2, column 2"),
    "stray word below a title": ("Title\n\n" + CLEAN.replace("1.75", "x"), r"row 5, column 4"),
    "spreadsheet error": (CLEAN.replace("1.75", "#DIV/0!"), r"na=\['#DIV/0!'\]"),
    "underscore": (CLEAN.replace("1.75", "1_75"), "'1_75'"),
    "superscript": (CLEAN.replace("1.75", "10²"), "'10²'"),
    "mostly below detection": ("yield,a\n1,ND\n2,ND\n3,ND\n4,0.5\n5,0.7\n", "'ND' in 'a'"),
    "percentages": ("yield,a\n1,10%\n2,12%\n3,31%\n", "'10%' in 'a'"),
    "units in cells": ("a,yield\n1.5 mg,1\n2.5 mg,2\n3.1 mg,3\n", "'1.5 mg' in 'a'"),
    "one decimal comma": (SEMICOLONS.replace("1.75", "1,750"), "'1,750'.*decimal="),
    "ambiguous comma": ("yield;a\n1,250;3\n2,500;4\n", r"1\.250 or 1250.*decimal="),
    "units row": (f"{HEADER}\n,g,,,\n{BODY}", r"Rows 1 and 2.*skip_rows=\[2\]"),
    "row of dashes": (f"{HEADER}\n,-,,-,-\n{BODY}", r"skip_rows=\[2\]"),
    "totals": (CLEAN + "Total,6,,4,9\n", r"skip_rows=\[7\]"),
    "no header": (BODY, "header=False"),
    "short row": (CLEAN[:-3], "Row 6 has 4 cells"),
    "long row": (CLEAN.replace("1.75", "1,75"), "Row 3 has 6 cells"),
    "open quote": (CLEAN.replace("S2,", '"S2,'), "Row 3 opens a quotation mark"),
    "unnamed column": (CLEAN.replace("gène", ""), "after 'site' has values but no name"),
    "two targets": (CLEAN.replace("count", "yield"), "2 columns are called 'yield'"),
    "mistyped target": (CLEAN.replace("yield", "yeild"), "Did you mean 'yeild'"),
    "only a target": ("yield\n1\n2\n", "no feature"),
    "empty": ("", "empty"),
    "header only": (HEADER, "no rows"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a table"),
    "cut archive": (gzip.compress(CLEAN.encode())[:-20], "cut short"),
    "two files": (zipped("a.csv", "b.csv"), "holds 2 files"),
    "nested archive": (gzip.compress(gzip.compress(b"a,b")), "inside an archive"),
    "another script": ("yield,белок\n1,2\n".encode("cp1251"), "encoding="),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_faulty_or_ambiguous_file_is_refused_with_its_cause(case, write):
    content, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        read(write(content), "yield")


@pytest.mark.parametrize(
    ("case", "options", "column", "expected"),
    [
        ("ambiguous comma", {"decimal": ","}, "yield", [1.25, 2.5]),
        ("ambiguous comma", {"decimal": "."}, "yield", [1250, 2500]),
        ("units row", {"skip_rows": 2}, "yield", [1.25, -2.5, 0.125, 3, 4.5]),
        ("totals", {"skip_rows": [7]}, "yield", [1.25, -2.5, 0.125, 3, 4.5]),
        ("no header", {"header": False}, "x2", [1.25, -2.5, 0.125, 3, 4.5]),
        ("stray word", {"na": "low"}, "gène", [0.5, np.nan, -0.25, 2, 0.001]),
        ("stray word", {"categorical": "gène"}, "gène", ["0.5", "low", "-0.25", "2", "1e-3"]),
        ("stray word", {"drop": "gène"}, "count", [1200.5, 3, 4.5, 2500000, 7]),
        ("unnamed column", {"drop": ""}, "count", [1200.5, 3, 4.5, 2500000, 7]),
        ("another script", {"encoding": "cp1251"}, "белок", [2]),
    ],
)
def test_the_option_that_a_message_names_settles_it(case, options, column, expected, write):
    np.testing.assert_equal(
        read_table(write(REFUSED[case][0]), **options)[column].tolist(), expected
    )


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "N/A", "NaN", "#N/A", "NULL", ".", "-", "?"])
@pytest.mark.parametrize(("text", "cell"), [(CLEAN, "1.75"), (COMMAS, "1,75")])
def test_missing_values(spelling, text, cell, write):
    column = read_table(write(text.replace(cell, spelling)))["gène"]
    np.testing.assert_array_equal(column, [0.5, np.nan, -0.25, 2, 0.001])


def test_labels_that_resemble_missing_values_stay_labels(write):
    table = read_table(write("y,marker,drug,ion,ok\n1,+,None,Na,TRUE\n2,-,aspirin,K,false\n"))
    assert table["marker"].tolist() == ["+", "-"]
    assert table["drug"].tolist() == ["None", "aspirin"]
    assert table["ion"].tolist() == ["Na", "K"]
    assert table["ok"].tolist() == [True, False]


def test_a_thousands_point_is_not_misread_when_the_telling_column_is_not_read(write):
    path = write("a;b\n1.250;0,5\n980;1,5\n")
    assert read_table(path, columns=["a"], decimal=",")["a"].tolist() == [1250, 980]
    with pytest.raises(InputError, match=r"1\.250 or 1250.*decimal="):
        read_table(path, columns=["a"])


@pytest.mark.parametrize("label", ["bern", "Bern.", "\uff22ern"])
def test_labels_that_are_nearly_alike_get_a_warning(label, write):
    with pytest.warns(DataWarning, match="'site' has labels that are nearly alike"):
        read(write(CLEAN.replace("Bern", label, 1)), "yield")


def test_two_columns_of_labels_below_a_title(write):
    table = read_table(write("Pathways,\nfeature,group\na,set\xa01\nb,set 1\nc,set 2\n"))
    assert table["group"].to_dict() == {"a": "set 1", "b": "set 1", "c": "set 2"}


def test_a_numeric_code_for_missing(write):
    table = read_table(write("a,b\n-999,1\n-999.0,2\n3,4\n"), na=-999)
    np.testing.assert_array_equal(table["a"], [np.nan, np.nan, 3])


def test_sample_names_are_kept_as_written_and_never_features(write):
    _, X = read(write("y,a,Sample ID\n1,2,007\n2,3,010\n3,5,123\n"), "y")
    assert X.to_dict() == {"a": {"007": 2, "010": 3, "123": 5}}


def test_measurements_with_the_names_of_identifiers_stay_features(write):
    _, X = read(write("NO,ID1,index,y\n0.5,1,3,1\n0.7,2,3,2\n0.9,3,4,3\n"), "y")
    assert list(X) == ["NO", "ID1", "index"]


def test_a_repeating_identifier_is_left_out_unless_asked_for(write):
    path = write("sample,patient,y,a\ns1,1,1,2\ns2,1,2,3\ns3,2,3,5\n")
    with pytest.warns(DataWarning, match="identify samples.*'patient'"):
        assert list(read(path, "y")[1]) == ["a"]
    assert list(read(path, "y", keep=["patient"])[1]) == ["patient", "a"]


def test_wavelengths_can_be_names(write):
    table = read_table(write("sample,400.5,401.5\na,1,2\nb,3,4\nc,4,1\n"))
    assert list(table) == ["400.5", "401.5"]


@pytest.mark.parametrize("name", ["1-Mar", "Sep-02", "2021-09-02", "01.03.2021", "44256"])
def test_gene_names_turned_into_dates_get_a_warning_and_stay(name, write):
    with pytest.warns(DataWarning, match="look like dates"):
        assert name in read_table(write(CLEAN.replace("gène", name)))


def test_repeated_names_are_numbered(write):
    with pytest.warns(DataWarning, match="repeat"):
        table = read_table(write(CLEAN.replace("count", "gène")))
    assert table["gène (2)"].iloc[0] == 1200.5


def test_chosen_columns_come_back_as_asked_and_others_are_not_read(write):
    path = write(REFUSED["stray word"][0])
    assert list(read_table(path, columns=["COUNT", "yield"])) == ["COUNT", "yield"]
    with pytest.raises(InputError, match="lacks the columns 'a', 'b'"):
        read_table(path, columns=["a", "count", "b"])


@pytest.mark.parametrize("seed", range(30))
def test_whatever_pandas_writes_reads_back(seed, tmp_path):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 30), rng.integers(2, 8)
    values = rng.normal(size=(n, p)) * 10.0 ** rng.integers(-12, 12, p)
    values[1:][rng.random((n - 1, p)) < 0.1] = np.nan
    frame = pd.DataFrame(values, [f"s {i}" for i in range(n)], [f'g"{j},;' for j in range(p)])
    frame["label"] = rng.choice(["a,b", 'say "c"', "d\ne", "f;g"], n)
    separator = rng.choice(list(",;\t"))
    frame.to_csv(
        tmp_path / "t",
        sep=separator,
        decimal=rng.choice(list(".,")),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    pd.testing.assert_frame_equal(read_table(tmp_path / "t"), frame, check_exact=True)


def test_a_wide_file_takes_memory_in_proportion_to_its_size(tmp_path):
    values = np.random.default_rng(0).normal(size=(100, 10_000)).round(5)
    path = tmp_path / "wide.csv"
    header = ",".join(f"g{j}" for j in range(10_000))
    np.savetxt(path, values, "%.5f", ",", header=header, comments="")
    tracemalloc.start()
    _, X = read(path, "g0")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(X, values[:, 1:])
    assert peak < 5 * path.stat().st_size


@pytest.mark.parametrize("kind", ["gzip", "zip"])
def test_a_small_archive_that_unpacks_to_a_huge_one_is_refused(kind, write, monkeypatch):
    monkeypatch.setattr(unpacking, "RATIO_FROM_BYTES", 2**20)
    huge, buffer = b"0," * 2**23, io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", huge)
    with pytest.raises(InputError, match="200 times its size"):
        read_table(write(gzip.compress(huge) if kind == "gzip" else buffer.getvalue()))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_size_limits(limit, write, monkeypatch):
    monkeypatch.setattr(unpacking, limit, 10)
    with pytest.raises(InputError, match="more than the limit"):
        read_table(write(CLEAN))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"nope\.csv: There is no such file"):
        read_table(tmp_path / "nope.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
