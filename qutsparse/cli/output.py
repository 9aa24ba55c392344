"""What commands print and write: strict JSON, CSV that stays text, and whole files only."""

import json
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import Any

import click

from ..atomic import replacing
from ..errors import InputError
from ..report.text import spreadsheet_text

MODEL, REPORT = "model.qutsparse", "report.html"
# The tables that a folder may hold, and how the results give each.
_SELECTED: dict[str, Callable[[Any], Any]] = {
    "needles.csv": attrgetter("table"),
    "findings.csv": attrgetter("findings"),
    "features.csv": attrgetter("features"),
    "effects.csv": methodcaller("effects"),
}
_MACHINE: dict[str, Callable[[Any], Any]] = {"support_vectors.csv": attrgetter("table")}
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
    """Rows that have no names, numbered from 1 as people count them."""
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
    for name in (MODEL, REPORT, *_SELECTED, *_MACHINE):
        check_file(folder / name, overwrite)


def write_csv(path: Path, overwrite: bool, frame: Any) -> None:
    with _writing([path], overwrite) as [scratch]:
        scratch.write_text(csv_text(frame), _FILE_ENCODING)


def write_folder(
    folder: Path, overwrite: bool, results: Any, keep_data: bool, **for_report: Any
) -> None:
    """The model, its tables and its report. Unless `keep_data`, they name and hold no row."""
    from ..report.page import write_report

    tables, stale = (_SELECTED, _MACHINE) if hasattr(results, "needles") else (_MACHINE, _SELECTED)
    with _writing([folder / name for name in (MODEL, *tables, REPORT)], overwrite) as scratch:
        results.save(scratch[0], remove_data=not keep_data)
        shown = results if keep_data else results.without_rows()
        for path, table_of in zip(scratch[1:], tables.values(), strict=False):
            path.write_text(csv_text(table_of(shown).reset_index()), _FILE_ENCODING)
        write_report(results, scratch[-1], remove_data=not keep_data, **for_report)
    for name in stale if overwrite else ():
        (folder / name).expanduser().unlink(missing_ok=True)


@contextmanager
def _writing(paths: list[Path], overwrite: bool) -> Iterator[list[Path]]:
    """Scratch files, none of which takes its name until all are complete."""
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


def facts_of(results: Any, extras: dict[str, Any]) -> dict[str, Any]:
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
        facts |= {"findings": results.findings.reset_index()}
        facts["effects"] = results.effects().reset_index()
        facts |= {name: getattr(results, name) for name in ("background", "background_share")}
        notable = results.features.query("role != '' or probability >= 0.01")
        facts["features"] = notable.reset_index()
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
