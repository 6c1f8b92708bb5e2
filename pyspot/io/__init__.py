"""Files and stores."""

from pyspot.io.reading import Source, as_results, read_results

__all__ = ["Source", "as_results", "read_results"]
