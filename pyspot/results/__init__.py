"""The one table that every analysis takes, from a run or from a file."""

from pyspot.results.cells import Cells, Factors
from pyspot.results.loading import Source, as_results, read_results
from pyspot.results.results import Results

__all__ = ["Cells", "Factors", "Results", "Source", "as_results", "read_results"]
