import gzip
import inspect
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs
from qutsparse.r_link import wire
from qutsparse.r_link.package import from_raw, to_raw

DATA = """
set.seed(1)
x <- matrix(rnorm(60 * 20), 60, dimnames = list(paste0("s", 1:60), paste0("g", 1:20)))
y <- 3 * x[, 2] + rnorm(60)
"""


def holds(r, code):
    return r.r(f"isTRUE({code})")[0]


@pytest.mark.parametrize(
    "code",
    [
        "list(a = c(TRUE, NA), b = c(1L, NA), c = c('g\\u00e8ne', NA, ''), d = NULL, e = raw(3))",
        "data.frame(f = factor(c('b', NA, 'a')), v = c(-Inf, 0.1, NaN), w = 1:3)",
        "list(matrix(0, 0, 3), list(), character(), array(1:8, c(2, 2, 2)))",
    ],
)
def test_the_wire_format_is_rs_own(r, code):
    sent = r.r(f"serialize(original <- {code}, NULL, version = 2)")
    r.globalenv["back"] = to_raw(wire.dumps(wire.loads(from_raw(sent))))
    assert holds(r, "identical(unserialize(back), original)")


def test_missing_values_of_every_type_stay_missing(r):
    code = "data.frame(l = TRUE, i = 1L, d = 1, s = 'a', f = factor('a'))[c(NA, 1), ]"
    frame = qs.r.to_python(r.r(code))
    assert frame.isna().to_numpy().tolist() == [[True] * 5, [False] * 5]
    assert np.isnan(qs.r.to_python(r.r("matrix(c(1L, NA), 1)"))).tolist() == [[False, True]]
    with pytest.raises(qs.InputError, match="class 'function'"):
        qs.r.to_python(r.r("function() 1"))


def test_r_tables_are_accepted_as_input(r):
    r.r(DATA)
    res = qs.SparseLinear(r.r("y"), r.r("x")).fit()
    assert res.needles == ["g2"]
    assert res.fittedvalues.index[0] == "s1"
    pd.testing.assert_series_equal(res.predict(r.r("as.data.frame(x[, 20:1])")), res.fittedvalues)
    cars = qs.SparseLinear.from_formula("mpg ~ .", r.r("transform(mtcars, cyl = factor(cyl))"))
    assert "cyl[T.8]" in cars.exog_names


def test_both_routes_give_one_object(r):
    r.r(DATA + "fit <- qutsparse(x, y)")
    res = qs.SparseNetwork(r.r("y"), r.r("x")).fit()
    r.globalenv["converted"] = qs.r.to_r(res)
    assert holds(r, "identical(class(fit), class(converted))")
    r.r("shared <- setdiff(names(converted), 'model')")
    assert holds(r, "identical(fit[shared], converted[shared])")
    assert holds(r, "all.equal(predict(converted, x), fitted(fit))")
    assert holds(r, "identical(tidy(converted)$term, 'g2')")
    assert qs.r.to_python(r.r("fit")).lam == res.lam


def test_rows_without_labels_count_from_one(r):
    X = np.random.default_rng(0).normal(size=(40, 3))
    res = qs.SupportVectorMachine(X[:, 0] > 0, X).fit(C=1)
    r.globalenv["fit"] = qs.r.to_r(res)
    assert list(r.r("fit$support_vectors")) == [row + 1 for row in res.support_vectors]
    assert holds(r, "identical(predict(fit), fitted(fit))")


def test_embedded_r_compares_and_gets_conditions(r):
    r.r(DATA + "fit <- sparse_linear(y ~ ., data.frame(y, x))")
    assert r.r("compare_baselines(fit, 'glmnet')$needles$glmnet_1se")[0] == "g2"
    caught = r.r("tryCatch(qutsparse(x, y[-1]), qutsparse_input_error = conditionMessage)")
    assert caught[0] == "y has 59 labels but x has 60. It lacks 's1'."


