"""From the `kernel` argument of a support vector machine to checked kernels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from ..design.coding import Coding, refuse_non_finite
from ..design.containers import as_table
from ..design.design import Design
from ..design.table import Table
from ..errors import InputError
from ..fitted.svm_kernels import SETTINGS, Kernel
from ..kernels.svm_gram import StoredGram
from ..options import check_choice, check_count, check_positive
from ..wording import listed, plain

_ALIASES = {"rbf": "gaussian", "poly": "polynomial"}
_HIGHEST_DEGREE = 100
# Relative to a matrix's largest entry: enough for one kept in float32 or written with six digits.
_ROUNDING = 1e-5
# The check for negative eigenvalues is cubic, so it looks at no more rows than this.
_ROWS_CHECKED = 2000


def read_entries(kernel: Any, settings: dict[str, Any]) -> list[dict[str, Any]]:
    """One dict for each kernel listed, with the model's `settings` where it has none of its own."""
    given = list(kernel) if isinstance(kernel, list | tuple) else [kernel]
    if not given:
        raise InputError("kernel is an empty list. Name at least one kernel.")
    shared = {name: value for name, value in settings.items() if value is not None}
    entries = []
    for item in given:
        if not isinstance(item, str | Mapping):
            raise InputError(
                "A kernel is a name or a dict such as {'kernel': 'gaussian', 'gamma': 0.1}, not a "
                f"{type(item).__name__}. Give matrices as exog, with kernel='precomputed'."
            )
        entry = {"kernel": item} if isinstance(item, str) else dict(item)
        name = check_choice("kernel", entry.get("kernel"), [*SETTINGS, *_ALIASES])
        kind = _ALIASES.get(name, name)
        entry["kernel"] = kind
        allowed = ["kernel", "name", "group", *SETTINGS[kind]]
        if kind != "precomputed":
            allowed.append("columns")
        if unknown := [key for key in entry if key not in allowed]:
            raise InputError(f"A {kind} kernel takes {listed(allowed)}, not {listed(unknown)}.")
        entries.append({key: shared[key] for key in SETTINGS[kind] if key in shared} | entry)
    kinds = {entry["kernel"] for entry in entries}
    if "precomputed" in kinds and len(kinds) > 1:
        raise InputError("Precomputed kernels cannot be mixed with others. Precompute them all.")
    if unused := set(shared).difference(*(SETTINGS[kind] for kind in kinds)):
        raise InputError(f"{listed(sorted(unused))} has no meaning for {listed(sorted(kinds))}.")
    return entries


def build_kernels(
    entries: list[dict[str, Any]], design: Design, table: Table
) -> tuple[Kernel, ...]:
    """The kernels of the entries. With `groups=`, each entry gives one for each group."""
    kernels = []
    if design.group_names is None:
        for entry in entries:
            columns = None
            name = entry["kernel"]
            if entry.get("columns") is not None:
                wanted = np.ravel(np.array(entry["columns"], dtype=object))
                places = [table.locate(column, "A kernel") for column in wanted]
                if not places:
                    raise InputError("A kernel's list of columns is empty.")
                columns = np.flatnonzero(np.isin(design.features, places))
                shown = [str(table.names[place]) for place in places[:3]]
                name += f"({', '.join(shown + ['...'] * (len(places) > 3))})"
            kernels.append(
                _kernel(entry, str(entry.get("name", name)), columns, len(design.matrix))
            )
    else:
        if any("columns" in entry or "group" in entry for entry in entries):
            raise InputError("groups= sets each kernel's columns and group, so give it alone.")
        for number, group in enumerate(design.group_names):
            columns = np.arange(design.starts[number], design.starts[number + 1])
            for entry in entries:
                name = f"{entry.get('name', entry['kernel'])}({group})"
                name = name if len(entries) > 1 else str(group)
                kernels.append(_kernel(entry | {"group": group}, name, columns, len(design.matrix)))
    repeats = Counter(kernel.name for kernel in kernels)
    return tuple(
        replace(kernel, name=f"{kernel.name} {number}") if repeats[kernel.name] > 1 else kernel
        for number, kernel in enumerate(kernels, start=1)
    )


def _kernel(entry: dict[str, Any], name: str, columns: np.ndarray | None, width: int) -> Kernel:
    width = width if columns is None else len(columns)
    degree = check_count("degree", entry.get("degree", 3))
    if degree > _HIGHEST_DEGREE:
        raise InputError(f"degree must be at most {_HIGHEST_DEGREE}, not {degree}.")
    return Kernel(
        name,
        None if entry.get("group") is None else plain(entry["group"]),
        entry["kernel"],
        check_positive("gamma", entry.get("gamma", 1 / width)),
        degree,
        check_positive("coef0", entry.get("coef0", 1.0), or_zero=True),
        columns,
    )


def read_matrix(exog: Any, first: Table) -> np.ndarray:
    """A private copy of a precomputed kernel, which must be square, symmetric and semidefinite."""
    table = as_table(exog)
    size = len(table.index)
    width = len(table.names)
    if size != width:
        raise InputError(
            f"A precomputed kernel must be square, with a row and a column for each example, but "
            f"this one is {size} x {width}."
        )
    if table.named and first.named and table.names != first.names:
        raise InputError("The precomputed kernels must list the same examples in the same order.")
    coded = Coding(table.names, table.named, {}).encode(table, np.arange(size))
    matrix = np.array(coded, dtype=float, order="C")
    refuse_non_finite(matrix, list(table.names), table.index, "")
    rounding = _ROUNDING * max(matrix.max(), -matrix.min())
    for rows, block in StoredGram(matrix).blocks():
        mirror = matrix[:, rows].T
        if len(uneven := np.argwhere(np.abs(block - mirror) > rounding)):
            i, j = uneven[0] + (rows.start, 0)
            raise InputError(
                f"A precomputed kernel must be symmetric, but row {i + 1}, column {j + 1} holds "
                f"{matrix[j, i]:g} and row {j + 1}, column {i + 1} holds {matrix[i, j]:g}."
            )
        matrix[rows] = (block + mirror) / 2
        matrix[:, rows] = matrix[rows].T.copy()

    # The coefficients sum to zero, so only the centred matrix has to be semidefinite.
    step = -(-size // _ROWS_CHECKED)
    centred = matrix[::step, ::step] - matrix[::step, ::step].mean(axis=0)
    centred -= centred.mean(axis=1)[:, None]
    centred.flat[:: len(centred) + 1] += rounding * np.sqrt(len(centred)) + np.finfo(float).tiny
    if dpotrf(centred.T, overwrite_a=True)[1]:
        raise InputError(
            "A precomputed kernel must be positive semidefinite, but this one has a negative "
            "eigenvalue. If it holds distances d, use a similarity such as exp(-d**2)."
        )
    return matrix
