"""A formula's computed terms, which formulaic evaluates.

A saved model repeats them on new data, so they may call only the functions listed here: a model
file must not be able to run other code.
"""

import ast
import re
from collections import Counter
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn_of_data
from ..values import sorted_labels
from ..wording import suggestion
from .coding import Categories, categories_of
from .table import Table

_MATHS = ("abs", "cos", "exp", "log", "log10", "log1p", "log2", "sin", "sqrt", "tanh")
_NUMPY_MATHS = {f"np.{name}" for name in _MATHS}
_FUNCTIONS = {*_MATHS, *_NUMPY_MATHS, "C", "I", "bs", "center", "cr", "poly", "scale"}
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.List, ast.keyword)
_SYNTAX_TOKENS = (ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)
_REMEMBERING = {"bs", "center", "cr", "poly", "scale"}
QUOTED = re.compile(r"`([^`]*)`")


@dataclass(frozen=True)
class Term:
    """A computed feature such as `log(x)`, `a:b` or `bs(x, df=4)`."""

    text: str
    sources: tuple[Any, ...]
    categories: tuple[Categories, ...]
    state: dict[str, Any]
    labels: tuple[str, ...]

    def encode(self, table: Table) -> np.ndarray:
        return self.evaluate(table).to_numpy(dtype=float).T

    def evaluate(self, table: Table) -> pd.DataFrame:
        from formulaic import ModelSpec

        _variables(self.text)
        frame = self._frame(table)
        gaps = frame.isna().any(axis=1).to_numpy()
        written = dict[str, str]()
        products = [
            [self._code(one, frame, written) for one in term.factors] for term in parse(self.text)
        ]
        formula = " + ".join(["0", *map(":".join, products)])
        spec = ModelSpec(formula, transform_state=self.state, na_action="ignore")
        try:
            with np.errstate(all="ignore"):
                context = {name: getattr(np, name) for name in _MATHS} | {"bs": _spline(self.text)}
                matrix = spec.get_model_matrix(frame[~gaps], context=context)
        except Warning:
            raise
        except Exception as error:
            raise InputError(f"Cannot evaluate {self.text!r} in the formula: {error}") from None
        self.state.update(matrix.model_spec.transform_state)
        labels = list(matrix.columns)
        for code, own in written.items():
            labels = [label.replace(code, own) for label in labels]
        matrix = pd.DataFrame(matrix).set_axis(labels, axis=1)
        return matrix.set_axis(frame.index[~gaps]).reindex(frame.index)

    def _frame(self, table: Table) -> pd.DataFrame:
        """The sources, in floating point unless the term has logical operators, which need bits."""
        logical = re.search(r"[&|^~]", QUOTED.sub("", self.text))
        frame = pd.DataFrame(index=range(len(table.index)))
        for name in self.sources:
            values = table.column(table.position[name])
            if values.dtype.kind in "biuf" and not logical:
                frame[name] = values.to_numpy(dtype=float, na_value=np.nan)
            elif values.dtype.kind in "iu":
                frame[name] = values.astype("Int64" if values.hasnans else np.int64).array
            else:
                frame[name] = values.array
        for column in self.categories:
            codes = np.nan_to_num(column.codes(table), nan=-1).astype(int)
            frame[column.name] = pd.Categorical.from_codes(codes, list(column.levels))
        return frame

    def _code(self, factor: Any, frame: pd.DataFrame, written: dict[str, str]) -> str:
        """Rewrite a factor so that formulaic keeps each call's state, and note it in `written`.

        formulaic keeps a call's state under its text. It gives a quoted name a random alias when
        that repeats, and the state to only one of several equal calls. So names get fixed aliases,
        which join `frame`, and each repeat of a call gets one more unary plus.
        """
        if factor.eval_method.value == "lookup":
            return f"`{factor.expr}`"
        tree, quoted = syntax_of(factor.expr)
        seen = Counter[str]()
        for alias, name in quoted.items():
            frame[alias] = frame[name]
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
        calls = [call for call in calls if ast.unparse(call.func) in _REMEMBERING]
        keys = list(map(ast.unparse, calls))
        for call, key in zip(calls, keys, strict=True):
            for _ in range(seen[key]):
                call.args[0] = ast.UnaryOp(ast.UAdd(), call.args[0])
            seen[key] += 1
        for call, key in zip(calls, keys, strict=True):
            if key in self.state:  # a model saved in format 1 has only the first one's
                self.state.setdefault(ast.unparse(call), self.state[key])
        code = ast.unparse(tree)
        written[code] = factor.expr
        return f"{{{code}}}" if factor.eval_method.value == "python" else code


