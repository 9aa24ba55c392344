"""Messages, which are written with Python's keywords, in R's words."""

import re

_R_WORDS = {
    "endog": "y",
    "exog": "x",
    "lam": "lambda",
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "C=inf": "C=Inf",
    "folds=": "nfolds= or foldid=",
    "res.layers": "fit$layers",
    "Y": "y",
    "No sample has the same name in both files.": "No column of samples holds the IDs of the .fam.",
    "The file of the response": "samples",
    "the file of the response": "samples",
    "the file of the features": "the .fam",
    "and this one has": "and the .fam has",
    "To keep them, save it with remove_data=False.": "Use the fit that still has its rows.",
    "SparseLinear": "sparse_linear()",
    "which='class'": "type='class'",
    "which='probabilities'": "type='prob'",
    "which='bounds'": "type='bounds'",
    "which='survival'": "type='survival'",
    "which='incidence'": "type='incidence'",
    "which='benefit'": "type='benefit'",
    "which='mean'": "type='response'",
    "which='linear'": "type='link'",
}
NEW_ROWS = {"endog": "newy", "exog": "newx"}
# Quoted text is the user's own, so it is matched only to be passed over.
_WORD = re.compile(rf"""(?<!\w)(?:{"|".join(map(re.escape, _R_WORDS))}|'[^']*'|"[^"]*")(?!\w)""")
_ARRAY = re.compile(r"(?<=not )array\(\[(.*?)\](?:,\s+\w+=\S+?)*\)(?=\.)", re.DOTALL)
_LIST = re.compile(r"(?<=\w=)\[([^\]]*)\]")
_FLAG = re.compile(r"(?<=\w=)(True|False)\b")
# Where a text points to one of Python's attributes. A summary's lines may break anywhere.
_POINTER = re.compile(r"(\b[Ss]ee\s+)(findings|modules|table)(?=\s+for\s+all\b)")
_PARAMS = re.compile(r"(\bSee\s+(?:effects\(\)\s+and\s+)?)params(?=\.)")


def reworded(message: str, names: dict[str, str] | None = None) -> str:
    """An error or a warning with R's names for the arguments, and R's spelling of their values.

    `names` are those that differ in the function that was called.
    """
    words = _R_WORDS | (names or {})
    message = _WORD.sub(lambda found: words.get(found[0], found[0]), _pointing_in_r(message))
    return _LIST.sub(r"c(\1)", _ARRAY.sub(r"c(\1)", message))


def reworded_summary(text: str) -> str:
    """A summary with R's flags. Its bare words may be the user's names, so they stay."""
    text = text.replace(" (lam):   ", " (lambda):")
    return _FLAG.sub(lambda found: found[0].upper(), _pointing_in_r(text))


def _pointing_in_r(text: str) -> str:
    return _PARAMS.sub(r"\1coef()", _POINTER.sub(r"\1fit$\2", text))
