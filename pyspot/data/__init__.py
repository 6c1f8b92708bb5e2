"""The one table that every analysis takes, from a run or from a file."""

from pyspot.data.cells import Cells
from pyspot.data.factors import Factors
from pyspot.data.results import Results
from pyspot.data.roles import Roles
from pyspot.data.status import Status

__all__ = ["Cells", "Factors", "Results", "Roles", "Status"]
