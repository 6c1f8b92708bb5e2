"""Digests of algorithms and problem classes that change when their settings or their own code do.

Stores hold these digests. Those of format 1 are still needed to resume a study that was begun in it.
"""

import ast
import dataclasses
import functools
import hashlib
import inspect
import logging
import os
import sys
import textwrap
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyspot.algorithms import Program
from pyspot.experiment.changes.definitions import without_docstrings
from pyspot.experiment.changes.files import SCRIPTS
from pyspot.experiment.watching import is_users
from pyspot.io.output import content_digest

_MOST_NESTED = 3  # library objects within library objects
_HAVE_STATE = (np.random.Generator, np.random.RandomState, logging.Logger)


@dataclasses.dataclass
class Fingerprint:
    """A digest, and what the walk met on its way.

    Attributes:
        digest: where absolute paths occur, two digests joined by "|". One is for the paths as they are, and one for
            the paths as seen from the store, so that either the store or the whole project may move.
        names: by source file, the names that the user's functions and classes have or use.
        paths: the settings that may name files.
        programs: the programs among the settings.
    """

    digest: str = ""
    names: dict[str, set[str]] = dataclasses.field(default_factory=dict)
    paths: set[str] = dataclasses.field(default_factory=set)
    programs: list[Program] = dataclasses.field(default_factory=list)


def is_same(stored: str, digest: str) -> bool:
    """Whether two digests stand for the same settings."""
    return bool(set(stored.split("|")) & set(digest.split("|")))


def fingerprint(value: Any, home: Path, version: int = 2) -> Fingerprint:
    """Walk through a value. `home` is the folder of the store, and `version` its format."""
    walk = _Walk(version, None)
    digests = [walk.digest(value)]
    if walk.met_absolute_path:
        digests.append(_Walk(version, home).digest(value))
    return dataclasses.replace(walk.found, digest="|".join(digests))


def _is_installed(value: Any) -> bool:
    """Library code counts by its name: its version is in the provenance, and an upgrade must not block a study."""
    name = value.__name__ if isinstance(value, types.ModuleType) else value.__module__ or ""
    if name == "__main__":
        return False
    package, file = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None) or ""
    return (
        package == "pyspot" or package in sys.stdlib_module_names or "site-packages" in file or "dist-packages" in file
    )


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


