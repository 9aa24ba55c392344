"""PLINK's conventions: two names for a sample, codes for missing, and the forms of its files."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.design.kinship import of_samples_kept

bed_reader = pytest.importorskip("bed_reader")
pytestmark = pytest.mark.filterwarnings("error")

N, P = 14, 30
IIDS = [str(100000 * k) for k in range(1, N + 1)]
CALLS = np.random.default_rng(0).binomial(2, 0.4, (N, P)).astype(float)
TRAIT = np.arange(N) - 4.5
KINSHIP = np.corrcoef(CALLS).round(5)


def lines(*columns, gap=" "):
    return "".join(gap.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.fixture
def bed(tmp_path):
    path = tmp_path / "x.bed"
    bed_reader.to_bed(path, CALLS.copy(), {"fid": ["A"] * N, "iid": IIDS})
    return path


def rewrite_fam(bed, sexes, *traits):
    bed.with_suffix(".fam").write_text(lines("A" * N, IIDS, "0" * N, "0" * N, sexes, *traits))


BODY = lines("A" * N, IIDS[::-1], TRAIT[::-1], range(N))
PHENOTYPES = {
    "a header": ("FID IID y z\n" + BODY, "y"),
    "plink2's header": (("#FID IID y z\n" + BODY).replace(" ", "\t"), "y"),
    "no header": (BODY, "PHENO1"),
    "spaces and tabs": ("FID IID\ty z\n" + BODY.replace("A ", "A\t").replace("5 ", "5  \t"), "y"),
    "both, and no header": (BODY.replace("A ", "A\t"), "PHENO1"),
    "no family": ("#IID y\n" + lines(IIDS, TRAIT), "y"),
    "a running number": ("n,IID,y\n" + lines(range(N), IIDS[::-1], TRAIT[::-1], gap=","), "y"),
    "IDs as R writes doubles": ("IID y\n" + lines([f"{float(i):.1e}" for i in IIDS], TRAIT), "y"),
}


@pytest.mark.parametrize("form", PHENOTYPES)
def test_the_forms_of_a_phenotype_file(form, bed, write):
    text, target = PHENOTYPES[form]
    y, X = qs.files.read(bed, target, response=write(text))
    assert y.to_dict() == dict(zip(IIDS, TRAIT, strict=True))
    np.testing.assert_array_equal(X.to_frame(), CALLS)


def test_the_family_must_match_too(bed, write):
    text = "FID IID y\n" + lines("B" * 4 + "A" * (N - 4), IIDS, TRAIT)
    with pytest.warns(qs.DataWarning, match="4 of 14 samples"):
        y, _ = qs.files.read(bed, "y", response=write(text))
    assert y.index.tolist() == IIDS[4:]


def test_codes_for_missing_in_a_phenotype_file(bed, write):
    centred = [-9, 0, *TRAIT[2:]]
    ill = [0, -9, *[1, 2] * 6]
    doses = np.arange(N) % 3
    path = write("FID IID y ill doses\n" + lines("A" * N, IIDS, centred, ill, doses))
    np.testing.assert_array_equal(qs.files.read(bed, "y", response=path)[0], [np.nan, *centred[1:]])
    y, X = qs.files.read(bed, "ill", response=path, keep=["doses"])
    np.testing.assert_array_equal(y, [np.nan, np.nan, *ill[2:]])
    np.testing.assert_array_equal(X.samples["doses"], doses)


def test_a_fam_with_letters_for_sex_and_several_traits(bed):
    rewrite_fam(bed, "MFmf0" + "1" * 9, TRAIT, ["north", "NONE", *["south"] * 12])
    samples = qs.files.read_table(bed).samples
    np.testing.assert_array_equal(samples["sex"][:6], [1, 2, 1, 2, np.nan, 1])
    np.testing.assert_array_equal(samples["phenotype"], TRAIT)
    assert samples["phenotype2"].fillna("gap").tolist()[:3] == ["north", "gap", "south"]


def test_a_bim_of_five_columns_with_a_negative_position(bed):
    names = [f"rs{j}" for j in range(P)]
    places = [-5, *range(1, P)]
    bed.with_suffix(".bim").write_text(lines("1" * P, names, places, "A" * P, "G" * P))
    with pytest.warns(qs.DataWarning, match="negative position.*'rs0'"):
        X = qs.files.read_table(bed)
    assert X.sites["position"].tolist() == places[1:]
    np.testing.assert_array_equal(X.to_frame(), CALLS[:, 1:])


def test_a_last_sample_that_looks_like_padding_is_read(bed):
    calls = np.vstack([CALLS[:-1], np.full(P, 2.0)])
    bed_reader.to_bed(bed, calls.copy())
    with pytest.warns(qs.DataWarning, match="should have 14 lines"):
        np.testing.assert_array_equal(qs.files.read_table(bed).to_frame(), calls)


def test_a_link_is_read_with_the_files_beside_it(bed, tmp_path):
    link = tmp_path / "linked.bed"
    link.symlink_to(bed)
    link.with_suffix(".bim").symlink_to(bed.with_suffix(".bim"))
    link.with_suffix(".fam").write_text(bed.with_suffix(".fam").read_text().replace("A ", "A n"))
    assert qs.files.read_table(link).index.tolist() == [f"n{name}" for name in IIDS]


SQUARE = lines(*KINSHIP, gap="\t")
KINSHIPS = {
    "x.rel": SQUARE,
    "triangle.rel": "".join(lines(*row[: k + 1, None]) for k, row in enumerate(KINSHIP)),
    "square0.rel": lines(*np.triu(KINSHIP)),
    "x.rel.bin": KINSHIP.tobytes(),
    "x.grm.bin": KINSHIP[np.tri(N, dtype=bool)].astype("<f4").tobytes(),
}


@pytest.mark.parametrize("name", KINSHIPS)
def test_a_kinship_is_named_by_the_file_beside_it(name, write):
    write("#FID\tIID\n" + lines("A" * N, IIDS, gap="\t"), name.removesuffix(".bin") + ".id")
    kinship = qs.files.read_table(write(KINSHIPS[name], name))
    pd.testing.assert_frame_equal(kinship, pd.DataFrame(KINSHIP, IIDS, IIDS), atol=1e-6)


def test_gemmas_kinship_is_in_the_order_of_the_fam(bed, write):
    kinship = qs.files.read_table(write(SQUARE, "x.cXX.txt"))
    np.testing.assert_array_equal(kinship, KINSHIP)
    kept = qs.files.read_table(bed)[np.arange(3, N)]
    np.testing.assert_array_equal(of_samples_kept(kinship, kept.values), KINSHIP[3:, 3:])
