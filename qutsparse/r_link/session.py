"""Access to the R that rpy2 embeds in this process, for one thread at a time."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .probe import GLMNET_VERSION, NO_GLMNET, RUnavailableError, probe

# R is single-threaded. Re-entrant, because R calls back into Python.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def r_session(*, glmnet: bool = False) -> Iterator[Any]:
    """Yield `rpy2.robjects`, with its default converter active in this thread only.

    Raises RUnavailableError, with the remedy, if R cannot start or lacks a wanted glmnet.
    """
    with _ONE_AT_A_TIME:
        if "rpy2.robjects" not in sys.modules:
            status = probe()
            if status.fault:
                raise RUnavailableError(str(status.fault))
            # Naming the mode that worked spares the user rpy2's warning about the other.
            os.environ.setdefault("RPY2_CFFI_MODE", status.cffi_mode)
        import rpy2.robjects as robjects

        with robjects.default_converter.context():
            if glmnet and not robjects.r(GLMNET_VERSION)[0]:
                raise RUnavailableError(str(NO_GLMNET))
            yield robjects
