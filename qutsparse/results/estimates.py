"""The table for the paper."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Estimates:
    """What `effects()` returns, and the warnings that go with it."""

    table: pd.DataFrame
    cautions: tuple[str, ...]
