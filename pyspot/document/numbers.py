"""Numbers as people write them."""

import math


def number(value: float, digits: int = 5) -> str:
    """Significant digits, without an exponent where people would not write one.

    >>> number(1083684.2), number(0.000012345678), number(3.0), number(float("nan"))
    ('1083684', '1.2346e-05', '3', '')
    """
    if math.isnan(value):
        return ""
    if 10**digits - 0.5 <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0


def p_value(p: float) -> str:
    """A p-value for a table."""
    return "<1e-300" if p < 1e-300 else number(p, 4)


def p_phrase(p: float) -> str:
    """A p-value for a sentence."""
    return "p < 1e-300" if p < 1e-300 else f"p = {number(p, 3)}"


def percent(share: float) -> str:
    """A share in percent. Only 0 and 1 themselves read as none and all."""
    if math.isnan(share):
        return ""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 < share < 1:
        return ">99.9%"
    return f"{100 * share:.3g}%"


def confidence_level(alpha: float) -> str:
    """The confidence that goes with tests at the level alpha."""
    return f"{100 * (1 - alpha):.6g}%"
