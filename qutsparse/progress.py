"""Progress bars on standard error."""

import sys
from functools import cache
from typing import Any


@cache
def _bar_class() -> Any:
    """tqdm without its monitor thread, which would outlive the fit and can hang a later fork."""
    from tqdm import tqdm

    return type("Bar", (tqdm,), {"monitor_interval": 0})


def progress_bar(total: int | None, label: str, show: bool | None) -> Any:
    """A tqdm bar. With `show=None` it appears only on a terminal or in a notebook."""
    automatic = show is None
    if automatic:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # An unrequested bar waits a moment, so that quick fits print nothing.
    return _bar_class()(
        total=total, desc=label, disable=not show, leave=False, delay=0.5 if automatic else 0
    )
