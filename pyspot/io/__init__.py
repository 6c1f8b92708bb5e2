"""Files and stores."""

from pyspot.io.reading import READING, Reading, Source, read_results

__all__ = ["READING", "Reading", "Source", "read_results"]
