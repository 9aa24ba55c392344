"""`qutsparse predict`: score a new file with a saved model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import qutsparse as qs

from ..errors import InputError
from . import options as shared
from . import output
from .options import JSON, OVERWRITE, option, section


@click.command(cls=shared.HeadedCommand)
@click.argument("model", type=Path)
@click.argument("file")
@section(
    "Output",
    option("--which", "mean, linear, class, probabilities or, for an svm, bounds.", metavar="NAME"),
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
    results = qs.load(model / output.MODEL if model.expanduser().is_dir() else model)
    inputs = results.inputs
    asked: dict[str, Any] = {} if which is None else {"which": which}
    if values["average"]:
        if not hasattr(results, "answers"):
            raise InputError("--average is for the selecting models, and an svm selects nothing.")
        inputs, asked["average"] = results.answers.get("average").predictor.inputs, True
    X = output.numbered(_read(file, inputs, shared.take_file_options(values)))
    predicted = results.predict(X, **asked)
    table = _headed(predicted, results.response.classes, which)
    table = table.rename_axis("row" if X.index.name == "row" else "sample").reset_index()
    if values["as_json"]:
        output.print_json({"predictions": table})
    elif out is None:
        click.echo(output.csv_text(table), nl=False)
    if out is not None:
        output.write_csv(out, values["overwrite"], table)


def _read(file: str, inputs: Any, options: dict[str, Any]) -> Any:
    """The columns that a fit needs, with labels such as 01 kept as the text that the fit saw."""
    columns = [str(name) for name in inputs.needed]
    if not columns:
        # A fit without needles needs no column, but any feature shows which way the file lies.
        with suppress(InputError):
            first = [str(inputs.coding.names[0])]
            return qs.files.read_table(file, columns=first, **options)
    labelled = {
        str(coded.name)
        for special in inputs.coding.special.values()
        for coded in getattr(special, "categories", [special])
        if any(isinstance(level, str) for level in coded.levels)
    }
    options["categorical"] = [*options.get("categorical", ()), *labelled.intersection(columns)]
    fitted = [str(name) for name in inputs.coding.names]
    return qs.files.read_table(file, columns=columns, fitted=fitted, **options)


def _headed(predicted: Any, classes: tuple[Any, ...], which: str | None) -> Any:
    """Predictions as a frame whose headings say what they are."""
    if predicted.ndim == 1:
        predicted = predicted.to_frame("prediction" if predicted.name is None else predicted.name)
    kind = "score" if which == "linear" else "probability"
    return predicted.rename(columns={label: f"{kind}_{label}" for label in classes})
