"""Sets of keywords that several functions take. Each set is a TypedDict, so it is declared and documented once."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from pyspot.errors import KeywordError, unknown

Function = TypeVar("Function", bound=Callable[..., Any])


def takes(*sets: type) -> Callable[[Function], Function]:
    """Make the keys of these TypedDicts explicit keywords of a function that collects them with `**`.

    `help` and notebooks then show and complete them, and a misspelled one is reported as such. The `Args` in a set's
    docstring are added to the function's. None stands for a keyword's default, and is not passed on.
    """
    shared = {name: kind for keys in sets for name, kind in keys.__annotations__.items()}

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        added = [name for name in shared if name not in signature.parameters]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=shared[name])
            for name in added
        ]
        kinds = shared | {name: parameter.annotation for name, parameter in signature.parameters.items()}
        names = [one.name for one in parameters if one.name != "self"]

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name, value in keywords.items():
                if name not in names:
                    raise KeywordError(str(unknown("keyword", name, names)))
                _check_kind(name, value, kinds[name])
            given = {name: value for name, value in keywords.items() if value is not None or name not in added}
            return function(*arguments, **given)

        checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        checked.__doc__ = _with_arguments(inspect.getdoc(function) or "", sets)
        return cast(Function, checked)

    return decorate


def _check_kind(name: str, value: object, kind: object) -> None:
    """Python would take the text "False" as true."""
    if kind in (bool, bool | None) and isinstance(value, str):
        raise KeywordError(f"`{name}` takes True or False, not {value!r}.")
    if kind in (str, str | None) and isinstance(value, list | tuple | set):
        raise KeywordError(f"`{name}` takes one name, not {value!r}.")


def _with_arguments(docstring: str, sets: tuple[type, ...]) -> str:
    """The docstring, with the sets' arguments at the end of its own."""
    described = [inspect.cleandoc(keys.__doc__ or "").partition("Args:\n")[2] for keys in sets]
    before, heading, rest = docstring.partition("Args:\n")
    arguments, gap, after = rest.partition("\n\n")
    return before + heading + "\n".join([arguments, *described]) + gap + after


def among(keywords: Mapping[str, Any], *sets: type) -> dict[str, Any]:
    """Those of the keywords that belong to these sets."""
    return {name: value for name, value in keywords.items() if any(name in keys.__annotations__ for keys in sets)}
