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
    "which='mean'": "type='response'",
    "which='linear'": "type='link'",
}
# Quoted text is the user's own, so it is matched only to be passed over.
_WORD = re.compile(rf"""(?<!\w)(?:{"|".join(map(re.escape, _R_WORDS))}|'[^']*'|"[^"]*")(?!\w)""")
_ARRAY = re.compile(r"(?<=not )array\(\[(.*?)\](?:,\s+\w+=\S+?)*\)(?=\.)", re.DOTALL)
_LIST = re.compile(r"(?<=\w=)\[([^\]]*)\]")
_FLAG = re.compile(r"(?<=\w=)(True|False)\b")


def reworded(message: str) -> str:
    """An error or a warning with R's names for the arguments, and R's spelling of their values."""
    message = _WORD.sub(lambda found: _R_WORDS.get(found[0], found[0]), message)
    return _LIST.sub(r"c(\1)", _ARRAY.sub(r"c(\1)", message))


def reworded_summary(text: str) -> str:
    """A summary with R's flags. Its bare words may be the user's names, so they stay."""
    return _FLAG.sub(lambda found: found[0].upper(), text)
