"""New rows get the checks that the rows of the fit got, and dates and statuses are read alike."""

import numpy as np
import pandas as pd
import pytest

import qutsparse as qs

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize(("column", "code"), [("g1", -999), ("g1", 9999), ("g2", -99)])
def test_a_code_for_missing_is_named(genes, column, code, average):
    res = qs.SparseNetwork(*genes, unpenalized="g2").fit()
    new = genes[1][:4].copy()
    res.predict(new, average=average)
    new.loc["s2", column] = code
    with pytest.warns(qs.DataWarning, match=rf"{code} in '{column}' \(rows 's2'\)"):
        res.predict(new, average=average)


def test_a_needle_that_is_wholly_missing_is_not_filled_in_silence(genes):
    res = qs.SparseNetwork(*genes, missing="impute").fit()
    new = genes[1].assign(g1=np.nan)
    with pytest.raises(qs.InputError, match="no value of 'g1'"):
        res.predict(new[:2])
    at_the_mean = res.predict(new[:1].assign(g1=genes[1].g1.mean()))
    with pytest.warns(qs.DataWarning, match="no value of 'g1', so the fit's mean"):
        pd.testing.assert_series_equal(res.predict(new[:1]), at_the_mean)


def test_counts_that_are_already_logged_are_noticed():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(20, (100, 40)))
    y = (counts[1] - 20) / 3 + rng.standard_normal(100)
    res = qs.SparseNetwork(y, counts, normalize="log_cpm").fit()
    shares = counts.div(counts.sum(axis=1), axis=0)
    for same in (shares, 100 * shares, 1e6 * shares):
        np.testing.assert_allclose(res.predict(same), res.fittedvalues)
    with pytest.raises(qs.InputError, match="look like logarithms"):
        res.predict(np.log2(1 + counts[:3]))
    with pytest.warns(qs.DataWarning, match="look like logarithms"):
        qs.SparseNetwork(y, np.log2(1 + counts), normalize="log_cpm")


@pytest.mark.parametrize(
    "written",
    [
        lambda days: days,
        lambda days: days.dt.date,
        lambda days: days.dt.tz_localize("UTC"),
        *(
            lambda days, form=form: days.dt.strftime(form)
            for form in ("%F", "%d/%m/%Y", "%m/%d/%Y")
        ),
        lambda days: days.dt.strftime("%d-%b-%Y"),
    ],
)
def test_dates_are_a_time_in_days(genes, written):
    y, X = genes
    days = pd.Series(18_700 + np.random.default_rng(1).integers(0, 400, 80), X.index)
    dated = X.assign(drawn=written(pd.to_datetime(days, unit="D")))
    expected = qs.SparseLinear(y + days / 60, X.assign(drawn=days), unpenalized="drawn").fit()
    res = qs.SparseLinear(y + days / 60, dated, unpenalized="drawn").fit()
    pd.testing.assert_series_equal(res.params, expected.params)
    pd.testing.assert_series_equal(res.predict(dated), expected.fittedvalues)


def test_dates_that_can_be_read_two_ways_are_refused(genes):
    y, X = genes
    with pytest.raises(qs.InputError, match="01/02/2024 in 'drawn' may have its day or its month"):
        qs.SparseLinear(y, X.assign(drawn=np.resize(["01/02/2024", "03/04/2024"], 80)))


@pytest.mark.parametrize(
    ("heading", "censored", "event"),
    [
        ("OS_STATUS", "0:LIVING", "1:DECEASED"),
        ("DFS_STATUS", "0:DiseaseFree", "1:Recurred/Progressed"),
        ("vital_status", "Alive", "Dead"),
        ("status", "censored", "EVENT"),
        ("relapsed", "no", "Yes"),
        ("is_alive", "yes", "no"),
        ("status", "0", "1"),
    ],
)
def test_a_status_in_words_gives_the_fit_of_zeros_and_ones(genes, heading, censored, event):
    y, X = genes
    happened = np.arange(80) % 4 > 0
    expected = qs.SparseLinear(np.exp(-y), X, family="cox", status=happened)
    for kind in (object, "category"):
        words = pd.Series(np.where(happened, event, censored), X.index, kind)
        model = qs.SparseLinear(
            np.exp(-y), X.assign(**{heading: words}), family="cox", status=heading
        )
        np.testing.assert_array_equal(model.design.response.status, expected.design.response.status)


@pytest.mark.parametrize("heading", ["recurrence_free", "no relapse", "not_dead", "not_censored"])
def test_yes_and_no_under_a_negated_heading_are_refused(genes, heading):
    y, X = genes
    X = X.assign(**{heading: np.resize(["yes", "no"], 80)})
    with pytest.raises(qs.InputError, match="could mean an event or none"):
        qs.SparseLinear(np.exp(-y), X, family="cox", status=heading)


def test_true_under_the_heading_alive_is_an_event_with_a_warning(genes):
    y, X = genes
    alive = np.arange(80) % 4 > 0
    with pytest.warns(qs.DataWarning, match="'alive', 1 or True is taken for an event"):
        model = qs.SparseLinear(np.exp(-y), X.assign(alive=alive), family="cox", status="alive")
    np.testing.assert_array_equal(model.design.response.status, alive)


def test_a_status_that_could_mean_either_is_refused(genes):
    y, X = genes
    with pytest.raises(qs.InputError, match="'yes', 'no', which could mean an event or none"):
        qs.SparseLinear(np.exp(-y), X, family="cox", status=np.resize(["yes", "no"], 80))
