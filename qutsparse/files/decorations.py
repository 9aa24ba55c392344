"""Find samples' names inside longer ones, such as `aligned/NAME.sorted.bam`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..design.headings import names_subjects

_WORD = re.compile(r"[^\W_]+")
_FOLDERS = re.compile(r".*[/\\]")
_EXTENSIONS = re.compile(
    r"(\.(sorted|bam|sam|cram|fastq|fq|cel|idat|raw|mzml|mzxml|txt|tsv|csv|gz))+$", re.IGNORECASE
)
Words = tuple[str, ...]


def names_inside(decorated: Sequence[str], bare: Sequence[str]) -> list[list[int]]:
    """For each decorated name, the positions of the bare names that it holds as whole words.

    So S1 is in `S1.bam` and not in `S10.bam`. Of `A` and `A_2`, only the longer is in `A_2.bam`.
    A bare name may itself be that of a file.
    """
    places: dict[Words, list[int]] = defaultdict(list)
    for place, name in enumerate(bare):
        stem = _EXTENSIONS.sub("", name)
        stem = stem if stem == name else _FOLDERS.sub("", stem)
        places[tuple(_WORD.findall(stem.casefold()))].append(place)
    return [
        [place for words in _longest_inside(name, places) for place in places[words]]
        for name in decorated
    ]


def _longest_inside(name: str, known: dict[Words, list[int]]) -> set[Words]:
    text = re.sub(r"^x(?=\d)", "", name.casefold())  # R puts an X before a leading digit
    found = list(_WORD.finditer(text))
    words = tuple(word[0] for word in found)
    spans = [
        (start, stop)
        for start in range(len(words))
        for stop in range(start + 1, len(words) + 1)
        if words[start:stop] in known and _may_name(words[start:stop], text[: found[start].start()])
    ]
    return {
        words[start:stop]
        for start, stop in spans
        if not any(a <= start and stop <= b and (a, b) != (start, stop) for a, b in spans)
    }


def _may_name(words: Words, before: str) -> bool:
    """Whether these words can be a sample's name, after the text `before`.

    A number names a sample in `7.bam` and `patient_7`, but not in `gene_7` or `lane_7`.
    """
    if not all(map(str.isdigit, words)):
        return True
    before = _FOLDERS.sub("", before)
    return not before or names_subjects(before)
