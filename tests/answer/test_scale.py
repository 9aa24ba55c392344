"""The shortcuts for large data give what the long way does."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.proposals import shortlist


def linked(rng, n, p):
    X = rng.standard_normal((n, p))
    for j in range(1, p):
        X[:, j] = 0.95 * X[:, j - 1] + 0.3 * X[:, j]
    return X


def test_a_first_look_keeps_the_findings(monkeypatch):
    rng = np.random.default_rng(0)
    X = linked(rng, 200, 4000)
    y = 0.6 * X[:, 100] - 0.6 * X[:, 2000] + 0.5 * X[:, 3000] ** 2 + rng.standard_normal(200)
    expected = qs.SparseNetwork(y, X).fit().features["probability"]
    monkeypatch.setattr(shortlist, "_MOST_VALUES", 1e5)
    fit = qs.SparseNetwork(y, X).fit()
    assert len(fit.findings) == 3
    np.testing.assert_allclose(fit.features["probability"], expected, atol=0.1)


def on_chromosomes(X, count):
    names, p = pd.Index([f"x{j + 1}" for j in range(X.shape[1])]), X.shape[1]
    sites = {"chromosome": (1 + np.arange(p) * count // p).astype(str), "position": range(p)}
    sites = pd.DataFrame(sites | {"allele": "A", "other_allele": "G"}, names)
    return qs.files.Measurements(X, pd.DataFrame(index=range(len(X))), names, sites)


def left_out(seed, slope):
    """The chromosomes that a fit leaves out, when every variant has a tiny effect."""
    rng = np.random.default_rng(seed)
    X = linked(rng, 200, 400)
    trait = X @ rng.standard_normal(400)
    y = trait / trait.std() + slope * X[:, 250] + rng.standard_normal(200)
    notes = qs.SparseLinear(y, on_chromosomes(X, 4), background=True).fit().notes
    return [note.split(", so")[0].split("out ")[1] for note in notes if "leaves out" in note]


def test_only_a_chromosome_with_a_needle_is_left_out():
    assert sum(left_out(seed, 1.5) == ["chromosome 3"] for seed in range(10)) >= 9
    assert sum(bool(left_out(seed, 0)) for seed in range(40)) <= 1


def test_the_mices_first_needle_for_alp_does_not_compete_with_its_chromosome(public_data):
    pytest.importorskip("bed_reader")
    y, X = qs.files.read(public_data("mice.bed"), "alp", response=public_data("mice_traits.csv"))
    fit = qs.SparseNetwork(y, X, missing="drop", background=True).fit()
    assert fit.table["chromosome"].iloc[0] == "4"
    assert fit.table["strength"].iloc[0] > 2  # 1.1 with its own chromosome in the background
    assert any("leaves out chromosome" in note for note in fit.notes)


def test_many_classes_fit_in_little_memory_and_are_refused_in_less(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1500, 20))
    scores = X[:, :2] @ rng.standard_normal((2, 24)) + rng.gumbel(size=(1500, 24))
    model = qs.SparseNetwork(scores.argmax(axis=1), X, family="multinomial")
    tracemalloc.start()
    fit = model.fit(effort=0.1, n_jobs=1)
    fit.effects()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(fit.needles) == sorted(fit.findings.index) == ["x1", "x2"]
    assert peak < 400e6
    monkeypatch.setattr("qutsparse.memory.memory_limit", lambda: 90e6)
    with pytest.raises(qs.InputError, match="square of the classes"):
        model.fit(effort=0.1, n_jobs=1)
