"""One self-contained page for a result, and its tables and figures as files."""

from pyspot.report import curves as curves  # registers its figures
from pyspot.report import tuning as tuning  # registers its figures
from pyspot.report.files import export
from pyspot.report.illustrations import Illustration
from pyspot.report.page import write_report

__all__ = ["Illustration", "export", "write_report"]
