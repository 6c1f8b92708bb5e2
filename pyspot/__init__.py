"""Compare optimizers on whole problem classes with mixed models.

Names load on first use, so that the command line and worker processes start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pyspot.version import __version__ as __version__

_EXPORTS = {
    "algorithms": ["ES", "Objective", "Outcome", "Program", "RandomSearch"],
    "analysis": ["Analysis", "Crosscheck", "analyze", "crosscheck"],
    "anytime": ["Curves", "RunTimes", "curves"],
    "errors": ["InputError", "PyspotError", "RError", "RUnavailableError", "StoreError", "StudyError"],
    "experiment": ["Design", "grid", "read_study", "run"],
    "classical": ["Test", "test"],
    "planning": ["Plan", "plan"],
    "problems": ["BBOB", "FittedSeries", "GaussianLandscapes", "Instance", "PerturbedSeries", "Pool", "TimeSeries"],
    "racing": ["Race", "confirm", "race"],
    "tuning": ["Choice", "Integer", "Real", "Tuning", "read_irace", "tune"],
    "report": ["export", "write_report"],
    "data": ["Results"],
    "io": ["read_results"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
_PACKAGES = ["paper", "plots", "problems", "stats"]
__all__ = [*_HOME, *_PACKAGES]

if TYPE_CHECKING:
    from pyspot.algorithms import *  # noqa: F403
    from pyspot.analysis import *  # noqa: F403
    from pyspot.anytime import *  # noqa: F403
    from pyspot.classical import *  # noqa: F403
    from pyspot.data import *  # noqa: F403
    from pyspot.errors import *  # noqa: F403
    from pyspot.experiment import *  # noqa: F403
    from pyspot.io import *  # noqa: F403
    from pyspot.planning import *  # noqa: F403
    from pyspot.problems import *  # noqa: F403
    from pyspot.racing import *  # noqa: F403
    from pyspot.report import *  # noqa: F403
    from pyspot.tuning import *  # noqa: F403


def __getattr__(name: str) -> object:
    if name in _HOME:
        return getattr(import_module(f"pyspot.{_HOME[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"pyspot.{name}")
    raise AttributeError(f"module 'pyspot' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
