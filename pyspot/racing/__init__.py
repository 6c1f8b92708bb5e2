"""Racing (Birattari 2002): run candidates instance by instance, and drop each as soon as it is shown to be worse."""

from pyspot.racing.confirm import confirm
from pyspot.racing.race import race
from pyspot.racing.result import Race

__all__ = ["Race", "confirm", "race"]
