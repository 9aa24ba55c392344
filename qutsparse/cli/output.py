"""What commands print and write: strict JSON, CSV that stays text, and whole files only."""

import json
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..atomic import replacing
from ..errors import InputError
from ..results.text import spreadsheet_text
from .program import ARGUMENTS
from .rewording import reworded

MODEL = "model.qutsparse"
REPORT = "report.html"
VALIDATION_REPORT = "validation.html"
# The tables that a folder may hold, each as NAME.csv.
_OF_FITS = (
    "needles",
    "findings",
    "modules",
    "features",
    "effects",
    "curves",
    "support_vectors",
    "modifiers",
    "benefit",
)
_OF_VALIDATION = ("measures", "gains", "replication", "calibration")
_FILE_ENCODING = "utf-8-sig"  # without the mark, Excel garbles accents


def print_json(value: Any) -> None:
    click.echo(json.dumps(_plain(value), indent=2, allow_nan=False, default=str))


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def csv_text(frame: Any) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, list | tuple):
            value = "; ".join(map(str, value))
        return spreadsheet_text(value) if isinstance(value, str) else value

    return frame.map(cell).rename(columns=cell).to_csv(index=False, lineterminator="\n")


def numbered(data: Any) -> Any:
    """Number unnamed rows from 1, in place, and return the data."""
    import pandas as pd

    if isinstance(data.index, pd.RangeIndex):
        data.index = pd.RangeIndex(1, len(data) + 1, name="row")
    return data


def check_file(path: Path, overwrite: bool) -> None:
    """Refuse, before any long work, a file that is there already or could not be written."""
    path = path.expanduser()
    if os.path.lexists(path) and not path.is_file():
        raise InputError(f"Cannot write {path}: something other than a file has that name.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another --out, or replace it with --overwrite.")
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: there is no permission to write in {folder}.")


def check_folder(folder: Path, overwrite: bool) -> None:
    for path in (folder / MODEL, folder / REPORT, *_csv_paths(folder, _OF_FITS)):
        check_file(path, overwrite)


def check_validation_folder(folder: Path, overwrite: bool) -> None:
    for path in (*_csv_paths(folder, _OF_VALIDATION), folder / VALIDATION_REPORT):
        check_file(path, overwrite)


def check_tables(
    folder: Path, overwrite: bool, tables: Iterable[str], figures: Iterable[str]
) -> None:
    for path in _table_paths(folder, tables, figures):
        check_file(path, overwrite)


def _table_paths(folder: Path, tables: Iterable[str], figures: Iterable[str]) -> list[Path]:
    return [*_csv_paths(folder, tables), *(folder / f"{name}.png" for name in figures)]


def write_tables(
    folder: Path, overwrite: bool, tables: dict[str, Any], figures: dict[str, Callable[[], Any]]
) -> None:
    """Each table as NAME.csv, and each figure as NAME.png."""
    with _writing(_table_paths(folder, tables, figures), overwrite) as scratch:
        for path, table in zip(scratch, tables.values(), strict=False):
            path.write_text(csv_text(table), _FILE_ENCODING)
        for path, draw in zip(scratch[len(tables) :], figures.values(), strict=True):
            draw().savefig(path, dpi=150)


def _csv_paths(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / f"{name}.csv" for name in names]


def write_csv(path: Path, overwrite: bool, frame: Any) -> None:
    with _writing([path], overwrite) as [scratch]:
        scratch.write_text(csv_text(frame), _FILE_ENCODING)


def write_folder(
    folder: Path, overwrite: bool, results: Any, keep_data: bool, per: str, **for_report: Any
) -> None:
    """Write the model, its tables and its report. Unless `keep_data`, they leave out the rows."""
    from ..results.report import write_report

    tables = _tables_of(results if keep_data else results.without_rows(), per)
    paths = [folder / MODEL, *_csv_paths(folder, tables), folder / REPORT]
    with _writing(paths, overwrite) as scratch:
        results.save(scratch[0], remove_data=not keep_data)
        for path, table in zip(scratch[1:-1], tables.values(), strict=True):
            path.write_text(csv_text(table), _FILE_ENCODING)
        write_report(results, scratch[-1], remove_data=not keep_data, **for_report, **_of_command())
    if overwrite:
        stale = [name for name in _OF_FITS if name not in tables]
        for path in _csv_paths(folder, stale):
            path.expanduser().unlink(missing_ok=True)


