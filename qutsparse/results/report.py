"""The released home of `write_report`."""

from ..report.page import write_report

__all__ = ["write_report"]
