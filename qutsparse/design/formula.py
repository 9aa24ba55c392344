"""R-style formulas.

Plain names and `.` are expanded here, because a general parser is too slow for 50,000 of them.
formulaic evaluates the computed terms. A saved model repeats those terms on new data, so they may
call only the functions listed here: a model file must not be able to run other code.
"""

import ast
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..values import sorted_labels
from ..wording import suggestion
from .coding import Categories, categories_of
from .table import Table, as_table

_MATHS = ("abs", "cos", "exp", "log", "log10", "log1p", "log2", "sin", "sqrt", "tanh")
_NUMPY_MATHS = {f"np.{name}" for name in _MATHS}
_FUNCTIONS = {*_MATHS, *_NUMPY_MATHS, "C", "I", "bs", "center", "cr", "poly", "scale"}
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.List, ast.keyword)
_SYNTAX_TOKENS = (ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)
_QUOTED = re.compile(r"`([^`]*)`")
_TOKEN = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*"|[()\[\]{}+\-~]""")


@dataclass(frozen=True)
class Term:
    """A computed feature such as `log(x)`, `a:b` or `bs(x, df=4)`."""

    text: str
    sources: tuple[Any, ...]
    categories: tuple[Categories, ...]
    state: dict[str, Any]
    labels: tuple[str, ...]

    def encode(self, table: Table) -> np.ndarray:
        matrix = self.evaluate(table)
        return matrix.to_numpy(dtype=float).T

    def evaluate(self, table: Table) -> Any:
        from formulaic import ModelSpec

        _variables(self.text)
        frame = pd.DataFrame(
            {name: table.column(table.position[name]).array for name in self.sources}
        )
        gaps = frame.isna().any(axis=1).to_numpy()
        for column in self.categories:
            codes = np.nan_to_num(column.codes(table), nan=-1).astype(int)
            frame[column.name] = pd.Categorical.from_codes(codes, list(column.levels))
        spec = ModelSpec(f"0 + {self.text}", transform_state=self.state, na_action="ignore")
        try:
            with np.errstate(all="ignore"):
                context = {name: getattr(np, name) for name in _MATHS}
                matrix = spec.get_model_matrix(frame[~gaps], context=context)
        except Exception as error:
            raise InputError(f"Cannot evaluate {self.text!r} in the formula: {error}") from None
        self.state.update(matrix.model_spec.transform_state)
        return pd.DataFrame(matrix).set_axis(frame.index[~gaps]).reindex(frame.index)


def _parse(text: str) -> list[Any]:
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
    for factor in (factor for term in _parse(text) for factor in term.factors):
        if factor.eval_method.value == "lookup":
            found.setdefault(factor.expr, False)
            continue
        quoted = {f"quoted_{k}_": name for k, name in enumerate(_QUOTED.findall(factor.expr))}
        aliases = iter(quoted)
        code = _QUOTED.sub(lambda _, aliases=aliases: next(aliases), factor.expr)  # type: ignore[misc]
        pending: list[tuple[ast.AST, bool]] = [(ast.parse(code.strip(), mode="eval"), False)]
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


def _term(text: str, data: Table) -> Term:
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


def _split(text: str, separators: str) -> list[tuple[str, str]]:
    """The pieces between separators outside brackets and quotes, each with the one before it."""
    pieces, depth, start, sign = [], 0, 0, "+"
    for token in _TOKEN.finditer(text):
        mark = token.group()
        depth += (mark in "([{") - (mark in ")]}")
        if depth == 0 and mark in separators:
            pieces.append((sign, text[start : token.start()].strip()))
            start, sign = token.end(), mark
    return [*pieces, (sign, text[start:].strip())]


def _expand(piece: str, data: Table) -> list[str]:
    """The terms of one piece: column names where they are plain, else text for formulaic."""
    if (name := piece.strip("`")) in data.position:
        return [name]
    if "." in re.findall(r"[\w.`]+", piece):
        raise InputError(f"In a formula '.' must stand alone, not as in {piece!r}.")

    def written(factor: Any) -> str:
        bare = factor.eval_method.value != "lookup" or factor.expr.isidentifier()
        if factor.eval_method.value == "python" and not re.match(r"[\w.]+\(.*\)$", factor.expr):
            return f"I({factor.expr})"
        return str(factor.expr) if bare else f"`{factor.expr}`"

    texts = [":".join(map(written, term.factors)) for term in _parse(piece)]
    return [text.strip("`") if text.strip("`") in data.position else text for text in texts]


def _refuse_bare_hyphens(formula: str, data: Table) -> None:
    """Unquoted, a gene such as HLA-A would be read as HLA without A."""
    for word in re.findall(r"[\w.-]+", _QUOTED.sub(" ", formula.partition("~")[2])):
        if "-" in word and word in data.position:
            raise InputError(f"In a formula a name with a hyphen needs backticks: `{word}`.")


def read_formula(formula: str, data: Table, reserved: set[Any]) -> tuple[pd.Series, Table]:
    """The response and the features. `.` stands for every column not otherwise `reserved`."""
    sides = _split(formula, "~") if isinstance(formula, str) else []
    if len(sides) != 2 or not sides[0][1] or not sides[1][1]:
        raise InputError(f"A formula reads 'response ~ features', as in 'y ~ .', not {formula!r}.")
    (_, left), (_, right) = sides
    if not _split(right, "+-")[-1][1]:
        raise InputError(f"The formula {formula!r} ends in a sign with nothing after it.")
    _refuse_bare_hyphens(formula, data)
    if (name := left.strip("`")) in data.position:
        endog, reserved = data.column(data.position[name]), {*reserved, name}
    else:
        term = _term(left, data)
        values, reserved = term.encode(data), {*reserved, *term.sources}
        if len(values) != 1:
            raise InputError(f"The response {left!r} must be a single column.")
        endog = pd.Series(values[0], index=data.index, name=left)

    chosen: dict[Any, None] = {}
    for sign, piece in _split(right, "+-"):
        if (sign, piece) in (("+", "0"), ("-", "1")):
            raise InputError("The intercept is always fitted, so a formula cannot remove it.")
        if piece in ("", "1"):
            continue
        names = [n for n in data.names if n not in reserved] if piece == "." else None
        for name in names if names is not None else _expand(piece, data):
            if sign == "+":
                chosen[name] = None
            elif name in chosen or name in data.position:
                chosen.pop(name, None)
            else:
                _term(name, data)  # reports a mistyped name
    if not chosen:
        raise InputError(f"The formula {formula!r} has no features.")

    # A computed feature borrows the first column as a placeholder; its term supplies the values.
    places = [data.position.get(name, 0) for name in chosen]
    frame = pd.DataFrame(data.data).iloc[:, places].set_axis(list(chosen), axis=1)
    table = as_table(frame)
    table.terms = {j: _term(n, data) for j, n in enumerate(chosen) if n not in data.position}
    table.source, table.indexed = data, data.indexed
    return endog, table
