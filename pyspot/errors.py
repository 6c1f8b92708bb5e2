"""The errors that pyspot raises on purpose, and the checks and wording they share."""

import difflib
import math
import numbers
from collections.abc import Iterable


class PyspotError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(PyspotError, ValueError):
    """The data, a setting or a study file cannot be used as given."""


class KeywordError(InputError, TypeError):
    """A function was given a keyword that it does not have."""


class RError(PyspotError):
    """R stopped with an error."""


class RUnavailableError(RError):
    """R, rpy2 or an R package is missing."""


class StoreError(PyspotError):
    """The store is in use, belongs to another design or cannot be written."""


class StudyError(PyspotError):
    """A study was stopped because its runs cannot succeed."""


def listing(names: Iterable[object], most: int = 6, last: str = "and") -> str:
    """Join names for a sentence, and count those that don't fit.

    >>> listing("abc"), listing("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "run"), counted(1200, "run")
    ('1 run', '1,200 runs')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def unknown(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    choices = [str(choice) for choice in known if choice is not None]
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Known: {listing(map(repr, choices), 20) or 'none'}.")


def check_choice(what: str, name: object, known: Iterable[object]) -> None:
    """Require one of the known names."""
    choices = list(known)
    if name not in choices:
        raise unknown(what, name, choices)


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Require a whole number from least to most."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}.")


def check_number(name: str, value: object, low: float, high: float = math.inf, *, closed: bool = False) -> None:
    """Require a number between low and high, which are allowed themselves only if `closed`."""
    number = float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else math.nan
    if not (low <= number <= high if closed else low < number < high):
        span = f"{'at least' if closed else 'above'} {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")
