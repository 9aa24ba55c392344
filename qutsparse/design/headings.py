"""Headings that say that a column names the subject from whom each row comes."""

import re
from typing import Any

_SUBJECTS = (
    "donor|subject|subj|patient|participant|individual|person|volunteer|animal|mouse|rat"
    "|record|sample|specimen|biosample"
)
_HEADING = re.compile(rf"({_SUBJECTS})s?(id|name|no|nr|number|code)?|id|iid|pid|usubjid|origident")


def names_subjects(heading: Any) -> bool:
    """Whether a heading is one such as `donor`, `Patient ID` or `record_id`."""
    return bool(_HEADING.fullmatch(re.sub(r"[\W_]+", "", str(heading).casefold())))
