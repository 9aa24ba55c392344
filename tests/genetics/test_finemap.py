"""`qutsparse finemap`, on files in the layouts of plink2, GEMMA, regenie and the GWAS Catalog."""

import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from qutsparse.cli import main
from qutsparse.errors import InputError
from qutsparse.files.associations import read_associations, read_correlations

bed_reader = pytest.importorskip("bed_reader")

LAYOUTS = {
    "plink2": (
        "#CHROM\tPOS\tID\tREF\tALT\tA1\tTEST\tOBS_CT\tBETA\tSE\tT_STAT\tP",
        "{c}\t{at}\t{id}\t{other}\t{own}\t{own}\tADD\t800\t{b}\t0.5\t{z}\t0.1\n"
        "{c}\t{at}\t{id}\t{other}\t{own}\t{own}\tage\t800\t1\t1\t1\t0.1",
    ),
    "plink2, logistic": (
        "#CHROM\tPOS\tID\tREF\tALT\tA1\tFIRTH?\tTEST\tOBS_CT\tOR\tLOG(OR)_SE\tP",
        "{c}\t{at}\t{id}\t{own}\t{other}\t{own}\tN\tADD\t800\t{ratio}\t0.5\t0.1",
    ),
    "GEMMA": (
        "chr\trs\tps\tn_miss\tallele1\tallele0\taf\tbeta\tse\tp_wald",
        "{c}\t{id}\t{at}\t0\t{own}\t{other}\t0.4\t{b}\t0.5\t0.1",
    ),
    "regenie": (
        "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ N TEST BETA SE CHISQ LOG10P EXTRA",
        "{c} {at} {id} {other} {own} 0.4 800 ADD {b} 0.5 1 1 NA",
    ),
    "GWAS Catalog": (
        "chromosome\tbase_pair_location\teffect_allele\tother_allele\tbeta\tstandard_error\trsid",
        "{c}\t{at}\t{own}\t{other}\t{b}\t0.5\t#NA",
    ),
}


def run(*words):
    return CliRunner().invoke(main, ["finemap", *map(str, words)])


