"""An AnnData and its file give what the same counts in a frame give."""

import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_matrix

import qutsparse as qs
from qutsparse.cli import main
from qutsparse.matrix.sparse import Sparse

N, P = 400, 120
OPTIONS = {"normalize": "log_cpm", "unpenalized": ["age"], "clusters": "donor"}


@pytest.fixture
def cells():
    anndata, rng = pytest.importorskip("anndata"), np.random.default_rng(0)
    counts = rng.poisson(0.3, (N, P)).astype(np.float32)
    obs = pd.DataFrame({"age": rng.uniform(20, 70, N)}, [f"cell{k}" for k in range(N)])
    obs["y"] = 2.0 * (counts[:, 7] > 0) + obs["age"] / 20 + rng.standard_normal(N)
    obs["donor"] = pd.Categorical([f"d{k % 40}" for k in range(N)])
    obs.index = obs.index.astype(object)
    var = pd.DataFrame(index=pd.Index([f"g{j}" for j in range(P)], dtype=object))
    layers = {"counts": csr_matrix(counts)}
    return anndata.AnnData(rng.standard_normal((N, P)), obs, var, layers=layers)


@pytest.mark.parametrize("formula", [False, True])
def test_obs_columns_and_a_layer_by_name(cells, formula, tmp_path):
    frame = cells.to_df("counts").join(cells.obs[["age", "donor"]])
    expected = qs.SparseNetwork(cells.obs["y"], frame, **OPTIONS).fit()
    build, y = (qs.SparseNetwork.from_formula, "y ~ .") if formula else (qs.SparseNetwork, "y")
    fit = build(y, cells, layer="counts", **OPTIONS).fit()
    assert isinstance(fit.model.design.matrix, Sparse)
    assert fit.needles == expected.needles == ["g7"]
    fit.save(tmp_path / "model")
    for own in (fit, qs.load(tmp_path / "model")):
        pd.testing.assert_series_equal(own.predict(cells[:9]), expected.fittedvalues[:9])


def test_x_is_the_default_and_many_responses_are_named(cells):
    cells.obs["other"] = cells.X[:, 3] + np.random.default_rng(1).standard_normal(N)
    assert qs.fit_many(["other", "age"], cells, n_jobs=1).needles == {"other": ["g3"], "age": []}


def test_mistaken_names_are_refused(cells):
    with pytest.raises(qs.InputError, match=r"no layer 'count'.*'counts'"):
        qs.SparseNetwork("y", cells, layer="count")
    with pytest.raises(qs.InputError, match="Did you mean 'donor'"):
        qs.SparseNetwork("y", cells, clusters="Donor")
    with pytest.raises(qs.InputError, match="'g7', which is no column of the samples"):
        qs.SparseNetwork("g7", cells)
    cells.obs["g7"] = 1.0
    with pytest.raises(qs.InputError, match="'g7' names a feature and a column of samples"):
        qs.SparseNetwork("y", cells, unpenalized="g7")
    with pytest.raises(qs.InputError, match="'g7' names a feature and a column of samples"):
        qs.SparseNetwork.from_formula("g7 ~ .", cells)


def test_the_command_line_keeps_the_layer(cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells.write_h5ad("cells.h5ad")
    fit = "fit cells.h5ad --target y --layer counts --normalize log_cpm --unpenalized age --out out"
    for line in (f"{fit} --clusters donor", "predict out cells.h5ad --out new.csv"):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    expected = qs.SparseNetwork("y", cells, layer="counts", **OPTIONS).fit().fittedvalues
    np.testing.assert_allclose(pd.read_csv("new.csv").iloc[:, 1], expected)
    (tmp_path / "cut.h5ad").write_bytes((tmp_path / "cells.h5ad").read_bytes()[:5000])
    with pytest.raises(qs.InputError, match="cut short"):
        qs.files.read("cut.h5ad", "y")


def test_without_anndata_the_error_installs_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    (tmp_path / "x.h5ad").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    with pytest.raises(qs.InputError, match=r"pip install 'qutsparse\[anndata\]'"):
        qs.files.read(tmp_path / "x.h5ad", "y")


def test_only_an_anndata_has_layers():
    with pytest.raises(qs.InputError, match="layer= picks a layer of an AnnData"):
        qs.SparseNetwork(np.arange(9.0), np.eye(9), layer="counts")


def test_raw_is_taken_as_features_or_as_a_layer(cells):
    cells.raw = type(cells)(cells.layers["counts"], cells.obs, cells.var)
    fewer = cells[:, :5].copy()
    expected = qs.SparseLinear("y", cells, layer="counts", clusters="donor").fit(draws=300)
    for exog, layer in ((fewer.raw, None), (fewer, "raw")):
        fit = qs.SparseLinear("y", exog, layer=layer, clusters="donor").fit(draws=300)
        assert fit.needles == ["g7"]
        np.testing.assert_allclose(fit.predict(fewer), expected.fittedvalues)


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_repeated_gene_names_are_numbered(cells, tmp_path):
    cells.var_names = pd.Index(["g7", *cells.var_names[1:]], dtype=object)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    with pytest.warns(qs.DataWarning, match=r"'g7 \(2\)'"):
        pair = qs.files.read(tmp_path / "cells.h5ad", "y", layer="counts")
    assert qs.SparseLinear(*pair, clusters="donor").fit(draws=300).needles == ["g7 (2)"]
