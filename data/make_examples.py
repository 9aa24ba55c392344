"""Write the example files in this folder: `python data/make_examples.py`.

All values are simulated. gene_03 raises growth and gene_11 lowers it; gene_03 also sets the
chance to respond and the hazard of relapse.
"""

from pathlib import Path

import bed_reader
import numpy as np
import pandas as pd
import rdata

SAMPLES, GENES, NEW_SAMPLES = 80, 30, 5


def tables() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Expression, what is known of each sample, and the expression of new samples."""
    rng = np.random.default_rng(0)
    expression = pd.DataFrame(
        rng.normal(8, 1, (SAMPLES + NEW_SAMPLES, GENES)).round(2),
        index=pd.Index([f"S{i + 1:02}" for i in range(SAMPLES + NEW_SAMPLES)], name="sample"),
        columns=[f"gene_{j + 1:02}" for j in range(GENES)],
    )
    known = expression[:SAMPLES]
    up, down = known["gene_03"] - 8, known["gene_11"] - 8
    relapse, follow_up = rng.exponential(24 * np.exp(-1.5 * up)), rng.uniform(24, 60, SAMPLES)
    samples = pd.DataFrame(
        {
            "growth": (2 * up - 1.5 * down + rng.normal(0, 0.5, SAMPLES)).round(2),
            "responded": np.where(3 * up + rng.logistic(size=SAMPLES) > 0, "yes", "no"),
            "months": np.minimum(relapse, follow_up).round(1) + 0.1,
            "relapsed": (relapse <= follow_up).astype(int),
            "age": rng.integers(30, 80, SAMPLES),
            "batch": rng.choice(["A", "B"], SAMPLES),
        }
    ).round(2)
    return known, samples, expression[SAMPLES:]


def write_genotypes(path: Path) -> None:
    """200 samples at 60 variants on three chromosomes. The 25th raises the phenotype."""
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.3, (200, 60)).astype(float)
    properties = {
        "pheno": (calls[:, 24] + rng.standard_normal(200)).round(2),
        "sex": rng.integers(1, 3, 200),
        "chromosome": np.repeat([1, 2, 3], 20),
        "bp_position": np.tile(10_000 * np.arange(1, 21), 3),
        "allele_1": ["A"] * 60,
        "allele_2": ["G"] * 60,
    }
    path.parent.mkdir(exist_ok=True)
    bed_reader.to_bed(path, np.where(rng.random(calls.shape) < 0.02, np.nan, calls), properties)


def write_study(folder: Path) -> None:
    """Genotypes, a trait with its z-scores, and 20 genes of which one follows a variant."""
    write_genotypes(folder / "panel.bed")
    with bed_reader.open_bed(folder / "panel.bed") as bed:
        calls = pd.DataFrame(bed.read(dtype=float), pd.Index(bed.iid, name="IID"), bed.sid)
        traits = pd.DataFrame({"height": bed.pheno.astype(float), "sex": bed.sex}, calls.index)
    traits.to_csv(folder / "traits.csv", lineterminator="\n")
    calls = calls.fillna(calls.mean())
    r = calls.corrwith(traits["height"])
    z = (r * np.sqrt((len(calls) - 2) / (1 - r**2))).round(4)
    scores = pd.DataFrame({"effect_allele": "A", "other_allele": "G", "z": z, "n": len(calls)})
    scores.rename_axis("variant").to_csv(folder / "associations.csv", lineterminator="\n")
    genes = pd.DataFrame(np.random.default_rng(1).standard_normal((len(calls), 20)), calls.index)
    genes[0] += calls.iloc[:, 4]
    genes.add_prefix("gene_").round(2).to_csv(folder / "genes.csv", lineterminator="\n")


def write(folder: Path) -> None:
    expression, samples, new = tables()
    growth = samples[["growth"]].join(expression)
    growth.to_csv(folder / "growth.csv", lineterminator="\n")
    growth.to_excel(folder / "growth.xlsx")
    growth.to_parquet(folder / "growth.parquet")
    plain = growth.set_axis(growth.index.astype(object)).rename_axis(index=None)
    rdata.write_rds(folder / "growth.rds", plain)
    genes_in_rows = expression.T.rename_axis(index="gene")
    genes_in_rows.to_csv(folder / "expression.tsv", sep="\t", lineterminator="\n")
    samples.to_csv(folder / "samples.csv", lineterminator="\n")
    new.to_csv(folder / "new_samples.csv", lineterminator="\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
    write_study(Path(__file__).parent / "genetics")
    write_genotypes(Path(__file__).parents[1] / "rbridge" / "inst" / "extdata" / "example.bed")
