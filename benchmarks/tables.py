"""Results as Markdown tables."""

import numpy as np


def print_header(*cells):
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def mean_of(row, measure):
    text = f"{getattr(row, measure):.3f} ± {getattr(row, measure + '_se'):.3f}"
    return text + (f" ({row.failed} failed)" if row.failed else "")


def milliseconds(seconds):
    """The median and its standard error."""
    error = 1.253 * seconds.std(ddof=1) / np.sqrt(len(seconds)) if len(seconds) > 1 else np.nan
    digits = int(np.median(seconds) < 0.1)
    return f"{1e3 * np.median(seconds):,.{digits}f} ± {1e3 * error:,.{digits}f}"