@pytest.fixture(scope="module")
def study(haplotypes, z_scores, tmp_path_factory):
    """Three chromosomes of 20 variants. The second's signal is the stronger; the third has none."""
    chromosomes = [haplotypes(800, 20, seed) for seed in range(3)]
    X = pd.concat(chromosomes, axis=1, ignore_index=True).add_prefix("rs")
    y = 0.55 * X.rs4 + 0.9 * X.rs35 + np.random.default_rng(1).standard_normal(800)
    sites = pd.DataFrame({"c": 1 + np.arange(60) // 20, "at": 1000 * np.arange(1, 61)}, X.columns)
    panel = tmp_path_factory.mktemp("panel") / "panel.bed"
    properties = {"sid": X.columns, "chromosome": sites["c"], "bp_position": sites["at"]}
    properties |= {"allele_1": ["A"] * 60, "allele_2": ["G"] * 59 + ["T"], "pheno": y.to_numpy()}
    bed_reader.to_bed(panel, np.array(X, float), properties)
    return sites.assign(z=z_scores(X, y), own="A", other=["G"] * 59 + ["T"]), panel, X


def write(path, sites, layout):
    """Every third variant counts the other allele, and every fifth is on the other strand."""
    header, pattern = LAYOUTS[layout]
    lines = [header]
    for k, (name, row) in enumerate(sites.iterrows()):
        own, other, z = (row.other, row.own, -row.z) if k % 3 == 0 else (row.own, row.other, row.z)
        if k % 5 == 0:
            own, other = (allele.translate(str.maketrans("AG", "TC")) for allele in (own, other))
        cells = {"id": name, "own": own, "other": other, "z": z, "b": z / 2, "ratio": np.exp(z / 2)}
        lines.append(pattern.format(c=row.c, at=row["at"], **cells))
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_regions_and_findings(study, tmp_path, layout):
    sites, panel, _ = study
    file = write(tmp_path / "study.txt", sites[::-1][1:], layout)
    done = run(file, "--reference", panel, "--nobs", 800, "--json")
    answer = json.loads(done.stdout)
    assert [own["region"][0] for own in answer["regions"]] == ["2", "1"]
    assert [own["feature"] for own in answer["findings"]] == ["rs35", "rs4"]
    assert [own["z"] for own in answer["features"][:20]] == pytest.approx(sites["z"][20:40])


def test_one_region_is_written_with_its_figure(study, tmp_path):
    sites, panel, _ = study
    file = write(tmp_path / "study.txt", sites, "regenie")
    done = run(file, "--reference", panel, "--region", "chr1:0-20,000", "--out", tmp_path / "out")
    assert re.search(r"Finding 1: .*\brs4\b", done.stdout)
    assert "A/T or C/G in 1 of the variants" in done.stderr
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"findings.csv", "features.csv", "regions.csv", "1_0_20000.png"}


@pytest.mark.parametrize("labels", [True, False])
def test_a_table_of_correlations_serves_as_the_ld(study, tmp_path, labels):
    sites, _, X = study
    sites["z"].rename_axis("variant").to_csv(tmp_path / "z.csv")
    X.corr().to_csv(tmp_path / "ld", sep="\t", header=labels, index=labels, float_format="%.6f")
    done = run(tmp_path / "z.csv", "--ld", tmp_path / "ld", "--nobs", 800, "--json")
    assert [own["feature"] for own in json.loads(done.stdout)["findings"]] == ["rs35", "rs4"]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",X1.5,X1.9\n1:5,1,0.2\n1:9,0.2,1\n", "but it lacks '1:5'"),  # as R renames columns
        (",a,b\na,1,0.2\nb,0.2,1\nTotal,1.2,1.2\n", "but it lacks 'Total'"),
        ("The region's LD,,\n,a,b\na,1,0.2\nb,0.2,1\n", "Its first line must"),
        ("The region's LD,\n1,0.2\n0.2,1\n", "Its first line must be a row of LD"),
    ],
)
def test_a_table_of_correlations_loses_no_variant_in_silence(text, cause, tmp_path):
    (tmp_path / "ld.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_correlations(tmp_path / "ld.csv")


def test_a_missing_sample_size_and_foreign_alleles_are_refused(study, tmp_path):
    sites, panel, _ = study
    done = run(write(tmp_path / "gemma", sites, "GEMMA"), "--reference", panel)
    assert done.exit_code == 2
    assert "sample size. Give it with --nobs" in done.stderr
    odd = sites.assign(other=sites["other"].mask(sites.index == "rs7", "C"))
    done = run(write(tmp_path / "plink", odd, "plink2"), "--reference", panel)
    assert "'rs7' match the panel's neither way" in done.stderr


@pytest.mark.parametrize("program", ["plink2", "gemma"])
def test_the_programs_own_files_give_the_z_scores_of_least_squares(study, tmp_path, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    sites, panel, _ = study
    stem = str(panel.with_suffix(""))
    words, name = {
        "plink2": (["--bfile", stem, "--glm", "allow-no-covars"], "plink2.PHENO1.glm.linear"),
        "gemma": (["-bfile", stem, "-lm", "1"], "output/result.assoc.txt"),
    }[program]
    subprocess.run([program, *words], cwd=tmp_path, check=True, capture_output=True)
    table = read_associations(tmp_path / name)
    signs = np.where(table["allele"] == "A", 1, -1)
    assert (signs * table["z"]).to_numpy() == pytest.approx(sites["z"], abs=1e-3)
    assert "Finding 1: rs35" in run(tmp_path / name, "--reference", panel, "--nobs", 800).stdout


@pytest.mark.parametrize(
    "text",
    [
        "SNP,Effect Allele,Other Allele,Z,N\nrs1,A,G,1.5,200\nrs2,C,T,-2,200\n",
        "SNP, EA, NEA, Z, N\nrs1 , A, G , 1.5, 200\n,,,,\nrs2, C, T, -2, 200\n",
        "snp;effect.allele;non-effect allele;z;n\r\nrs1;A;G;1.5;200\r\nrs2;C;T;-2;200\r\n",
    ],
)
def test_alleles_are_read_however_the_table_was_saved(text, tmp_path):
    (file := tmp_path / "study.csv").write_text(text)
    assert read_associations(file).to_dict("index") == {
        "rs1": {"z": 1.5, "allele": "A", "other_allele": "G", "nobs": 200},
        "rs2": {"z": -2, "allele": "C", "other_allele": "T", "nobs": 200},
    }