def _spline(text: str) -> Any:
    """formulaic's `bs`, which here continues beyond the range of the fit, as R's does."""
    from formulaic.transforms import basis_spline, stateful_transform

    def bs(x: Any, *given: Any, _state: Any, **named: Any) -> Any:
        low = _state.get("lower_bound", -np.inf)
        high = _state.get("upper_bound", np.inf)
        if "extrapolation" not in named and (beyond := np.sum((x < low) | (x > high))):
            named["extrapolation"] = "extend"
            warn_of_data(
                f"{text} was fitted from {low:g} to {high:g}, and {beyond} of the new rows lie "
                "beyond that. Their predictions continue the curve, and may be far off."
            )
        return basis_spline(x, *given, _state=_state, **named)

    return stateful_transform(bs)


def syntax_of(expression: str) -> tuple[ast.AST, dict[str, str]]:
    """Python's reading of a factor, and the name that each alias of a quoted name stands for."""
    taken = set(re.findall(r"\w+", QUOTED.sub(" ", expression)))
    aliases = dict[str, str]()
    for name in dict.fromkeys(QUOTED.findall(expression)):
        alias = re.sub(r"^(?=\d)|\W", "_", name)
        alias = alias if alias.isidentifier() else "quoted"
        while iskeyword(alias) or alias in aliases.values() or (alias in taken and alias != name):
            alias += "_"
        aliases[name] = alias
    code = QUOTED.sub(lambda found: f" {aliases[found[1]]} ", expression)
    return ast.parse(code.strip(), mode="eval"), {alias: name for name, alias in aliases.items()}


def parse(text: str) -> list[Any]:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    try:
        return list(Formula(f"0 + {text}"))
    except (FormulaicError, SyntaxError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot read {text!r} in the formula: {reason}") from None


def _variables(text: str) -> dict[str, bool]:
    """The columns that a term uses, each with whether `C()` makes it categorical."""
    found: dict[str, bool] = {}
    for factor in (factor for term in parse(text) for factor in term.factors):
        if factor.eval_method.value == "lookup":
            found.setdefault(factor.expr, False)
            continue
        tree, quoted = syntax_of(factor.expr)
        pending: list[tuple[ast.AST, bool]] = [(tree, False)]
        while pending:
            node, categorical = pending.pop()
            if isinstance(node, ast.Name):
                name = quoted.get(node.id, node.id)
                found[name] = found.get(name, False) or categorical
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in _FUNCTIONS:
                wraps = ast.unparse(node.func) == "C"
                if wraps and not (len(node.args) == 1 and isinstance(node.args[0], ast.Name)):
                    raise InputError(f"In a formula C() takes one column name, not {text!r}.")
                pending += [(child, wraps) for child in [*node.args, *node.keywords]]
            elif isinstance(node, _SYNTAX + _SYNTAX_TOKENS):
                pending += [(child, False) for child in ast.iter_child_nodes(node)]
            else:
                raise InputError(
                    f"A formula cannot use {ast.unparse(node)!r}. Add it to the data as a column, "
                    f"or use arithmetic and {', '.join(sorted(_FUNCTIONS - _NUMPY_MATHS))}."
                )
    return found


def term_of(text: str, data: Table) -> Term:
    categories = []
    variables = _variables(text)
    for name, forced in variables.items():
        if name not in data.position:
            raise InputError(
                f"The formula names {name!r}, which the data do not have."
                + suggestion(name, data.names)
            )
        values = data.column(data.position[name])
        if forced:
            categories.append(Categories(name, sorted_labels(values)))
        elif values.dtype.kind not in "biuf" and (coded := categories_of(values)):
            categories.append(coded)
    draft = Term(text, tuple(variables), tuple(categories), {}, ())
    labels = tuple(draft.evaluate(data).columns)
    return Term(text, draft.sources, draft.categories, draft.state, labels)
