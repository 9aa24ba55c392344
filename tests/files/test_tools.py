"""Tables as other tools write them give the response and the features that they were made from."""

import gzip

import numpy as np
import pandas as pd
import pytest

from qutsparse import DataWarning, InputError
from qutsparse.files import read, read_table

pytestmark = pytest.mark.filterwarnings("error")

NAMES = [f"K{k}" for k in range(1, 13)]
X = pd.DataFrame(np.random.default_rng(0).poisson(90, (12, 5)), NAMES).add_prefix("g")
Y = pd.Series(np.arange(12) + 0.5, NAMES, name="score")
SHEET = Y.iloc[::-1].rename_axis("sample").to_csv()
CLASSES = ["fed", "fasted"] * 6


def tabbed(*cells):
    return "\t".join(map(str, cells)) + "\n"


def turned(heading, names=NAMES, before=None, after=None, rows=None):
    """The features in rows, between the columns `before` and `after`, and above further `rows`."""
    table = X.T.set_axis(names, axis=1)
    for name, values in (rows or {}).items():
        table.loc[name] = values
    for place, (name, values) in enumerate((before or {}).items()):
        table.insert(place, name, values)
    return table.assign(**after or {}).rename_axis(heading).to_csv(sep="\t")


def below_header(text, *rows):
    header, body = text.split("\n", 1)
    return "".join([header, "\n", *rows, body])


def assert_is(pair, y=Y):
    assert pair[0].to_dict() == y.to_dict()
    pd.testing.assert_frame_equal(pair[1], X, check_dtype=False, check_names=False)


PLAIN = pd.concat([Y, X], axis=1)
GEO = (
    '!Series_title\t"Made up"\n!Series_summary\t"One, two"\n\n'
    + tabbed("!Sample_title", *(f'"mouse {k}"' for k in range(12)))
    + tabbed("!Sample_characteristics_ch1", *(f'"score: {y}"' for y in Y))
    + "!series_matrix_table_begin\n"
    + turned("ID_REF")
    + "!series_matrix_table_end\n"
)
BAMS = [f"aligned/{name}.sorted.bam" for name in NAMES]
PLACES = {"Chr": "c1", "Start": range(5), "End": range(9, 14), "Strand": "+", "Length": 500}
INTENSITIES = {f"Intensity {name}": 7 for name in NAMES}
TRAW = {"(C)M": 0, "POS": range(5), "COUNTED": "A", "ALT": "C"}

