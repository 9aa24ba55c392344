"""Open a saved model, and read from a new file the columns that it needs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import qutsparse as qs

from ..errors import InputError
from . import output
from .beside import with_blocks

_MATRIX_FILES = (".bed", ".h5ad")


def load_model(path: Path) -> Any:
    """A saved fit, from its file or from the folder that `fit --out` wrote."""
    return qs.load(path / output.MODEL if path.expanduser().is_dir() else path)


def read_features(file: str, inputs: Any, further: list[str], options: dict[str, Any]) -> Any:
    """The columns that a fit needs, with labels such as 01 kept as the text that the fit saw."""
    columns = list(dict.fromkeys([*map(str, inputs.needed), *further]))
    options = _as_fitted(file, inputs, columns, options)
    if not columns:
        # A fit without needles needs no column, but any feature shows which way the file lies.
        with suppress(InputError):
            first = [str(inputs.coding.names[0])]
            return qs.files.read_table(file, columns=first, **options)
    fitted = [str(name) for name in inputs.coding.names]
    return qs.files.read_table(file, columns=columns, fitted=fitted, **options)


def without_columns(inputs: Any) -> Any:
    """A copy of `inputs` that asks for no feature and no covariate."""
    nothing = inputs.columns[:0]
    return replace(inputs, columns=nothing, covariates=replace(inputs.covariates, columns=nothing))


def read_joined(
    file: str, other: str, inputs: Any, further: list[str], options: dict[str, Any]
) -> Any:
    """The features of one file, with the covariates from another."""
    from ..files.reader import read_with_covariates

    names = [*_covariates(inputs), *further]
    if not names:
        raise InputError("--response gives the covariates, and this model has none.")
    return read_with_covariates(file, other, names, **_as_fitted(file, inputs, names, options))


def read_with_target(
    file: str,
    target: str,
    inputs: Any,
    roles: dict[str, str],
    options: dict[str, Any],
    blocks: Sequence[str] = (),
) -> tuple[Any, Any, dict[str, str]]:
    """The response, the features, and the columns of `roles` as the features spell them."""
    from ..files.names import find

    joined = "response" in options or "response_sheet" in options
    if not joined and not blocks and not file.lower().endswith(_MATRIX_FILES):
        X = output.numbered(read_features(file, inputs, [target, *roles.values()], options))
        return X[target], X, roles
    keep = [*_covariates(inputs), *roles.values()]
    options = _as_fitted(file, inputs, list(map(str, inputs.needed)), options)
    y, X = qs.files.read(file, target, keep=keep, **options)
    beside = X.samples.columns if isinstance(X, qs.files.Measurements) else [y.name]
    names = [*X.columns.tolist(), *beside]
    spelled = {role: names[find(name, names)] for role, name in roles.items()}
    return y, with_blocks(X, file, blocks, options), spelled


def _covariates(inputs: Any) -> list[str]:
    return list(map(str, inputs.coding.sources(inputs.covariates.columns)))


def _as_fitted(
    file: str, inputs: Any, columns: list[str], options: dict[str, Any]
) -> dict[str, Any]:
    """Add the options that read a new file as the fit's was read: its layer and its factors."""
    labelled = {
        str(coded.name)
        for special in inputs.coding.special.values()
        for coded in getattr(special, "categories", [special])
        if any(isinstance(level, str) for level in coded.levels)
    }
    categorical = [*options.get("categorical", ()), *labelled.intersection(columns)]
    options = options | {"categorical": categorical}
    if inputs.coding.layer is not None and file.lower().endswith(".h5ad"):
        options.setdefault("layer", inputs.coding.layer)
    return options
