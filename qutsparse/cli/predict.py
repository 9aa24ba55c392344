"""`qutsparse predict`: score a new file with a saved model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import InputError
from . import options as shared
from . import output
from .beside import side_by_side, with_blocks
from .new_samples import load_model, read_features, read_joined, without_columns
from .options import JSON, OVERWRITE, option, section

_OVER_TIME = ("survival", "incidence")


@click.command(cls=shared.HeadedCommand)
@click.argument("model", type=Path)
@click.argument("file")
@section(
    "Output",
    option(
        "--which",
        "mean, linear, class, probabilities, survival, incidence, benefit or, for an svm, bounds.",
        metavar="NAME",
    ),
    option("--times", "For survival, as in 1,5,10.", type=shared.numbers, metavar="TIMES"),
    option(
        "--offset",
        "The log exposure, or 0 for rates (default: as in the fit).",
        metavar="COLUMN|NUMBER",
    ),
    option(
        "--strata", "For survival: each row's stratum (default: as in the fit).", **shared.COLUMN
    ),
    option("--response", "A second file with the covariates, joined by sample.", metavar="FILE"),
    option("--response-sheet", "The sheet that holds the covariates.", metavar="NAME"),
    shared.BLOCK,
    option("--average", "Average the plausible models. It needs every feature.", is_flag=True),
    option("--out", "Write the CSV here instead of printing it.", type=Path, metavar="FILE"),
    OVERWRITE,
    JSON,
)
@shared.file_options
def predict(model: Path, file: str, which: str | None, out: Path | None, **values: Any) -> None:
    """Predict for the samples of FILE with a saved MODEL.

    MODEL is a saved fit, or the folder that `fit --out` wrote. Columns are matched by name, and
    only those that the model uses are needed.

    \b
    Examples:
      qutsparse predict results new_samples.csv
      qutsparse predict results new_samples.csv --which class --out classes.csv
    """
    if out is not None:
        output.check_file(out, values["overwrite"])
    results = load_model(model)
    predictor = getattr(results, "predictor", results)
    asked: dict[str, Any] = {} if which is None else {"which": which}
    if values["average"]:
        if not hasattr(results, "answers"):
            raise InputError("--average is for the selecting models, and an svm selects nothing.")
        predictor = results.answers.get("average").predictor
        asked["average"] = True
    inputs = predictor.inputs
    given = shared.given({name: values[name] for name in ("times", "offset", "strata")})
    if given and not hasattr(results, "answers"):
        raise InputError(f"--{next(iter(given))} is for the selecting models, not an svm.")
    with suppress(KeyError, ValueError):
        given["offset"] = float(given["offset"])
    asked = asked | given
    options = shared.take_file_options(values)
    roles = ["offset", "strata"] if which in _OVER_TIME else ["offset"]
    named = {role: (results.response.sources | given).get(role) for role in roles}
    named = {role: name for role, name in named.items() if isinstance(name, str)}
    if "strata" in named and any(isinstance(level, str) for level in results.response.levels):
        options["categorical"] = [*options.get("categorical", ()), named["strata"]]
    further = list(named.values())
    if getattr(predictor, "by_arm", None):
        further += map(str, predictor.by_arm.change.inputs.needed)
    if values["block"]:
        first = output.numbered(qs.files.read_table(file, **options))
        X = side_by_side(with_blocks(first, file, values["block"], options))
    elif which == "benefit" and values["response"] is None:
        X = output.numbered(read_features(file, without_columns(inputs), further, options))
    elif values["response"] is None:
        X = output.numbered(read_features(file, inputs, further, options))
    else:
        options["response_sheet"] = values["response_sheet"]
        X = read_joined(file, values["response"], inputs, further, options)
    predicted = results.predict(X, **asked)
    table = _headed(predicted, results.response.classes, which)
    table = table.rename_axis("row" if X.index.name == "row" else "sample").reset_index()
    if values["as_json"]:
        output.print_json({"predictions": table})
    elif out is None:
        click.echo(output.csv_text(table), nl=False)
    if out is not None:
        output.write_csv(out, values["overwrite"], table)


def _headed(predicted: Any, classes: tuple[Any, ...], which: str | None) -> Any:
    """Predictions as a frame whose headings say what they are."""
    if predicted.ndim == 1:
        predicted = predicted.to_frame("prediction" if predicted.name is None else predicted.name)
    if which in _OVER_TIME:
        return predicted.rename(columns=lambda time: f"{which}_{time:.10g}")
    if which == "benefit":
        return predicted.rename(columns=lambda arm: arm if arm == "benefit" else f"benefit_{arm}")
    kind = "score" if which == "linear" else "probability"
    return predicted.rename(columns={label: f"{kind}_{label}" for label in classes})