# Each file, and what its warnings say.
WITH_TARGET = {
    "cBioPortal's clinical data": (
        tabbed("#Patient", "Score", *"abcde")
        + tabbed("#Its name", "Its score", *"abcde")
        + tabbed("#STRING", *["NUMBER"] * 6)
        + tabbed("#1", *[1] * 6)
        + PLAIN.rename_axis("PATIENT_ID").to_csv(sep="\t"),
        None,
    ),
    "GEO": (GEO, "describe the samples.*'title'"),
    "GCT 1.3": (
        "#1.3\n5\t12\t1\t1\n"
        + below_header(turned("id", before={"code": range(5)}), tabbed("score", "na", *Y)),
        "describe the features.*'code'",
    ),
    "PLINK's .raw": (
        pd.DataFrame({"FID": np.arange(12) // 3, "IID": NAMES, "PAT": 0, "MAT": 0}, NAMES)
        .assign(PHENOTYPE=np.arange(12) % 2 + 1)
        .join(PLAIN)
        .to_csv(sep=" ", index=False),
        "'FID', 'PAT', 'MAT', 'PHENOTYPE'",
    ),
}
WITH_SHEET = {
    "cBioPortal's profiles": (
        turned("Hugo_Symbol", before={"Entrez_Gene_Id": range(101, 106)}),
        "'Entrez_Gene_Id'",
    ),
    "GEO": (GEO, "describe the samples"),
    "GCT 1.2": ("#1.2\n5\t12\n" + turned("Name", before={"Description": "na"}), "'Description'"),
    "QIIME": (
        "# Constructed from biom file\n" + turned("#OTU ID", after={"taxonomy": "k__A; p__B"}),
        "'taxonomy'",
    ),
    "mothur": (
        pd.DataFrame({"label": 0.03, "Group": NAMES, "numOtus": 5}, NAMES)
        .join(X)
        .to_csv(sep="\t", index=False),
        "'label', 'numOtus'",
    ),
    "MetaPhlAn": (
        "#mpa_v30\n"
        + turned("clade_name", before={"NCBI_tax_id": range(6)}, rows={"UNKNOWN": range(12)}),
        "'NCBI_tax_id'|'UNKNOWN'",
    ),
    "featureCounts": (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        + turned("Geneid", BAMS, before=PLACES),
        "'Length'|'aligned/K1.sorted.bam' is to 'K1'",
    ),
    "HTSeq": (
        turned("gene", rows={"__no_feature": range(12), "__ambiguous": 3}),
        "'__no_feature', '__ambiguous'",
    ),
    "STAR": (turned("gene", rows={"N_unmapped": range(12)}), "'N_unmapped'"),
    "MaxQuant": (
        turned(
            "Protein IDs",
            [f"LFQ intensity {name}" for name in NAMES],
            before={"Peptides": 4, "Intensity": 84, **INTENSITIES},
            after={"Reverse": [""] * 5 + ["+", ""], "Potential contaminant": ""},
            rows={"Q9": range(12), "CON__P1": range(12)},
        ),
        "'LFQ intensity K1'|'Reverse'.*'Q9'|contaminants.*'CON__P1'",
    ),
    "Perseus": (
        tabbed(*NAMES, "Peptides", "T: Protein IDs")
        + tabbed("#!{Type}E", *"E" * 11, "N", "T")
        + "".join(tabbed(*X[name], 4, name) for name in X),
        "'Peptides'",
    ),
    "PLINK's .traw": (
        tabbed("CHR", "SNP", *TRAW, *(f"0_{name}" for name in NAMES))
        + "".join(tabbed(1, name, 0, 10, "A", "C", *X[name]) for name in X),
        "'CHR'|'0_K1' is to 'K1'",
    ),
}


def read_noting(notes, *arguments, **options):
    """Every warning must match `notes`, and there must be one unless that is None."""
    if notes is None:
        return read(*arguments, **options)
    with pytest.warns(DataWarning, match=notes):
        return read(*arguments, **options)


@pytest.mark.parametrize("tool", WITH_TARGET)
def test_a_tools_table_that_holds_the_target(tool, write):
    text, notes = WITH_TARGET[tool]
    assert_is(read_noting(notes, write(text), "score"))


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("tool", WITH_SHEET)
def test_a_tools_table_beside_a_sheet_of_samples(tool, windows, write):
    text, notes = WITH_SHEET[tool]
    content = gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")) if windows else text
    assert_is(read_noting(notes, write(content), "score", response=write(SHEET, "sheet.csv")))


def test_qiime_says_which_columns_are_labels(write):
    rows = (tabbed(name, Y[name], k % 3) for k, name in enumerate(NAMES))
    top = tabbed("sample-id", "score", "run") + tabbed("#q2:types", "numeric", "categorical")
    sheet = write(top + "".join(rows), "metadata.tsv")
    y, features = read(write(turned("#OTU ID")), "score", response=sheet, keep=["run"])
    assert features.pop("run").cat.categories.tolist() == ["0", "1", "2"]
    assert_is((y, features))


def test_a_row_of_classes_below_the_samples_names(write):
    path = write(below_header(turned("Sample"), tabbed("Label", *CLASSES)))
    assert_is(read(path, "Label"), pd.Series(CLASSES, NAMES))
    with pytest.warns(DataWarning, match="describe the samples.*'Label'"):
        assert_is(read(path, "score", response=write(SHEET, "sheet.csv")))


@pytest.mark.parametrize("samples", [1, 12])
def test_the_bars_of_a_lineage_do_not_separate_cells(samples, write):
    lineages = X[:samples].add_prefix("k__A|p__B|c__C|o__D|f__E|")
    path = write(lineages.T.rename_axis("clade_name").to_csv(sep="\t"))
    assert read_table(path, transpose=True).to_dict() == lineages.to_dict()


def test_cbioportals_words_for_missing(write):
    table = read_table(write("PATIENT_ID\tAGE\nP1\t61\nP2\t[Not Available]\nP3\t40\n"))
    np.testing.assert_array_equal(table["AGE"], [61, np.nan, 40])


@pytest.mark.parametrize(
    "form", ["{}.bam", "/data/run_1/{}_sorted.bam", "C:\\runs\\{}.raw", "counts.{}", "{}_S1_L001"]
)
def test_decorated_names_are_matched_with_a_note(form, write):
    path = write(turned("gene", [form.format(name) for name in NAMES]))
    with pytest.warns(DataWarning, match="12 are matched as"):
        assert_is(read(path, "score", response=write(SHEET, "sheet.csv")))


def test_decorated_names_that_are_ambiguous_are_refused(write):
    names = [*(f"{name}.bam" for name in NAMES[:-1]), "K1.again.bam"]
    with pytest.raises(InputError, match=r"'K1' may be any of 'K1\.bam', 'K1\.again\.bam'"):
        read(write(turned("gene", names)), "score", response=write(SHEET, "sheet.csv"))
