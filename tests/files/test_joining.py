import pandas as pd
import pytest

from qutsparse import DataWarning, InputError
from qutsparse.files import read

pytestmark = pytest.mark.filterwarnings("error")

GENES_IN_ROWS = "gene,P-1,P-2,P-3\nTP53,1,2,3\nMYC,4.5,5,6\n"
RESPONSE = "sample,y,age,notes\nP-3,30,63,1\nP-1,10,61,oops\nP-2,20,62,2\n"


@pytest.mark.parametrize(
    "features",
    [
        GENES_IN_ROWS,
        GENES_IN_ROWS.removeprefix("gene,"),
        GENES_IN_ROWS.replace("P-", "p."),
        "P-1,P-2,P-3,gene\n1,2,3,TP53\n4.5,5,6,MYC\n",
        ",gene,P-1,P-2,P-3\n1,TP53,1,2,3\n2,MYC,4.5,5,6\n",
        "id,TP53,MYC\nP-1,1,4.5\nP-2,2,5\nP-3,3,6\n",
        "id,TP53,Y,MYC\nP-1,1,0,4.5\nP-2,2,0,5\nP-3,3,0,6\n",
    ],
)
def test_samples_are_matched_by_name_not_by_position(features, write):
    y, X = read(write(features), "y", response=write(RESPONSE, "r.csv"), keep=["age"])
    assert y.tolist() == [10, 20, 30]
    assert X.to_dict("list") == {"age": [61, 62, 63], "TP53": [1, 2, 3], "MYC": [4.5, 5, 6]}


def test_the_examples_join_to_the_single_table(examples, growth):
    y, X = read(examples / "expression.tsv", "growth", response=examples / "samples.csv")
    pd.testing.assert_frame_equal(pd.concat([y, X], axis=1), growth, check_names=False)


def test_unmatched_samples_are_reported_on_both_sides(write):
    with pytest.warns(DataWarning) as caught:
        y, _ = read(write(GENES_IN_ROWS), "y", response=write(RESPONSE.replace("P-2", "Q"), "r"))
    assert y.to_dict() == {"P-1": 10, "P-3": 30}
    assert [str(warning.message).split(": ")[-1] for warning in caught] == ["'P-2'.", "'Q'."]


def test_descriptions_of_genes_are_left_out(write):
    features = "probe,symbol,P-1,P-2,P-3\n1007_at,TP53,1,2,3\n1053_at,MYC,4,5,6\n"
    with pytest.warns(DataWarning, match="'symbol'"):
        _, X = read(write(features), "y", response=write(RESPONSE, "r"))
    assert X.to_dict("list") == {"1007_at": [1, 2, 3], "1053_at": [4, 5, 6]}


def test_row_numbers_never_stand_in_for_names_that_differ(write):
    features = write(",sample,a\n1,P1,5\n2,P2,6\n3,P3,7\n")
    with pytest.raises(InputError, match="No sample has the same name"):
        read(features, "y", response=write(",sample,y\n1,Q1,1\n2,Q2,2\n3,Q3,3\n", "r"))


def test_numbered_samples_follow_their_numbers_not_the_row_numbers(write):
    features = write("id,a\n1,5.5\n2,6\n3,7\n")
    y, _ = read(features, "y", response=write(",id,y\n1,3,30\n2,1,10\n3,2,20\n", "r"))
    assert y.tolist() == [10, 20, 30]


def test_a_sample_named_twice_is_refused(write):
    with pytest.raises(InputError, match=r"more than once.*response.*'P-1'"):
        read(write(GENES_IN_ROWS), "y", response=write(RESPONSE + "P-1,5,5,5\n", "r"))


def test_a_response_among_the_rows(write):
    y, X = read(write(GENES_IN_ROWS + "class,ill,well,ill\n"), "class")
    assert y.to_dict() == {"P-1": "ill", "P-2": "well", "P-3": "ill"}
    assert X["MYC"].tolist() == [4.5, 5, 6]


def test_a_stray_word_is_located_in_the_file_as_it_lies(write):
    with pytest.raises(InputError, match=r"'x' in 'MYC' \(row 3, column 4\)"):
        read(write(GENES_IN_ROWS.replace("6", "x")), "TP53")
