"""Progress bars on standard error."""

import sys
from typing import Any


def progress_bar(total: int | None, label: str, show: bool | None) -> Any:
    """A tqdm bar. With `show=None` it appears only on a terminal or in a notebook."""
    from tqdm import tqdm

    automatic = show is None
    if automatic:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # An unrequested bar waits a moment, so that quick fits print nothing.
    return tqdm(
        total=total, desc=label, disable=not show, leave=False, delay=0.5 if automatic else 0
    )
