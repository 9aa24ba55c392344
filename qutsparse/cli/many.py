"""`qutsparse many`: fit each of many responses to the same features."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import InputError
from . import options as shared
from . import output
from .beside import read_beside, read_prior
from .options import COLUMN, JSON, OVERWRITE, option, section

_TABLES = ("responses", "findings", "needles")
_SHOWN = 10
_PLACES = {"chromosome": ("chromosome", "chrom", "chr"), "position": ("position", "pos", "start")}


@click.command(cls=shared.HeadedCommand)
@click.argument("file")
@click.argument("responses")
@section(
    "The study",
    option("--family", "That of every response (default: gaussian).", metavar="NAME"),
    option("--unpenalized", "A covariate in FILE. Repeat for more.", **shared.COLUMNS),
    option("--strata", "The column of FILE with each row's batch.", **COLUMN),
    option("--clusters", "The column of FILE with each row's subject.", **COLUMN),
    option("--missing", "raise (default), drop incomplete rows, or impute.", metavar="NAME"),
    option("--prior", "A table with the columns 'feature' and 'prior'.", metavar="FILE"),
    option("--background/--no-background", "As for fit."),
)
@section(
    "The fits",
    option("--model", "Default: network.", type=click.Choice(["network", "linear", "additive"])),
    option("--fdr", "The false discovery rate among responses (default: 0.05).", type=float),
    option("--no-fdr", "Test each response at --alpha instead.", is_flag=True),
    option("--alpha", "The chance of a false alarm in one response.", type=float),
    option("--effort", "Multiplies the length of the chains behind the findings.", type=float),
    shared.SEED,
    option("--n-jobs", "Workers (default: all cores).", type=int),
    shared.SCHEDULER,
    option("--checkpoint", "Keep the work here as it is done, and resume from it.", metavar="FILE"),
    shared.PROGRESS,
)
@section(
    "Output",
    option("--out", "Write the tables here.", type=Path, metavar="DIR"),
    option("--places", "Each response's chromosome and position, for a figure.", metavar="FILE"),
    OVERWRITE,
    JSON,
)
@shared.file_options
def many(file: str, responses: str, out: Path | None, **values: Any) -> None:
    """Fit each column of RESPONSES to the features of FILE.

    Both have a row for each sample. They are joined by the samples' names, or else go row by row.
    The options for reading are those of FILE.

    \b
    Example:
      qutsparse many markers.bed expression.csv --places genes.csv --out results
    """
    reading = shared.take_file_options(values)
    values = shared.given(values)
    as_json = values.pop("as_json", False)
    overwrite = values.pop("overwrite", False)
    scheduler = values.pop("scheduler", None)
    places = _read_places(values.pop("places")) if "places" in values else None
    if places is not None and out is None:
        raise InputError("--places is for the figure that --out writes. Give --out too.")
    if values.pop("no_fdr", False) and values.setdefault("fdr", None) is not None:
        raise InputError("Give either --fdr or --no-fdr, not both.")
    if out is not None:
        output.check_tables(out, overwrite, _TABLES, [] if places is None else ["places"])
    if "prior" in values:
        values["prior"] = read_prior(values["prior"])
    if "unpenalized" in values:
        values["unpenalized"] = list(values["unpenalized"])
    X = qs.files.read_table(file, **reading)
    with shared.on_cluster(scheduler):
        found = qs.fit_many(*_lined_up(read_beside(responses), X), **values)

    tables = {
        "responses": found.responses.reset_index(),
        "findings": found.findings,
        "needles": found.table,
    }
    if as_json:
        output.print_json(tables | {"failed": found.failed})
    else:
        _print_answer(found)
    if out is not None:
        output.write_tables(out, overwrite, tables, {})
    if out is not None and places is not None:
        output.write_tables(out, overwrite, {}, {"places": partial(found.plot, places)})


def _lined_up(Y: Any, X: Any) -> tuple[Any, Any]:
    """Match the two tables row by row if either does not name its samples."""
    from ..design.labels import is_numbered

    if len(Y) == len(X) and (is_numbered(Y.index) or is_numbered(X.index)):
        return Y.set_axis(X.index), X
    return Y, X


def _read_places(file: str) -> Any:
    from ..files.advice import about
    from ..files.associations import read_text

    with about(file):
        table = read_text(file).rename(columns=str.lower)
        table = table.set_index(table.columns[0])
        for name, headings in _PLACES.items():
            if not (present := [own for own in headings if own in table]):
                raise InputError(f"It must name each response first, and then give its {name}.")
            table[name] = table[present[0]]
    return table


def _print_answer(found: Any) -> None:
    reported = found.responses["reported"]
    click.echo(
        f"{reported.sum():,} of {len(reported):,} responses have signal. "
        f"{found.findings['response'].nunique():,} of them have findings, "
        f"{len(found.findings):,} in all."
    )
    if len(found.findings):
        shown = found.findings.head(_SHOWN)
        shown = shown.assign(size=shown["members"].map(len)).drop(columns="members")
        click.echo(f"\n{shown.round(2).to_string(index=False)}")
