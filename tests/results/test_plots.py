"""The figures: what they draw, and that they draw for every kind of fit."""

import io
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import qutsparse as qs
from qutsparse.results.plots import figures_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
NAMES = ["$a^$", "_b", r"c\$", "d", "e"]


def words(figure):
    """Every piece of text in the figure, as it is drawn."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    root = ElementTree.fromstring(file.getvalue())
    return ["".join(node.itertext()) for node in root.iter("{http://www.w3.org/2000/svg}text")]


def without_data(res):
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A support vector machine predicts", qs.DataWarning)
        res.save(file)
    return qs.load(file.getvalue())


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 5)) * [1, 1, 10, 1, 1] + [0, 0, 50, 0, 0], columns=NAMES)
    X["site"] = rng.choice(["east", "north", "south"], 300)
    signal = 2 * abs(X[NAMES[0]] - X._b) + 0.1 * X[NAMES[2]] + 2 * (X.site == "south")
    return (signal + 0.3 * rng.normal(size=300)).rename("$y$"), X


@pytest.fixture(scope="module")
def network(data):
    return qs.SparseNetwork(*data).fit()


@pytest.mark.parametrize("kind", ["importance", "effects", "surfaces", "network"])
def test_names_stay_text(network, kind):
    drawn = words(without_data(network).plot(kind))
    assert {"$a^$", "_b"} <= set(drawn)
    assert kind == "surfaces" or r"c\$" in drawn
    assert any("$y$" in text for text in drawn)


def test_the_null_marks_the_threshold_and_the_data(network):
    panel, threshold = network.plot("null").axes[0], network.threshold
    assert [line.get_xdata()[0] for line in panel.lines] == [threshold.lam, threshold.observed]
    assert panel.patches[0].get_data().values.sum() == len(threshold.draws)


def test_bars_are_the_importances_in_order(network):
    bars = sorted(network.plot().axes[0].patches, key=lambda bar: bar.get_y())
    np.testing.assert_allclose([bar.get_width() for bar in bars], network.table.importance)


def test_effects_are_the_true_ones_in_the_users_units(network, data):
    panels = dict(zip(network.needles, network.plot("effects").axes, strict=True))
    x, effect = panels[NAMES[2]].lines[0].get_data()
    column = data[1][NAMES[2]]
    np.testing.assert_allclose(x[[0, -1]], [column.min(), column.max()])
    np.testing.assert_allclose(effect, 0.1 * (x - column.mean()), atol=0.15)
    np.testing.assert_allclose(panels[NAMES[2]].collections[0].get_offsets()[:, 0], column)
    levels = panels["site"].lines[0].get_ydata()
    assert [t.get_text() for t in panels["site"].get_xticklabels()] == ["east", "north", "south"]
    np.testing.assert_allclose(levels - levels[0], [0, 0, 2], atol=0.15)


def test_the_surface_is_the_average_prediction(data):
    y, X = (part.iloc[:200] for part in data)
    res = qs.SparseNetwork(y, X).fit()
    panel, _ = res.plot("surfaces").axes
    across, up = (text.replace(r"\$", "$") for text in (panel.get_xlabel(), panel.get_ylabel()))
    assert {across, up} == set(NAMES[:2])
    corner = res.predict(X.assign(**{across: X[across].max(), up: X[up].min()})).mean()
    assert panel.collections[0].get_array()[0, -1] == pytest.approx(corner - res.predict().mean())


@pytest.mark.parametrize("model", ["SparseNetwork", "SparseLinear", "SparseAdditive"])
def test_an_empty_fit_explains_itself(model, data):
    res = getattr(qs, model)(*data).fit(lam=1e6)
    assert list(figures_of(res, None, empty=False)) == ["findings", "volcano", "residuals"]
    for kind in ("importance", "effects"):
        assert any("No feature cleared" in text for text in words(res.plot(kind)))
    assert "Residual" in words(res.plot("residuals"))


@pytest.mark.parametrize("family", ["binomial", "multinomial", "cox"])
def test_every_family_draws(family, data):
    y, X = data
    endog, options = pd.qcut(y, 2 if family == "binomial" else 3, labels=False), {}
    if family == "cox":
        endog, options = np.exp(-y / 2), {"status": np.arange(300) % 4 > 0}
    res = qs.SparseAdditive(endog, X, family=family, unpenalized=["d"], **options).fit()
    assert r"c\$" in words(res.plot("effects"))
    assert ("Deviance residual" if options else "Calibration") in words(res.plot("residuals"))


def test_a_computed_term_of_several_columns_draws(data):
    y, X = data
    frame = pd.DataFrame({"y": y, "c": X[NAMES[2]]})
    res = qs.SparseLinear.from_formula("y ~ bs(c, df=4)", frame, penalty="group").fit()
    assert (np.diff(res.plot("effects").axes[0].lines[0].get_ydata()) >= 0).all()


def test_many_needles_are_cut_and_do_not_overlap():
    rng = np.random.default_rng(0)
    res = qs.SparseLinear(rng.normal(size=60), rng.normal(size=(60, 45)), penalty="ridge").fit(
        lam=1
    )
    figure = res.plot("importance")
    assert "Needles by importance (the first 40 of 45 needles)" in words(figure)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 40


@pytest.mark.parametrize("penalty", ["lasso", "subset"])
def test_the_path_marks_the_fit(penalty, data):
    res = qs.SparseLinear(*data, penalty=penalty).fit(lam="cv", folds=3)
    figure = res.plot("path")
    assert {"_b", "$a^$", "this fit"} <= set(words(figure))
    assert figure.axes[1].lines[-1].get_xdata()[0] == (res.size or res.lam)
    np.testing.assert_allclose(figure.axes[1].lines[0].get_ydata(), res.path.table.cv_error)
    assert "this fit" not in words(res.path.plot())


def test_kinds_that_refit_need_the_data(data):
    res = qs.SparseLinear(*data).fit(draws=200)
    for kind in ("path", "stability"):
        assert r"c\$" in words(res.plot(kind))
    for kind in ("path", "stability", "comparison"):
        with pytest.raises(qs.InputError, match="needs the data"):
            without_data(res).plot(kind)


@pytest.mark.parametrize("kind", ["path", "nul", 3])
def test_an_unknown_kind_lists_the_known_ones(network, kind):
    with pytest.raises(qs.InputError, match="It has 'importance', 'findings', 'modules'"):
        network.plot(kind)


@pytest.mark.parametrize(("columns", "classes"), [(1, 2), (2, 2), (2, 3), (6, 3)])
def test_support_vectors_are_the_filled_points(columns, classes, data):
    y, X = data
    labels = pd.qcut(y, classes, labels=["$u$", "_v", "w"][:classes])
    res = qs.SupportVectorMachine(labels, X.iloc[:, :columns], loss="double_hinge").fit(C=10)
    for fit, kind in (
        (res, "scores"),
        (res, "support_vectors"),
        (without_data(res), "support_vectors"),
    ):
        figure = fit.plot(kind)
        points = [line for line in figure.axes[0].lines if line.get_linestyle() == "None"]
        filled = [line for line in points if line.get_markerfacecolor() != "none"]
        assert sum(len(line.get_xdata()) for line in filled) == res.n_support
    assert {"$u$", "_v"} <= set(words(figure))


def test_learned_kernels_and_the_choice_of_cost_draw():
    X = np.random.default_rng(0).normal(size=(40, 2))
    grams = [np.outer(column, column) for column in X.T]
    res = qs.SupportVectorMachine(X[:, 0] > 0, grams, kernel="precomputed").fit(folds=2)
    assert list(figures_of(res, None)) == ["scores", "kernels", "cv"]
    widths = [bar.get_width() for bar in res.plot("kernels").axes[0].patches]
    np.testing.assert_allclose(widths, res.weights)
    np.testing.assert_allclose(
        res.plot("cv").axes[0].lines[0].get_ydata().astype(float), res.cv.loss
    )


def test_a_study_is_a_heat_map_or_one_for_each_method():
    def first_if_long(sample):
        return sample.support if len(sample.y) > 30 else ()

    methods = {"long": first_if_long, "never": lambda sample: ()}
    scenarios = [qs.studies.scenario(s, n=n, p=9) for s in ("L2", "L1") for n in (20, 40, 100)]
    study = qs.studies.run(scenarios, methods, repetitions=2)
    maps = [panel.images[0].get_array().tolist() for panel in study.plot().axes[:2]]
    assert maps == [[[0, 1, 1]] * 2, [[0, 0, 0]] * 2]
    assert {"L2 p=9", "n=100", "Exact recovery, mean of 2 runs"} <= set(words(study.plot()))
    study = qs.studies.run(scenarios[1:4], methods, repetitions=1)
    assert study.plot("selected").axes[0].images[0].get_array().tolist() == [[2, 0], [2, 0], [0, 0]]
    assert "none" in words(study.plot("prediction_error"))
    with pytest.raises(qs.InputError, match="exact_recovery"):
        study.plot("recovery")


def test_a_figure_shows_in_a_notebook(network):
    figure = network.plot()
    assert isinstance(figure, Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_drawing_needs_no_pyplot():
    code = (
        "import io, sys; from qutsparse.results.plots.style import message;"
        "message('a', 'b').savefig(io.BytesIO()); print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
