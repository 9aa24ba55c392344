"""R-style formulas.

Plain names and `.` are expanded here, because a general parser is too slow for 50,000 of them.
"""

import ast
import re
from typing import Any

import pandas as pd

from ..errors import InputError
from .table import Table
from .terms import QUOTED, parse, syntax_of, term_of

_QUOTES = "|".join(f"{mark}[^{mark}]*{mark}" for mark in "`'\"")
_TOKEN = re.compile(rf"{_QUOTES}|[()\[\]{{}}+\-~:]")
# Calls that mean something in another package's formulas, and what serves here.
_FOREIGN = {
    "cluster frailty Error re": "For replicates give clusters=, and for batches strata=.",
    "strata": "Give strata=, or for cases and their controls matched=.",
    "s te ti t2 lo pspline rcs ns": "The network and the additive model find curves unaided.",
    "offset": "For counts give offset=. To adjust for a column, name it in unpenalized=.",
    "Surv": "Put the time on the left, and give family='cox', status= and any entry=.",
    "cbind": "Put the successes on the left, and give family='binomial' and trials=.",
    "factor as.factor": "Write C(x).",
}


def _split(text: str, separators: str) -> list[tuple[str, str]]:
    """The pieces between separators outside brackets and quotes, each with the one before it."""
    pieces = []
    depth = 0
    start = 0
    sign = "+"
    for token in _TOKEN.finditer(text):
        mark = token.group()
        depth += (mark in "([{") - (mark in ")]}")
        if depth == 0 and mark in separators:
            pieces.append((sign, text[start : token.start()].strip()))
            start = token.end()
            sign = mark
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

    texts = [":".join(map(written, term.factors)) for term in parse(_with_powers(piece, data))]
    return [text.strip("`") if text.strip("`") in data.position else text for text in texts]


def _identity(name: Any, data: Table) -> Any:
    """What makes two terms the same one: `a:b` and `b:a` have the same factors."""
    return name if name in data.position else frozenset(piece for _, piece in _split(name, ":"))


def _with_powers(piece: str, data: Table) -> str:
    """`^` is a power, as in R, unless each stands between conditions, where it is exclusive or."""

    def is_condition(node: ast.AST, quoted: dict[str, str]) -> bool:
        if isinstance(node, ast.BinOp):
            return isinstance(node.op, ast.BitXor | ast.BitAnd | ast.BitOr)
        place = data.position.get(quoted.get(name := getattr(node, "id", ""), name))
        return isinstance(node, ast.Compare) or (
            place is not None and data.column(place).dtype.kind == "b"
        )

    factors = [factor for term in parse(piece) for factor in term.factors] if "^" in piece else []
    operands = [
        is_condition(side, quoted)
        for tree, quoted in (syntax_of(f.expr) for f in factors if f.eval_method.value == "python")
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitXor)
        for side in (node.left, node.right)
    ]
    if all(operands):
        return piece
    return re.sub(rf"{_QUOTES}|\^", lambda found: "**" if found[0] == "^" else found[0], piece)


def _refuse_other_grammars(formula: str, data: Table) -> None:
    for side in _split(formula, "~"):
        for _, piece in _split(side[1], "+-"):
            if piece.strip("`") in data.position:
                continue
            bare = re.sub(_QUOTES, "name", piece)
            called = set(re.findall(r"([\w.]+)\s*\(", bare))
            if "|" in re.sub(r"[\w.]\(.*\)|\{.*\}", "", bare):
                called.add("cluster")
            for names, remedy in _FOREIGN.items():
                if called.intersection(names.split()):
                    raise InputError(f"{piece} belongs to another package's formulas. {remedy}")


def _refuse_bare_hyphens(formula: str, data: Table) -> None:
    """Unquoted, a gene such as HLA-A would be read as HLA without A."""
    for word in re.findall(r"[\w.-]+", QUOTED.sub(" ", formula.partition("~")[2])):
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
    _refuse_other_grammars(formula, data)
    if (name := left.strip("`")) in data.position:
        endog = data.column(data.position[name])
        reserved = {*reserved, name}
    else:
        term = term_of(_with_powers(left, data), data)
        values = term.encode(data)
        reserved = {*reserved, *term.sources}
        if len(values) != 1:
            raise InputError(f"The response {left!r} must be a single column.")
        endog = pd.Series(values[0], index=data.index, name=left)

    chosen: dict[Any, Any] = {}
    for sign, piece in _split(right, "+-"):
        if (sign, piece) in (("+", "0"), ("-", "1")):
            raise InputError("The intercept is always fitted, so a formula cannot remove it.")
        if piece in ("", "1"):
            continue
        names = [n for n in data.names if n not in reserved] if piece == "." else None
        for name in names if names is not None else _expand(piece, data):
            key = _identity(name, data)
            if sign == "+":
                chosen.setdefault(key, name)
            elif key in chosen or name in data.position:
                chosen.pop(key, None)
            else:
                term_of(name, data)  # reports a mistyped name
    if not chosen:
        raise InputError(f"The formula {formula!r} has no features.")

    # A computed feature borrows the first column as a placeholder; its term supplies the values.
    width = data.data.shape[1]
    names = sorted(chosen.values(), key=lambda name: data.position.get(name, 0) >= width)
    table = data.select([data.position.get(name, 0) for name in names], names)
    table.terms = {j: term_of(n, data) for j, n in enumerate(names) if n not in data.position}
    table.source = data
    return endog, table
