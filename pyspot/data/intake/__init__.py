"""What the columns and rows of a DataFrame mean. Each one is accounted for, or the user is asked.

`interpret` has the steps in order, and `vocabulary` every word that decides one of them.
"""

from pyspot.data.intake.interpret import Interpreted, interpret
from pyspot.data.intake.options import TableOptions

__all__ = ["Interpreted", "TableOptions", "interpret"]