class _Walk:
    def __init__(self, version: int, home: Path | None) -> None:
        self._is_old, self._home = version == 1, home
        self.found, self.met_absolute_path = Fingerprint(), False
        self._open: list[int] = []
        self._functions: set[Any] = set()
        self._nested = 0

    def digest(self, value: Any) -> str:
        return hashlib.sha256(repr(self.describe(value)).encode(errors="backslashreplace")).hexdigest()

    def describe(self, value: Any) -> Any:
        if isinstance(value, str) and len(value) < 1000 and not self._nested:
            self.found.paths.add(value)
        if value is None or isinstance(value, bool | str | bytes | complex):
            return value
        if isinstance(value, int | float | np.integer | np.floating):
            return int(value) if np.isfinite(float(value)) and value % 1 == 0 else float(value)  # 2 is 2.0
        if id(value) in self._open:
            return "itself"
        self._open.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.pop()

    def _compound(self, value: Any) -> Any:
        describe = self.describe
        match value:
            case np.ndarray() | pd.Series() | pd.DataFrame():
                array = np.asarray(value)
                if array.dtype == object:
                    return describe(array.tolist())
                return array.shape, hashlib.sha256(array.tobytes()).hexdigest()
            case Path():
                return self._path(value)
            case Mapping():
                return sorted(((describe(key), describe(item)) for key, item in value.items()), key=repr)
            case set() | frozenset():
                return sorted(map(describe, value), key=repr)
            case list() | tuple() | range():
                return [describe(item) for item in value]
            case functools.partial():
                return describe([value.func, value.args, value.keywords])
            case types.MethodType():
                return describe([value.__func__, value.__self__])
            case types.CodeType():
                return value.co_code, value.co_names, describe(value.co_consts)
            case types.ModuleType():
                return value.__name__
            case types.FunctionType() if not _is_installed(value):
                return self._function(value)
            case type() if not _is_installed(value):
                return self._class(value)
            case Program():
                return self._program(value)
            case property() | functools.cached_property() | np.vectorize() if not self._is_old:
                return describe([getattr(value, name, None) for name in ("fget", "func", "pyfunc")])
        return self._object(value)

    def _path(self, path: Path) -> str:
        if self._is_old:
            return path.name
        self.found.paths.add(str(path))
        self.met_absolute_path |= path.is_absolute()
        return os.path.relpath(path, self._home) if self._home and path.is_absolute() else str(path)

    def _object(self, value: Any) -> Any:
        if inner := getattr(value, "__wrapped__", None):
            return self.describe(inner)
        if name := getattr(value, "__qualname__", None):
            return name
        kind = type(value)
        if dataclasses.is_dataclass(value):
            # Defaults are left out, so that a later release can add a setting.
            fields = [(field, self.describe(getattr(value, field.name))) for field in dataclasses.fields(value)]
            changed = [
                (f.name, setting)
                for f, setting in fields
                if not _is_installed(kind) or setting != self.describe(f.default)
            ]
            return self.describe(kind), changed
        if (
            not _is_installed(kind)
            or kind.__module__.startswith("pyspot")
            or kind.__name__ in ("SimpleNamespace", "Namespace")
        ):
            return self.describe(kind), self.describe(getattr(value, "__dict__", None))
        if self._is_old or self._nested >= _MOST_NESTED or isinstance(value, _HAVE_STATE):
            return self.describe(kind), None
        return self.describe(kind), self._library_object(value)

    def _library_object(self, value: Any) -> Any:
        """Such as a distribution, a sparse matrix or a graph. What it computes on demand is no part of the setting."""
        if not getattr(value, "__dict__", None):
            return None if " at 0x" in repr(value) else repr(value)
        state = {
            name: item
            for name, item in vars(value).items()
            if not isinstance(getattr(type(value), name, None), functools.cached_property)
            and not (name.startswith("_") and isinstance(item, bool | str | None))
            and "cache" not in name
            and not name.startswith("__")
        }
        self._nested += 1
        try:
            return self.describe(state)
        finally:
            self._nested -= 1

    def _note(self, file: str | None, names: set[str]) -> None:
        if file and os.path.isfile(file) and is_users(os.path.abspath(file)):
            self.found.names.setdefault(os.path.abspath(file), set()).update(names)

    def _class(self, kind: type) -> Any:
        def counts(name: str, member: Any) -> bool:
            if name[0] != "_" or inspect.isfunction(member):
                return name != "__repr__"
            is_fixed = isinstance(member, int | float | str | tuple | staticmethod | classmethod | property)
            return is_fixed and not self._is_old and not name.startswith("__")

        if kind.__qualname__.isidentifier():
            self._note(getattr(sys.modules.get(kind.__module__), "__file__", None), {kind.__qualname__})
        members = {name: member for name, member in vars(kind).items() if counts(name, member)}
        return kind.__name__, self.describe([kind.__bases__, members])

    def _function(self, function: types.FunctionType) -> Any:
        if function in self._functions:
            return function.__name__
        self._functions.add(function)
        names = _names(function.__code__)
        own_name = function.__code__.co_qualname
        self._note(function.__code__.co_filename, names | {own_name} if own_name.isidentifier() else names)
        used = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
        for name, module in list(used.items()):
            if isinstance(module, types.ModuleType) and not _is_installed(module):
                used |= {f"{name}.{key}": item for key, item in vars(module).items() if key in names}
        settings = [function.__defaults__, function.__kwdefaults__, inspect.getclosurevars(function).nonlocals]
        described = self.describe(settings)
        # A global object of a library, such as a client or a progress bar, has state that is no part of the design.
        nested, self._nested = self._nested, _MOST_NESTED
        described.append(self.describe(used))
        self._nested = nested
        return self._code(function), described

    def _code(self, function: types.FunctionType) -> Any:
        """Source outlasts a Python upgrade. A lambda shares its source line with others, so its bytecode counts."""
        if function.__name__ != "<lambda>":
            try:
                tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
                return ast.unparse(tree if self._is_old else without_docstrings(tree))
            except (OSError, SyntaxError):
                pass
        return self.describe(function.__code__)

    def _program(self, program: Program) -> Any:
        self.found.programs.append(program)
        first, *rest = map(str, program.command)
        if not self._is_old:  # its files are among the sources
            nested, self._nested = self._nested, 1
            described = self.describe(
                [first if first != sys.executable else "python", rest, program.parameters, program.pattern]
            )
            self._nested = nested
            return described
        code = [argument for argument in rest if argument.lower().endswith(SCRIPTS)]
        if os.sep in first and first != sys.executable:
            code.insert(0, first)
        files = [Path(program.folder or "", name) for name in code]
        digests = [content_digest(file) for file in files if file.is_file()]
        return self.describe([first, rest, program.parameters, program.time_limit, program.pattern, digests])
