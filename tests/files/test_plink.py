"""PLINK filesets, against their text form and against the same calls in a frame."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import qutsparse as qs
from qutsparse.cli import main
from qutsparse.matrix.genotypes import Genotypes

bed_reader = pytest.importorskip("bed_reader")
N, P = 302, 60
SAMPLES, VARIANTS = [f"{k:04d}" for k in range(N)], [f"rs{j}" for j in range(P)]


def write(path, calls, **properties):
    sites = {"chromosome": np.repeat(["1", "2", "X"], P // 3), "bp_position": 10 * np.arange(P)}
    usual = {"iid": SAMPLES, "sid": VARIANTS, "allele_1": ["A"] * P, "allele_2": ["G"] * P}
    bed_reader.to_bed(path, calls.copy(), usual | sites | properties)
    return path


@pytest.fixture
def study(tmp_path):
    """The file, the traits in another order, and the calls, of which 5% are missing."""
    rng = np.random.default_rng(0)
    calls, age = rng.binomial(2, 0.3, (N, P)).astype(float), rng.uniform(20, 70, N)
    y = calls[:, 25] - calls[:, 50] + age / 10 + rng.standard_normal(N)
    calls[rng.random((N, P)) < 0.05] = np.nan
    traits = pd.DataFrame({"id": SAMPLES, "y": y, "age": age, "site": np.tile(["a", "b"], N // 2)})
    traits.sample(frac=1, random_state=0).to_csv(tmp_path / "traits.csv", index=False)
    frame = pd.DataFrame(calls, SAMPLES, VARIANTS)
    return write(tmp_path / "x.bed", calls), traits.set_index("id"), frame


def read(path, **options):
    return qs.files.read(path, "y", response=path.with_name("traits.csv"), **options)


def edit(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def test_the_public_sample_agrees_with_its_text_form(public_data):
    y, X = qs.files.read(public_data("plink_sample.bed"), "phenotype")
    ped = pd.read_csv(public_data("plink_sample.ped"), sep=r"\s+", header=None, dtype=str)
    pairs = ped.iloc[:, 6:].to_numpy().reshape(120, 20, 2)
    counts = (pairs == X.sites["allele"].to_numpy()[:, None]).sum(axis=2)
    np.testing.assert_array_equal(X, np.where(pairs[..., 0] == "0", np.nan, counts))
    assert np.isnan(X).any()
    assert X.index.tolist() == ped[1].tolist()
    np.testing.assert_array_equal(y, ped[5].astype(float).replace(0, np.nan))


@pytest.mark.parametrize("missing", ["impute", "drop"])
def test_a_fit_is_that_of_the_same_calls_in_a_frame(study, missing, tmp_path):
    path, traits, frame = study
    columns = VARIANTS if missing == "impute" else VARIANTS[25:51:5]
    y, X = read(path, keep=["age", "site"])
    options = {"unpenalized": ["age"], "missing": missing}
    with pytest.warns(qs.DataWarning, match="complete") if missing == "drop" else np.errstate():
        model = qs.SparseNetwork(y, X[:, columns], strata="site", **options)
        frame = frame[columns].join(traits["age"])
        expected = qs.SparseNetwork(traits["y"], frame, strata=traits["site"], **options).fit()
    fit = model.fit()
    assert isinstance(model.design.matrix, Genotypes)
    assert sorted(fit.needles) == sorted(expected.needles) == ["rs25", "rs50"]
    assert fit.nobs == expected.nobs
    for table in (fit.table, fit.findings, fit.features, fit.discoveries()):
        assert table.loc["rs50", ["chromosome", "position", "allele"]].tolist() == ["X", 500, "A"]
    rows = fit.rows.index
    fit.save(tmp_path / "model", remove_data=False)
    for own in (fit, qs.load(tmp_path / "model")):
        np.testing.assert_allclose(own.predict(X[rows]), expected.fittedvalues, atol=1e-5)
        np.testing.assert_allclose(own.predict(X[rows], average=True), own.predict(average=True))
        half, other = (one.fit_rows(np.arange(0, len(rows), 2)) for one in (own, expected))
        held = (one.model.design.held_out(slice(1, None, 2)) for one in (own, expected))
        np.testing.assert_allclose(half.predict(next(held)), other.predict(next(held)), atol=1e-5)


def test_a_missing_call_is_named(study):
    with pytest.raises(qs.InputError, match=r"'rs0' has a missing value.*row '\d{4}'.*impute"):
        qs.SparseNetwork(*read(study[0]))


def test_new_calls_may_count_the_other_allele_but_not_another(study, tmp_path):
    path, _, frame = study
    y, X = read(path)
    fit = qs.SparseLinear(y, X, missing="impute").fit()
    swapped = write(
        tmp_path / "new.bed", 2 - frame.to_numpy(), allele_1=["G"] * P, allele_2=["A"] * P
    )
    np.testing.assert_allclose(fit.predict(qs.files.read_table(swapped)), fit.predict(X))
    strand = write(tmp_path / "odd.bed", frame.to_numpy(), allele_1=["T"] * P, allele_2=["C"] * P)
    with pytest.raises(qs.InputError, match="T/C for A/G"):
        fit.predict(qs.files.read_table(strand))


def test_the_figure_runs_along_the_chromosomes(study):
    figure = qs.SparseNetwork(*read(study[0]), missing="impute").fit().plot("findings")
    assert [text.get_text() for text in figure.axes[1].get_xticklabels()] == ["1", "2", "X"]
    x, statistic = figure.axes[0].collections[0].get_offsets().T
    assert (np.diff(x) > 0).all()
    assert set(np.argsort(statistic)[-2:]) == {25, 50}


def test_the_command_line_fits_and_predicts(study, monkeypatch):
    monkeypatch.chdir(study[0].parent)
    fit = "fit x.bed --target Y --response traits.csv --unpenalized age --missing impute --out out"
    for line in (fit, "predict out x.bed --response traits.csv --out new.csv"):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    assert sorted(pd.read_csv("out/needles.csv")["position"]) == [250, 500]
    assert np.corrcoef(pd.read_csv("new.csv").iloc[:, 1], study[1]["y"])[0, 1] > 0.8


def test_families_that_reuse_their_members_names_are_joined_by_both(study, tmp_path):
    _, traits, frame = study
    names = {"fid": np.arange(N) // 2, "iid": np.arange(N) % 2 + 1}
    path = write(tmp_path / "families.bed", frame.to_numpy(), **names)
    table = pd.DataFrame({"FID": names["fid"], "IID": names["iid"], "y": traits["y"].to_numpy()})
    y, _ = qs.files.read(path, "y", response=table[::-1].reset_index(drop=True))
    np.testing.assert_allclose(y, traits["y"])


@pytest.mark.parametrize(
    ("written", "expected"),
    [("1 2 0 -9", [1, 2, np.nan, np.nan]), ("1.5 2 0 -9.0", [1.5, 2, 0, np.nan])],
)
def test_the_fams_codes_for_missing(study, tmp_path, written, expected):
    path = write(tmp_path / "x.bed", study[2].to_numpy(), pheno=np.resize(written.split(), N))
    np.testing.assert_array_equal(qs.files.read(path, "phenotype")[0][:4], expected)


@pytest.mark.parametrize("suffix", [".bim", ".fam"])
def test_text_as_people_save_it(study, suffix):
    before, other = read(study[0])[1], study[0].with_suffix(suffix)
    text = other.read_text().replace("\t", "  ").replace("\n", " \r\n")
    other.write_bytes(f"\ufeff{text}\r\n".encode())
    after = read(study[0])[1]
    pd.testing.assert_frame_equal(after.sites, before.sites)
    pd.testing.assert_frame_equal(after.samples, before.samples)


@pytest.mark.parametrize(
    ("suffix", "change", "cause"),
    [
        (".bim", lambda lines: lines[:-1], r"\.bim should have 60 lines"),
        (".bim", lambda lines: [*lines, "1 new 0 1 A G\n"], r"\.bim should have 60 lines"),
        (".bim", lambda lines: [lines[1], *lines[1:]], "variants more than once: 'rs1'"),
        (".bim", lambda lines: [*lines[:-1], "1 rs59 0 5\n"], "line 60 does not"),
        (".bim", lambda lines: [*lines[:-1], "1 rs59 0 far A G\n"], "line 60.*'far'"),
        (".fam", lambda lines: lines[:-9], r"\.fam should have 301 to 304 lines"),
        (".fam", lambda lines: lines[1:], "more samples than the 301"),
        (".fam", lambda lines: [lines[1], *lines[1:]], "samples more than once: '0001'"),
        (".fam", lambda lines: [], r"\.fam cannot be read"),
        (".fam", lambda lines: [line.replace(" 0", " s0", 1) for line in lines], "No sample has"),
    ],
)
def test_a_faulty_fileset_is_refused_with_its_cause(study, suffix, change, cause):
    edit(study[0].with_suffix(suffix), change)
    with pytest.raises(qs.InputError, match=cause):
        read(study[0])


@pytest.mark.parametrize("size", [0, 2, 3, 1000, -1])
def test_a_truncated_bed_is_refused(study, size):
    study[0].write_bytes(study[0].read_bytes()[:size])
    with pytest.raises(qs.InputError, match="truncated"):
        read(study[0])


def test_traits_that_repeat_a_sample_are_refused(study):
    edit(study[0].with_name("traits.csv"), lambda lines: [*lines, lines[-1]])
    with pytest.raises(qs.InputError, match="more than once in the file of the response"):
        read(study[0])


def test_missing_parts_are_named(study, monkeypatch, tmp_path):
    with pytest.raises(qs.InputError, match=r"alone\.fam is missing"):
        read(shutil.copy(study[0], tmp_path / "alone.bed"))
    monkeypatch.setitem(sys.modules, "bed_reader", None)
    with pytest.raises(qs.InputError, match=r"pip install 'qutsparse\[plink\]'"):
        read(study[0])


def test_a_variant_with_no_calls_is_passed_over(study, tmp_path):
    path, _, frame = study
    y, X = read(write(path, frame.assign(rs9=np.nan).to_numpy()))
    with pytest.warns(qs.DataWarning, match="no call in any sample.*'rs9'"):
        fit = qs.SparseNetwork(y, X, missing="impute").fit()
    assert fit.features.loc["rs9", "probability"] == 0
    expected = qs.SparseNetwork(y, X[:, X.columns != "rs9"], missing="impute").fit()
    np.testing.assert_allclose(fit.predict(X), expected.predict(X), atol=1e-6)
