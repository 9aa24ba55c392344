"""`qutsparse validate`: test a saved model on another cohort, or by cross-validation."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from . import options as shared
from . import output
from .new_samples import load_model, read_with_target
from .options import COLUMN, JSON, OVERWRITE, option, section
from .rewording import reworded


@click.command(cls=shared.HeadedCommand)
@click.argument("model", type=Path)
@click.argument("file", required=False)
@section(
    "The response (default: the columns that the fit named)",
    option("--target", "The column to explain.", **COLUMN),
    option("--response", "A second file with the target, joined by sample.", metavar="FILE"),
    option("--response-sheet", "The sheet that holds the target.", metavar="NAME"),
    option("--status", "For cox: 1 for an event, 0 for a censored time.", **COLUMN),
    option("--entry", "For cox: the time after which each row is at risk.", **COLUMN),
    option("--offset", "For counts: the log of each row's exposure.", **COLUMN),
    option("--trials", "For binomial: the trials behind the successes.", **COLUMN),
    option("--matched", "For binomial: each row's matched set.", **COLUMN),
)
@section(
    "The new study",
    option("--strata", "Each row's batch. For cox, the default is as in the fit.", **COLUMN),
    option("--clusters", "Each row's subject, for replicates and pairs.", **COLUMN),
    shared.BLOCK,
    option("--weights", "Each row's weight.", **COLUMN),
    option("--missing", "raise, or drop the rows that lack one of the above.", metavar="NAME"),
)
@section("Without FILE", option("--folds", "How many folds (default: 5).", type=int, metavar="K"))
@section(
    "Output",
    option("--out", "Write the tables and a report here.", type=Path, metavar="DIR"),
    OVERWRITE,
    JSON,
)
@shared.file_options
@click.pass_context
def validate(
    ctx: click.Context, /, model: Path, file: str | None, out: Path | None, **values: Any
) -> None:
    """Test a saved MODEL on the samples of FILE.

    It says how well the model predicts them, and whether each finding and module is seen again.
    MODEL is a saved fit, or the folder that `fit --out` wrote. FILE needs the response and every
    feature. Without FILE, a model saved with --keep-data is cross-validated.

    \b
    Examples:
      qutsparse validate results second_cohort.csv
      qutsparse validate results expression.tsv --response samples.csv --out results
      qutsparse validate results --folds 10
    """
    as_json = values.pop("as_json")
    overwrite = values.pop("overwrite")
    folds = values.pop("folds")
    if out is not None:
        output.check_validation_folder(out, overwrite)
    results = load_model(model)
    if not hasattr(results, "validate"):
        raise InputError("validate is for the selecting models, and an svm selects nothing.")
    if not results.answers.has("modules"):
        raise InputError("This model was saved before validation existed, which needs a new fit.")
    if file is None:
        validation = _by_folds(results, folds, shared.given(values))
    elif folds is None:
        validation = _on_file(results, file, values)
    else:
        raise InputError("--folds is for cross-validation. Give either --folds or FILE, not both.")

    if as_json:
        output.print_json(output.facts_of_validation(validation, ctx.command))
    else:
        click.echo(reworded(str(validation.summary()), ctx.command))
    if out is not None:
        output.write_validation(out, overwrite, results, validation)


def _by_folds(results: Any, folds: int | None, given: dict[str, Any]) -> Any:
    if given:
        flag = next(iter(given)).replace("_", "-")
        raise InputError(f"--{flag} is about new samples. Give their FILE too.")
    if results.model is None:
        raise InputError(
            "Cross-validation needs the rows, and this model was saved without them. Give a FILE "
            "of new samples, or fit again with --keep-data."
        )
    return results.validate(folds=folds)


def _on_file(results: Any, file: str, values: dict[str, Any]) -> Any:
    from ..design.arguments import ROW_ARGUMENTS

    response = results.response
    given = shared.given({name: values[name] for name in ("target", *ROW_ARGUMENTS)})
    of_fit = {"target": response.name} | response.sources
    roles = of_fit | given
    target = roles.pop("target")
    options = shared.take_file_options(values)
    options |= shared.given({name: values[name] for name in ("response", "response_sheet")})
    if any(isinstance(label, str) for label in response.classes):
        options["categorical"] = [*options.get("categorical", ()), target]
    inputs = results.answers.get("average").predictor.inputs
    try:
        y, X, roles = read_with_target(file, target, inputs, roles, options, values["block"])
    except InputError as error:
        assumed = {role: name for role, name in of_fit.items() if role not in given}
        raise InputError(f"{error}{_other_names(str(error), assumed)}") from error
    return results.validate(y, X, **roles, missing=values["missing"])


def _other_names(message: str, assumed: dict[str, str]) -> str:
    """Advice for each column that is lacking under the name that it had in the fit."""
    lacking = "no column" in message or "lacks the columns" in message
    return "".join(
        f" If the fit's {name!r} has another name here, give it with --{role}."
        for role, name in assumed.items()
        if lacking and repr(name) in message
    )
