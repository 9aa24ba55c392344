"""Who benefits: the modifiers of a treatment."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import qutsparse as qs


def trial(seed=0, n=300, p=30, arms=("control", "drug")):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, p))).add_prefix("g")
    return X.assign(age=rng.normal(50, 10, n), arm=rng.choice(arms, n)), rng


@pytest.fixture(scope="module")
def modified():
    """g1 and g2 matter alike in both arms. g3 and the covariate change the drug's effect."""
    X, rng = trial()
    benefit = 0.5 + X.g3 + 0.1 * (X.age - 50)
    y = 2 * X.g1.abs() + X.g2 + ((X.arm == "drug") - 0.5) * benefit + 0.5 * rng.normal(size=300)
    return y, X, benefit, qs.SparseNetwork(y, X, treatment="arm", unpenalized="age").fit()


def test_modifiers_are_told_from_features_that_matter_in_every_arm(modified):
    *_, res = modified
    assert set(res.modifiers.index) == {"g3", "age"}
    assert set(res.findings.index) == {"g1", "g2"}
    assert "g3 changes the effect of arm" in " ".join(res.summary().lead)


@pytest.mark.parametrize("average", [False, True])
def test_the_benefit_is_the_difference_between_the_arms_predictions(modified, average):
    _, X, benefit, res = modified
    each = [res.predict(X, treatment=arm, average=average) for arm in ("control", "drug")]
    found = res.predict(X.drop(columns="arm"), which="benefit", average=average)
    assert found.to_numpy() == pytest.approx(each[1] - each[0], abs=1e-6)
    assert np.sqrt(np.mean((found - benefit) ** 2)) < 0.2
    assert res.predict(which="benefit", average=average).to_numpy() == pytest.approx(found)
    assert res.predict(average=average).to_numpy() == pytest.approx(res.predict(X, average=average))


def test_the_slope_in_each_arm_is_that_of_least_squares():
    X, rng = trial(n=600, arms=(0, 1, 2))
    y = X.g1 * X.arm + 0.5 * X.arm + rng.standard_normal(600)
    res = qs.SparseLinear(y, X, penalty="concave", treatment="arm").fit()
    theirs = smf.ols("y ~ C(arm) + C(arm):g1", X.assign(y=y)).fit()
    rows = res.effects().query("role == 'modifier'")
    assert rows.index.tolist() == ["g1 | arm = 0", "g1 | arm = 1", "g1 | arm = 2"]
    assert rows["estimate"].to_numpy() == pytest.approx(theirs.params.iloc[-3:], abs=0.01)
    widths = (rows["high"] - rows["low"]).to_numpy()
    assert widths == pytest.approx(np.diff(theirs.conf_int().iloc[-3:])[:, 0], rel=0.15)
    assert res.predict(X, which="benefit").columns.tolist() == [1, 2]


@pytest.mark.parametrize("family", ["binomial", "multinomial", "ordinal", "cox"])
def test_every_family_finds_a_modifier_with_no_main_effect(outcome, family):
    X, rng = trial(n=500)
    y, arguments = outcome(family, 3 * ((X.arm == "drug") - 0.5) * X.g3, rng)
    res = qs.SparseNetwork(y, X, treatment="arm", **arguments).fit()
    assert res.modifiers.index.tolist() == ["g3"]
    assert "No signal" not in str(res.summary())
    benefit = np.asarray(res.predict(X, which="benefit")).reshape(500, -1)[:, -1]
    assert np.corrcoef(benefit, X.g3)[0, 1] > 0.99
    assert len(res.plot("benefit").axes) == 1


@pytest.mark.parametrize("family", ["gaussian", "binomial", "cox"])
def test_a_curved_main_effect_that_the_model_misses_passes_for_no_modifier(
    outcome, check_rate, family
):
    def alarms():
        for seed in range(500):
            X, rng = trial(seed, n=120, p=8, arms=(0, 0, 1))
            y, arguments = outcome(family, X.g1**2 + X.arm - 1.3, rng)
            model = qs.SparseLinear(y, X, treatment="arm", **arguments)
            res = model.fit(draws=200, n_jobs=1, effort=0.1)
            yield res.answers.get("modification").p_value <= 0.05

    check_rate(alarms())


def test_a_saved_fit_keeps_its_modifiers_and_validates_them(modified):
    y, X, _, res = modified
    res.save(file := io.BytesIO())
    loaded = qs.load(file.getvalue())
    pd.testing.assert_frame_equal(loaded.modifiers, res.modifiers)
    assert loaded.predict(X, which="benefit").equals(res.predict(X, which="benefit"))
    new, rng = trial(1)
    centred = (new.arm == "drug") - 0.5
    again = centred * (new.g3 - 0.1 * (new.age - 50)) + 0.5 * rng.standard_normal(300)
    table = loaded.validate(again, new).replication
    held = table[table.index.str.startswith("modifier")].set_index("feature")["replicated"]
    assert held.to_dict() == {"g3": True, "age": False}
    assert loaded.validate(y, X).replication.loc["predicted benefit", "replicated"]


def test_arms_may_come_as_values_beside_an_array_or_in_a_formula():
    X, rng = trial()
    y = 2 * (X.arm == "drug") * X.g3 + rng.standard_normal(300)
    values = X.drop(columns="arm").to_numpy()
    named = qs.SparseNetwork(y, X, treatment="arm").fit()
    plain = qs.SparseNetwork(y.to_numpy(), values, treatment=X.arm.to_numpy()).fit()
    assert plain.modifiers.index.tolist() == ["x4"]
    assert plain.predict(values, which="benefit") == pytest.approx(named.predict(which="benefit"))
    assert plain.predict(values, treatment=X.arm.to_numpy()) == pytest.approx(named.predict())
    with pytest.raises(qs.InputError, match="treatment="):
        plain.predict(values)
    formula = qs.SparseNetwork.from_formula("y ~ g2 + g3", X.assign(y=y), treatment="arm").fit()
    assert formula.modifiers.index.tolist() == ["g3"]


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda X: "drug", {}, "two arms or more, but has only 'drug'"),
        (lambda X: np.arange(300) < 3, {}, "the arm True has 3"),
        (lambda X: X.age, {}, "300 different values"),
        (lambda X: np.arange(300) // 150, {"strata": np.arange(300) // 50}, "every stratum"),
    ],
)
def test_a_treatment_that_can_show_nothing_is_refused(change, options, cause):
    X, rng = trial()
    with pytest.raises(qs.InputError, match=cause):
        qs.SparseNetwork(rng.normal(size=300), X.assign(arm=change(X)), treatment="arm", **options)


def test_a_fit_without_a_treatment_has_no_benefit(genes):
    res = qs.SparseLinear(*genes).fit()
    with pytest.raises(qs.InputError, match="treatment="):
        res.predict(genes[1], which="benefit")
