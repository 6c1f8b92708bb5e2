"""irace's parameter files."""

import os
import re
from pathlib import Path
from typing import Any

from pyspot.errors import InputError, check_choice
from pyspot.experiment.study import at
from pyspot.tuning.conditions import condition
from pyspot.tuning.parameters import Choice, Integer, Parameter, Real
from pyspot.tuning.space import Space, check_names

_QUOTED = r""""[^"]*"|'[^']*'"""
_CODE = re.compile(rf"(?:{_QUOTED}|[^#])*")
_PARAMETER = re.compile(
    rf"(?P<name>[\w.]+)\s+(?P<switch>{_QUOTED})\s+(?P<kind>\w+(?:\s*,\s*\w+)?)\s*"
    rf"""\((?P<values>(?:{_QUOTED}|[^()"'])*)\)\s*(?:\|(?P<when>.*))?"""
)
_VALUE = re.compile(rf"""\s*({_QUOTED}|[^,"'\s][^,"']*?)\s*(?:,|$)""")


def read_irace(path: str | os.PathLike[str]) -> Space:
    """Read a parameter file of irace, with its conditions and its section [forbidden]. Nothing in it is executed.

    An ordinal parameter becomes a `Choice`. The section [global] may set `digits`, which has no effect, since pyspot
    rounds each real parameter by its range.

    Args:
        path: the file.

    Returns:
        A space for `tune`. Its `switches` are the arguments that pass all parameters to a `Program`.

    Raises:
        InputError: with the line, for what is not understood, such as a range that depends on another parameter.

    Examples:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = Path(folder, "parameters.txt").write_text('ants "--ants " i,log (5, 100)')
        ...     space = read_irace(Path(folder, "parameters.txt"))
        >>> space["ants"].describe(), space.switches
        ('5 to 100, log scale', ['--ants', '{ants}'])
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    parameters: dict[str, Parameter] = {}
    forbidden, switches, conditions, section = [], [], {}, ""
    with at(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    for number, whole in enumerate(lines, 1):
        line = _CODE.findall(whole)[0].strip()
        with at(f"{path}, line {number}"):
            if line.startswith("["):
                check_choice("section", section := line, ["[forbidden]", "[global]"])
            elif line and section == "[forbidden]":
                forbidden.append(line)
                conditions[number] = condition(line)
            elif line and section == "[global]":
                if not re.fullmatch(r"digits\s*=\s*\d+", line):
                    raise InputError(f"Expected a line such as digits = 4, not {line!r}.")
            elif line:
                name, switch, parameter = _parameter(line)
                if name in parameters:
                    raise InputError(f"The parameter {name!r} is defined twice.")
                parameters[name] = parameter
                switches += _arguments(name, switch)
                if parameter.when is not None:
                    conditions[number] = condition(parameter.when)
    for number, rule in conditions.items():
        with at(f"{path}, line {number}"):
            check_names(rule, parameters)
    with at(path):
        return Space(parameters, forbidden, switches)


def _parameter(line: str) -> tuple[str, str, Parameter]:
    match = _PARAMETER.fullmatch(line)
    if match is None:
        raise InputError(f'Expected name "switch" type (values) | condition, not {line!r}.')
    kind, when = "".join(match["kind"].split()), match["when"]
    check_choice("type", kind, ["r", "i", "c", "o", "r,log", "i,log"])
    if _VALUE.sub("", match["values"]):
        raise InputError(f"Expected values with commas between them, not ({match['values']}).")
    texts: list[str] = _VALUE.findall(match["values"])
    name, switch = match["name"], match["switch"][1:-1]
    if kind in ("c", "o"):
        return name, switch, Choice([_level(text) for text in texts], when=when)
    try:
        low, high = map(float, texts)
    except ValueError:
        raise InputError(f"A range is two numbers that depend on nothing, not ({match['values']}).") from None
    if kind[0] == "r":
        return name, switch, Real(low, high, log=kind.endswith("log"), when=when)
    low, high = (int(end) if end.is_integer() else end for end in (low, high))
    return name, switch, Integer(low, high, log=kind.endswith("log"), when=when)


def _level(text: str) -> Any:
    """A number only if it has no quotes and prints as it was written."""
    if text[0] in "\"'":
        return text[1:-1]
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        value = float(text) if "." in text else int(text)
        return value if str(value) == text else text
    return text


def _arguments(name: str, switch: str) -> list[str]:
    """irace writes the value straight after the switch, so a space at its end parts the two."""
    return (switch.replace("{", "{{").replace("}", "}}") + "{" + name + "}").split()
