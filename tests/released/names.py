"""The documented names and their parameters. `python tests/released/names.py` prints them."""

import inspect
import json
import re
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np

import qutsparse as qs
from qutsparse.cli import main

RBRIDGE = Path(qs.__file__).parents[1] / "rbridge"
MODULES = ["", ".datasets", ".files", ".r", ".sklearn", ".studies"]
R_FORMALS = """
package <- new.env()
for (file in list.files("R", full.names = TRUE)) sys.source(file, package)
for (name in ls(package)) if (is.function(package[[name]])) {
  given <- formals(package[[name]])
  defaults <- vapply(given, function(value) paste(deparse(value), collapse = ""), "")
  cat(name, sub("=$", "", paste0(names(given), "=", defaults)[seq_along(given)]), sep = "\\t")
  cat("\\n")
}
"""


def parameters(function):
    """As they are written in a definition, where those after `*` are keywords."""
    found = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in found if one.name != "self"]
    keywords = [str(one) for one in bare if one.kind == one.KEYWORD_ONLY]
    return [str(one) for one in bare if one.kind != one.KEYWORD_ONLY] + ["*", *keywords]


def examples():
    X = np.random.default_rng(0).standard_normal((30, 3))
    y = 3 * X[:, 0] + np.sin(np.arange(30))
    models = {
        "network": qs.SparseNetwork(y, X),
        "linear": qs.SparseLinear(y, X),
        "additive": qs.SparseAdditive(y, X),
        "svm": qs.SupportVectorMachine(y > 0, X),
    }
    fits = {f"{name} fit": model.fit() for name, model in models.items()}
    res = fits["linear fit"]
    return models | fits | {
        "threshold": res.threshold,
        "options": res.options,
        "summary": res.summary(),
        "path": res.model.path(steps=3),
        "comparison": res.compare("lasso_qut"),
        "stability": res.stability(subsamples=2),
        "study": qs.studies.run("L1", "lasso", repetitions=1),
        "sample": qs.studies.scenario("L1")(0),
    }  # fmt: skip


def documented_words():
    manual = "".join(page.read_text() for page in RBRIDGE.parent.glob("docs/*.md"))
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", manual, re.S))
    return set(re.findall(r"\b[A-Za-z]\w*", code))


def python_names():
    """Each name's parameters, or none if it is not called."""
    from qutsparse.results.report import write_report

    found = {"qutsparse.results.report.write_report": parameters(write_report)}
    for module in (import_module(f"qutsparse{name}") for name in MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            plain = not callable(value) or hasattr(value, "with_traceback")
            found[f"{module.__name__}.{name}"] = [] if plain else parameters(value)
    documented = documented_words()
    for label, value in examples().items():
        for name in sorted(documented.intersection(dir(value))):
            method = inspect.isroutine(inspect.getattr_static(value, name, None))
            method = method and inspect.ismethod(getattr(value, name, None))
            found[f"{label}.{name}"] = parameters(getattr(value, name)) if method else []
    return found


def command_line_names():
    def flags(command):
        arguments = [one.name for one in command.params if one.param_type_name == "argument"]
        every = [flag for one in command.params for flag in one.opts + one.secondary_opts]
        return [*arguments, "*", *(flag for flag in every if flag.startswith("-"))]

    return {name: flags(command) for name, command in {"": main, **main.commands}.items()}


def r_names():
    entries = re.findall(r"^(?:export|S3method)\((.*)\)", (RBRIDGE / "NAMESPACE").read_text(), re.M)
    done = subprocess.run(
        ["Rscript", "-"], input=R_FORMALS, cwd=RBRIDGE, text=True, capture_output=True, check=True
    )
    formals = {name: rest for name, *rest in (row.split("\t") for row in done.stdout.splitlines())}
    names = (entry.replace(",", ".").split("::")[-1] for entry in entries)
    return {name: formals.get(name, []) for name in names}


LANGUAGES = {"Python": python_names, "command line": command_line_names, "R": r_names}

if __name__ == "__main__":
    rows = ([language, *row] for language, names in LANGUAGES.items() for row in names().items())
    print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")
