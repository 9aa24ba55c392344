"""Match the names that people type to the names in a file."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal

from ..errors import InputError, warn_of_data
from ..wording import listed

_MONTH = "(jan|feb|mar|mär|mrz|apr|may|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]\d{{2,4}})?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?"
    r"|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?/\d\d?/\d\d",
    re.IGNORECASE,
)
_AS_DOUBLE = re.compile(r"\d(\.\d+)?e\+\d\d|\d+\.0")
_R_FOR_HASH = re.compile(r"^X\.(?=[FI]ID$)")  # R makes X.FID of #FID
_DAY_NUMBER = re.compile(r"(3[6-9]|4\d)\d{3}")  # Excel's count of days, for 1998 to 2036


def clean(name: object) -> str:
    """A name without padding or invisible characters, on one line."""
    text = str(name)
    if not text.isascii():
        text = re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFC", text))
    return " ".join(text.split())


def whole(name: str) -> str:
    """A whole number in its digits, if it was written as a double: 100000 for 1e+05."""
    if _AS_DOUBLE.fullmatch(name) and (number := Decimal(name)) == int(number):
        return str(int(number))
    return name


def loose(name: str) -> str:
    """A form that ignores case, and the punctuation that R and people write differently."""
    text = re.sub(r"[\s._-]+", ".", whole(clean(name).casefold()))
    return text[1:] if re.match(r"x\d", text) else text  # R puts an X before a leading digit


def heading(name: str) -> str:
    """The loose form of a heading, without the # that may begin a header."""
    name = _R_FOR_HASH.sub("", name)
    return loose(name.removeprefix("#") or name)


def headed(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the columns that have these headings, in the order of `wanted`."""
    if not wanted:
        return []
    places = {name: place for place, name in enumerate(map(heading, wanted))}
    # Among 200,000 headings, those with another last letter are passed over at once.
    endings = {name[-1] for name in places}
    near = (j for j, name in enumerate(names) if name[-1:].lower() in endings)
    found = [j for j in near if heading(names[j]) in places]
    return sorted(found, key=lambda j: places[heading(names[j])])


def match(wanted: Sequence[str], names: Sequence[str]) -> list[list[int]]:
    """For each wanted name, the positions of those that equal it, or failing that, nearly do."""
    found: list[list[int]] = [[] for _ in wanted]
    forms: tuple[Callable[[str], str], ...] = (str, loose)
    taken: set[int] = set()
    for form in forms:
        if all(found):
            break
        positions = defaultdict(list)
        for position, name in enumerate(names):
            if position not in taken:
                positions[form(name)].append(position)
        found = [
            hit or positions.get(form(name), []) for hit, name in zip(found, wanted, strict=True)
        ]
        taken = {position for hits in found for position in hits}
    return found


def find(name: str, names: Sequence[str], kind: str = "column") -> int:
    """The position of one name, or an error that suggests the near ones."""
    [found] = match([name], names)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{len(found)} {kind}s are called {name!r}. Rename all but one.")
    by_case = {other.casefold(): other for other in names if other}
    near = [by_case[key] for key in difflib.get_close_matches(name.casefold(), by_case)]
    hint = f"Did you mean {' or '.join(map(repr, near))}?" if near else ""
    hint = hint or f"The {kind}s are {listed(list(by_case.values()))}."
    raise InputError(f"There is no {kind} {name!r}. {hint}")


def refuse_ambiguous(wanted: Sequence[str], names: Sequence[str], fitted: Sequence[str]) -> None:
    """Refuse a new column order if the fit had repeated names, which only order tells apart.

    `fitted` are the fit's names, as `distinct` gave them, and `names` are a new file's.
    """
    known = set(fitted)
    present = set(names)
    stems = {name: re.sub(r" \(\d+\)$", "", name) for name in fitted}
    stems = {name: stem for name, stem in stems.items() if stem in known and name not in present}
    repeated = {stem for name, stem in stems.items() if stem != name}
    if doubtful := {stems.get(name, name) for name in wanted} & repeated:
        before = [stems.get(name, name) for name in fitted]
        shared = present.intersection(before)
        if [name for name in before if name in shared] != [n for n in names if n in shared]:
            raise InputError(
                f"The fit had several columns called {listed(sorted(doubtful))}, and these columns "
                "are not in the fit's order, so which is which is ambiguous. Restore the order, or "
                f"name the second of each as in '{min(doubtful)} (2)'."
            )


def warn_of_near_labels(column: str, labels: Collection[str]) -> None:
    """Warn of labels such as "yes" and "Yes.". None are merged, since Aa and AA do differ."""
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[clean(unicodedata.normalize("NFKC", label)).casefold().rstrip(".")].append(label)
    if near := [label for alike in spellings.values() if len(alike) > 1 for label in alike]:
        warn_of_data(
            f"{column!r} has labels that are nearly alike but count as different: {listed(near)}."
        )


def warn_of_dates(names: Sequence[str]) -> None:
    """Warn of names that look like dates, which spreadsheets make of genes such as MARCH1."""
    dates = [name for name in names if _DATE.fullmatch(name)]
    numbers = [name for name in names if name.isdigit()]
    if 2 * len(numbers) < len(names):
        dates += filter(_DAY_NUMBER.fullmatch, numbers)
    if dates:
        warn_of_data(
            f"These names look like dates: {listed(dates)}. A spreadsheet may have made them from "
            "gene names such as MARCH1 or SEPT2. They are kept as they are: check the source."
        )
