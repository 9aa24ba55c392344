"""Messages, which are written with Python's keywords, in the words of a command."""

import ast
import re
import shlex
from typing import Any

import click

_TEXT = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_VALUE = rf"{_TEXT}|\[(?:{_TEXT}|[-\d.e, ])*\]|True|False|-?[\d.]*\d(?:e[-+]?\d+)?"
# Quoted text is the user's own, so it is matched only to be passed over.
_KEYWORD = re.compile(
    rf"(?<!\w)(?:{_TEXT})|(?<![\w-])(?P<name>\w+)=(?P<value>{_VALUE})?|\b(?P<word>exog|endog)\b"
)
_PLAIN_WORDS = {"exog": "the table", "endog": "the target"}
# A summary points to Python's attributes for what it has no room for. Its lines may break anywhere.
_POINTER = re.compile(r"(?<=\b[Ss]ee)(\s+)(findings|modules|table|effects\(\))(?=\s+for\s+all\b)")
_FILES = {"table": "needles", "effects()": "effects"}


def reworded(message: str, command: click.Command) -> str:
    """The message with an argument such as `skip_rows=[2, 5]` as the option `--skip-rows 2,5`."""
    options = {
        flag: parameter
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }

    def reword(found: re.Match[str]) -> str:
        if found["name"] is None:
            return _PLAIN_WORDS.get(found["word"], found[0])
        name = found["name"].replace("_", "-")
        try:
            value = ast.literal_eval(found["value"] or "None")
        except (SyntaxError, ValueError):
            return found[0]
        if (name, value) == ("remove-data", False):
            name = "keep-data"
            value = True
        flag = f"--no-{name}" if value is False else f"--{name}"
        return _written(flag, value, options[flag]) if flag in options else found[0]

    return _POINTER.sub(_file_of, _KEYWORD.sub(reword, message))


def _file_of(pointer: re.Match[str]) -> str:
    return f"{pointer[1]}{_FILES.get(pointer[2], pointer[2])}.csv of --out"


def _written(flag: str, value: Any, option: click.Parameter) -> str:
    if value is None or isinstance(value, bool):
        return flag
    values = [str(one) for one in value] if isinstance(value, list) else [str(value)]
    if not option.multiple:
        values = [",".join(values)]
    # A lone comma or point would be taken for the sentence's own.
    quoted = (f"'{one}'" if one in (",", ".") else shlex.quote(one) for one in values)
    return " ".join(f"{flag} {one}" for one in quoted)
