"""Save a small fit of each kind, with what it must give when loaded.

The one argument names the folder of `tests/saved_models` that they go in.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

import bed_reader
import numpy as np
import pandas as pd

import qutsparse as qs

EXAMPLES = Path(__file__).parents[1] / "tests" / "saved_models"
ROWS, NEW_ROWS = 80, 5
QUICK = {"draws": 200}
WITHOUT_DATA = ("network", "network_cox", "additive_ordinal", "svm")


def fits(X, rng):
    score = 2 * abs(X["a"] - X["b"]) + 2 * X["c"] + 2 * (X["kind"] == "y") - 3
    y = (score + 0.3 * rng.standard_normal(ROWS)).rename("y")
    ill, grade = (y > 0).map({True: "ill", False: "well"}), np.digitize(y, [-1.5, 1.5])
    times, status = rng.exponential(np.exp(-score)), rng.random(ROWS) < 0.8
    rows = {"strata": np.arange(ROWS) // 40, "clusters": np.arange(ROWS) // 2}
    study = {"unpenalized": "d", "weights": rng.uniform(1, 2, ROWS), **rows}
    formula, data = "y ~ a + b + poly(c, 2) + kind + a:b", X.assign(y=y)
    selecting = {
        "network": qs.SparseNetwork(y, X),
        "network_deep": qs.SparseNetwork(y, X, hidden=(4, 2)),
        "network_paper": qs.SparseNetwork(y, X, hidden=2, method="paper"),
        "network_study": qs.SparseNetwork(ill, X, family="binomial", **study),
        "linear_formula": qs.SparseLinear.from_formula(formula, data),
        "linear_cox": qs.SparseLinear(times, X, penalty="concave", family="cox", status=status),
        "linear_multinomial": qs.SparseLinear(grade, X, family="multinomial"),
        "linear_groups": qs.SparseLinear(y, X, penalty="coop", groups=[1, 1, 2, 2, 3]),
        "linear_subset": qs.SparseLinear(y, X, penalty="subset"),
        "additive": qs.SparseAdditive(y, X),
    }
    outcomes = {
        "binomial": (ill, {"family": "binomial"}),
        "multinomial": (grade, {"family": "multinomial"}),
        "cox": (times, {"family": "cox", "status": status}),
    }
    models = {"network": qs.SparseNetwork, "linear": qs.SparseLinear, "additive": qs.SparseAdditive}
    for (name, model), (family, (endog, arguments)) in product(models.items(), outcomes.items()):
        selecting.setdefault(f"{name}_{family}", model(endog, X, **arguments))
    selecting |= {
        "network_relu": qs.SparseNetwork(y, X, activation="relu"),
        "network_background": qs.SparseNetwork(y, X, background=True),
        "linear_ridge": qs.SparseLinear(y, X, penalty="ridge"),
        "linear_terms": qs.SparseLinear.from_formula("y ~ bs(c, df=4) + C(kind):a + abs(a)", data),
    }
    counts, won = rng.poisson(np.exp(score / 2)), rng.binomial(5, 1 / (1 + np.exp(-score)))
    late = {"status": status, "entry": times / 2, "strata": rows["strata"]}
    selecting |= {
        "linear_poisson": qs.SparseLinear(counts, X, family="poisson"),
        "network_counts": qs.SparseNetwork(counts, X, family="negative_binomial"),
        "linear_trials": qs.SparseLinear(won, X, family="binomial", trials=np.full(ROWS, 5)),
        "linear_matched": qs.SparseLinear(ill, X, family="binomial", matched=np.arange(ROWS) // 8),
        "additive_ordinal": qs.SparseAdditive(grade, X, family="ordinal"),
        "linear_entry": qs.SparseLinear(times, X, family="cox", **late),
    }
    reads = (50 * np.exp(X[list("abcd")] / 2)).round()
    gappy = X.mask(rng.random(X.shape) < 0.05)
    selecting |= {
        "network_normalised": qs.SparseNetwork(y, reads, normalize="log_cpm"),
        "linear_normalised_clr": qs.SparseLinear(y, reads, normalize="clr"),
        "network_imputed": qs.SparseNetwork(y, gappy, unpenalized="d", missing="impute"),
    }
    calls = X[list("abcd")].round().abs().clip(0, 2)
    selecting["linear_sparse"] = qs.SparseLinear(y, calls.astype(pd.SparseDtype(float, 0)))
    with tempfile.TemporaryDirectory() as folder:
        variants = {"sid": list(calls), "chromosome": [1, 1, 2, 2], "pheno": y}
        bed_reader.to_bed(path := Path(folder, "x.bed"), calls.to_numpy(copy=True), variants)
        selecting["linear_genotypes"] = qs.SparseLinear(*qs.files.read(path, "phenotype"))
    # Features that move together, with a signal that passes the threshold but is no finding.
    alike = X[list("abcd")].add(4 * X["a"], axis=0)
    basis = np.linalg.qr(np.column_stack([np.ones(ROWS), alike, rng.standard_normal(ROWS)]))[0]
    selecting["linear_module"] = qs.SparseLinear(0.29 * basis[:, 1] + basis[:, -1], alike)
    arm = X["kind"] == "x"
    ends = status * rng.integers(1, 3, ROWS)
    selecting |= {
        "linear_causes": qs.SparseLinear(times, X, family="cox", status=ends, cause=1),
        "network_treatment": qs.SparseNetwork(y + 8 * arm * X["d"], X, treatment="kind"),
    }
    machines = {
        "svm_polynomial": qs.SupportVectorMachine(ill, X, kernel="polynomial", degree=2),
        "svm": qs.SupportVectorMachine(grade, X),
        "svm_reject": qs.SupportVectorMachine(ill, X, loss="double_hinge", interval=(0.2, 0.8)),
        "svm_kernels": qs.SupportVectorMachine(ill, X, kernel=["linear", "rbf"]),
    }
    found = {name: model.fit(**QUICK) for name, model in selecting.items()}
    return found | {name: model.fit() for name, model in machines.items()}


def expected_of(res, new):
    facts = {
        "objective": res.objective,
        "needles": getattr(res, "needles", None),
        "scores": np.asarray(res.predict(new, which="linear")).tolist(),
        "predictions": np.asarray(res.predict(new)).tolist(),
    }
    if facts["needles"] is None:
        return facts
    facts["findings"] = res.findings[["members", "probability"]].to_dict("list")
    facts["probabilities"] = res.features["probability"].dropna().to_dict()
    facts["effects"] = res.effects()[["estimate", "low", "high"]].fillna(0).to_numpy().tolist()
    facts["background_share"] = res.background_share
    facts["averaged"] = np.asarray(res.predict(new, average=True)).tolist()
    return facts


def save_region(folder):
    """A fit of summary statistics, which predicts nothing and so has a folder of its own."""
    if folder.exists():
        return
    folder.mkdir()
    ld = 0.9 ** np.abs(np.subtract.outer(range(10), range(10)))
    res = qs.SparseLinear.from_summary(8 * ld[3], ld, nobs=1000).fit(**QUICK)
    res.save(folder / "region.qutsparse")
    res.features.to_csv(folder / "features.csv")


def main(folder):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((ROWS + NEW_ROWS, 4)).round(3), columns=list("abcd"))
    X["kind"] = rng.choice(list("xyz"), len(X))
    rows_file, facts_file = folder / "new_rows.csv", folder / "expected.json"
    if not folder.exists():
        folder.mkdir(parents=True)
        X[ROWS:].to_csv(rows_file, index=False)
        facts_file.write_text("{}")
    new, expected = pd.read_csv(rows_file), json.loads(facts_file.read_text())
    reads = (50 * np.exp(new[list("abcd")] / 2)).round()
    found = fits(X[:ROWS], rng)
    found |= {f"{name}_without_data": found[name] for name in WITHOUT_DATA}
    for name, res in found.items():
        if name in expected:  # an example is never rewritten
            continue
        res.save(folder / f"{name}.qutsparse", remove_data=name.endswith("_without_data"))
        expected[name] = expected_of(res, reads if "normalised" in name else new)
    save_region(folder / "summary_statistics")
    lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in expected.items()]
    facts_file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(EXAMPLES / sys.argv[1])
