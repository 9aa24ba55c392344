"""The built-in methods of a study."""

import inspect
from dataclasses import dataclass
from typing import Any

import qutsparse as qs

from ..baselines.sample import Sample
from ..errors import InputError

_PENALTIES = ("lasso", "concave", "group", "coop", "adaptive", "lhalf", "subset", "ridge")
_BASELINES = ("lasso_qut", "lasso_cv", "lasso_zero", "glmnet", "glmnet_1se", "glmnet_min")
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "network": ("SparseNetwork", {}),
    "paper": ("SparseNetwork", {"method": "paper"}),
    "additive": ("SparseAdditive", {}),
    **{penalty: ("SparseLinear", {"penalty": penalty}) for penalty in _PENALTIES},
}


@dataclass(frozen=True)
class Method:
    """One of the package's models with its options: call it with a sample."""

    name: str
    model: str
    options: dict[str, Any]
    fit: dict[str, Any]

    def __call__(self, sample: Sample) -> Any:
        model = getattr(qs, self.model)(sample.y, sample.X, **(sample.arguments | self.options))
        # Repetitions are what runs in parallel, so each fit keeps to one thread.
        return model.fit(**({"seed": sample.seed, "n_jobs": 1, "progress": False} | self.fit))


def method(name: str, *, fit: dict[str, Any] | None = None, **options: Any) -> Any:
    """A built-in method: "network", "paper", "additive", a penalty of `SparseLinear` or a baseline.

    `options` go to the model's constructor and `fit` to its `fit`, as in
    `method("paper", hidden=8, fit={"starts": 10})`.
    """
    if name in _BASELINES:
        from .baselines import BaselineMethod

        if fit or options:
            raise InputError(f"The baseline {name!r} takes no options.")
        return BaselineMethod("glmnet_1se" if name == "glmnet" else name)
    if name not in MODELS:
        known = ", ".join([*MODELS, *_BASELINES])
        raise InputError(f"There is no method {name!r}. The methods are {known}.")
    model, preset = MODELS[name]
    fit = fit or {}
    model_class = getattr(qs, model)
    for given, taker in ((options, model_class), (fit, model_class.fit)):
        if unknown := sorted(set(given) - set(inspect.signature(taker).parameters)):
            raise InputError(f"{taker.__qualname__} has no argument {unknown[0]!r}.")
    label = " ".join([name, *(f"{key}={value}" for key, value in (options | fit).items())])
    return Method(label, model, preset | options, fit)
