"""Results as HTML: the self-contained report, and the views that the web page shares with it."""

from faketrace.report.writing import write_report

__all__ = ["write_report"]