def write_validation(folder: Path, overwrite: bool, results: Any, validation: Any) -> None:
    """Write a validation's tables and report, under names that `write_folder` does not use."""
    from ..results.report import write_report

    tables = _tables_of_validation(validation)
    with _writing([*_csv_paths(folder, tables), folder / VALIDATION_REPORT], overwrite) as scratch:
        for path, table in zip(scratch[:-1], tables.values(), strict=True):
            path.write_text(csv_text(table), _FILE_ENCODING)
        write_report(results, scratch[-1], validation=validation, **_of_command())


def _of_command() -> dict[str, Any]:
    """The arguments by which a report repeats the running command, and speaks in its flags."""
    ctx = click.get_current_context()
    return {"command": ctx.meta[ARGUMENTS], "reword": partial(reworded, command=ctx.command)}


def _tables_of(results: Any, per: str) -> dict[str, Any]:
    if not hasattr(results, "needles"):
        return {"support_vectors": results.table.reset_index()}
    return {
        "needles": results.table.reset_index(),
        "findings": results.findings.reset_index(),
        "modules": results.modules.reset_index(),
        "features": results.features.reset_index(),
        "effects": results.effects(per).reset_index(),
        "curves": _curves_of(results),
    } | _of_treatment(results)


def _of_treatment(results: Any) -> dict[str, Any]:
    import pandas as pd

    if results.inputs.coding.arms is None:
        return {}
    tables = {"modifiers": results.modifiers.reset_index()}
    if curves := results.answers.get("modification").curves:
        tables["benefit"] = pd.concat(curves, names=["modifier"]).reset_index("modifier")
    return tables


def _curves_of(results: Any) -> Any:
    """The curves of all the needles that have one, one below the other."""
    import pandas as pd

    curves = []
    for needle in results.answers.get("estimates").curves:
        with suppress(InputError):  # an additive model has none for a factor of several columns
            curve = results.curve(needle)
            curve.insert(0, "needle", [needle] * len(curve))
            curves.append(curve)
    if not curves:
        return pd.DataFrame(columns=["needle", "value", "estimate", "low", "high"])
    return pd.concat(curves, ignore_index=True)


def _tables_of_validation(validation: Any) -> dict[str, Any]:
    return {name: getattr(validation, name).reset_index() for name in _OF_VALIDATION}


@contextmanager
def _writing(paths: list[Path], overwrite: bool) -> Iterator[list[Path]]:
    """Yield scratch files, none of which takes its final name until all are complete."""
    for path in paths:
        check_file(path, overwrite)  # again, since another run may have ended meanwhile
    paths[0].expanduser().parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # A scheduler ends a job with this signal. Exiting normally removes the scratch files.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield [stack.enter_context(replacing(path)) for path in paths]
    click.echo(f"Wrote {', '.join(map(str, paths))}.", err=True)


def _answer_of(results: Any, command: click.Command) -> list[str]:
    return [reworded(sentence, command) for sentence in results.summary().lead]


def facts_of_validation(validation: Any, command: click.Command) -> dict[str, Any]:
    """What `validate --json` prints."""
    facts = {"answer": _answer_of(validation, command), "target": validation.response_name}
    facts |= {name: getattr(validation, name) for name in ("nobs", "folds", "accuracy_name")}
    facts["notes"] = [reworded(note, command) for note in validation.notes]
    return facts | _tables_of_validation(validation)


def facts_of(
    results: Any, extras: dict[str, Any], per: str, command: click.Command
) -> dict[str, Any]:
    """What `fit --json` prints."""
    facts = {name: getattr(results, name, None) for name in ("needles", "lam")}
    facts |= {"target": results.response.name, "family": results.response.family}
    facts |= {name: getattr(results, name) for name in ("nobs", "objective", "converged")}
    if results.response.classes:
        facts["classes"] = results.response.classes
    if threshold := getattr(results, "threshold", None):
        facts |= {name: getattr(threshold, name) for name in ("alpha", "mc_error", "observed")}
    if facts["needles"] is None:
        facts |= {name: getattr(results, name) for name in ("C", "n_support", "error_rate")}
    else:
        facts["answer"] = _answer_of(results, command)
        tables = _tables_of(results, per)
        facts |= {name: own for name, own in tables.items() if name != "needles"}
        facts |= {name: getattr(results, name) for name in ("background", "background_share")}
        facts["features"] = tables["features"].query("role != '' or probability >= 0.01")
    facts["table"] = results.table.reset_index()
    if "comparison" in extras:
        comparison = extras["comparison"]
        facts["comparison"] = {
            "table": comparison.table.reset_index(),
            "needles": comparison.needles,
        }
    if "stability" in extras:
        stability = extras["stability"]
        facts["stability"] = {
            "table": stability.table.reset_index(),
            "stable": stability.stable,
            "bound": stability.bound,
        }
    return facts