def test_a_worker_thread_can_convert(needs_r):
    res = qs.qut(np.eye(9), draws=100)
    with ThreadPoolExecutor(2) as pool:
        converted = list(pool.map(qs.r.to_r, [res] * 4))
    assert [value.rx2("lambda")[0] for value in converted] == [res.lam] * 4


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("qutsparse", "SparseNetwork"),
        ("sparse_linear", "SparseLinear"),
        ("sparse_additive", "SparseAdditive"),
        ("support_vector_machine", "SupportVectorMachine"),
        ("qut", "qut"),
    ],
)
def test_r_has_pythons_arguments_and_defaults(r, name, original):
    build = getattr(qs, original)
    python = dict(inspect.signature(build).parameters)
    if hasattr(build, "fit"):
        python |= list(inspect.signature(build.fit).parameters.items())[1:]
    renamed = {"x": "exog", "y": "endog", "lambda": "lam", "nfolds": "folds", "foldid": "folds"}
    formals = {
        renamed.get(key, key): value for key, value in r.r(f"as.list(formals({name}))[-1]").items()
    }
    assert {"exog", *formals} - {"data", "assay", "subset", "na.action"} == set(python) - {"layer"}
    for key, value in formals.items():
        assert value is r.NULL or value[0] == python[key].default


def test_riboflavin_has_the_same_needles_by_every_route(
    r, r_library, riboflavin, public_data, tmp_path
):
    res = qs.SparseNetwork(*riboflavin).fit(seed=3)
    assert res.needles
    file = public_data("riboflavin.RData").as_posix()
    fitting = f"load({file!r}); fit <- qutsparse(y ~ x, riboflavin, seed = 3)"
    assert list(r.r(f"{fitting}; fit$needles")) == res.needles

    qs.r.write_rds(res, tmp_path / "fit.rds")
    script = f"""
        library(qutsparse, lib.loc = {r_library!r}); {fitting}
        stopifnot(all.equal(predict(readRDS("fit.rds"), riboflavin), fitted(fit)))
        writeLines(fit$needles)
    """
    (tmp_path / "fit.R").write_text(script)
    # rpy2 marks the environment of this process, which would tell reticulate to join its Python.
    env = {key: value for key, value in os.environ.items() if "SESSION_INITIALIZED" not in key}
    env["RETICULATE_PYTHON"] = sys.executable
    done = subprocess.run(
        ["Rscript", "fit.R"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout.split() == res.needles, done.stderr


@pytest.mark.parametrize("model", [qs.SparseNetwork, qs.SparseLinear, qs.SparseAdditive])
def test_a_fit_goes_to_r_without_its_rows(r, model, genes, tmp_path):
    y, X = (part.rename(index="PATIENT{}".format) for part in genes)
    res = model(y, X).fit(draws=300)
    qs.r.write_rds(res, tmp_path / "rows.rds", remove_data=False)
    assert b"PATIENT" in gzip.decompress((tmp_path / "rows.rds").read_bytes())
    qs.r.write_rds(res, tmp_path / "fit.rds")
    assert b"PATIENT" not in gzip.decompress((tmp_path / "fit.rds").read_bytes())
    res.save(tmp_path / "fit")
    for fit in (r.r.readRDS(str(tmp_path / "fit.rds")), qs.r.to_r(qs.load(tmp_path / "fit"))):
        r.globalenv["fit"] = fit
        assert qs.r.to_python(fit).rows is None
        assert holds(r, "!any(rapply(unclass(fit), NROW) == 80)")
        r.r("new <- matrix(1:40 / 20, 2, dimnames = list(NULL, paste0('g', 0:19)))")
        np.testing.assert_allclose(r.r("predict(fit, new)"), res.predict(r.r("new")))


def test_no_other_result_goes_to_r_with_rows(genes, tmp_path):
    y, X = (part.rename(index="PATIENT{}".format) for part in genes)
    res = qs.SparseLinear(y, X).fit(draws=200)
    for result in (
        res.threshold,
        res.model.path(folds=3),
        res.compare([], folds=3),
        res.stability(subsamples=4),
    ):
        qs.r.write_rds(result, tmp_path / "result.rds")
        content = gzip.decompress((tmp_path / "result.rds").read_bytes())
        fields = wire.loads(content)
        saved = ZipFile(io.BytesIO(fields.values[-1].values))
        arrays = [np.load(saved.open(name)) for name in saved.namelist()[1:]]
        assert b"PATIENT" not in content + saved.read("model.json")
        assert not any(len(y) in array.shape for array in arrays)
