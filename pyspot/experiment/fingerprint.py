"""Digests of algorithms and problem classes that change when their settings, code or data do."""

import ast
import dataclasses
import functools
import hashlib
import inspect
import os
import re
import sys
import textwrap
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyspot.algorithms import Program

_SCRIPTS = (".py", ".r", ".sh", ".jar", ".jl", ".js", ".pl", ".rb", ".m")


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_Describer().describe(value)).encode()).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_installed(value: Any) -> bool:
    """Library code counts by its name: its version is in the provenance, and an upgrade must not block a study."""
    name = value.__name__ if isinstance(value, types.ModuleType) else value.__module__ or ""
    package = name.partition(".")[0]
    if package == "pyspot" or package in sys.stdlib_module_names - {"__main__"}:
        return True
    return bool(re.search(r"(site|dist)-packages", getattr(sys.modules.get(name), "__file__", None) or "")) and (
        name != "__main__"
    )


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


class _Describer:
    def __init__(self) -> None:
        self._open: list[int] = []
        self._functions: set[Any] = set()

    def describe(self, value: Any) -> Any:
        if value is None or isinstance(value, bool | str | bytes | complex):
            return value
        if isinstance(value, int | float | np.integer | np.floating):
            return int(value) if value % 1 == 0 else float(value)  # 2 and 2.0 are one setting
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
                return value.name
            case Mapping():
                return sorted(((describe(key), describe(own)) for key, own in value.items()), key=repr)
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
                members = {k: v for k, v in vars(value).items() if k[0] != "_" or inspect.isfunction(v)}
                return value.__name__, describe(
                    [value.__bases__, {k: v for k, v in members.items() if k != "__repr__"}]
                )
            case Program():
                return self._program(value)
        if inner := getattr(value, "__wrapped__", None):
            return describe(inner)
        if name := getattr(value, "__qualname__", None):
            return name
        if dataclasses.is_dataclass(value):
            # Defaults are left out, so that a later release can add a setting.
            fields = [(f, describe(getattr(value, f.name))) for f in dataclasses.fields(value)]
            library = _is_installed(type(value))
            changed = [(f.name, own) for f, own in fields if not library or own != describe(f.default)]
            return describe(type(value)), changed
        # A library object, such as a logger or a generator, keeps state that is no part of the design.
        own_code = not _is_installed(type(value)) or type(value).__module__.startswith("pyspot")
        plain = own_code or isinstance(value, types.SimpleNamespace) or type(value).__name__ == "Namespace"
        return describe(type(value)), describe(getattr(value, "__dict__", None) if plain else None)

    def _function(self, function: types.FunctionType) -> Any:
        if function in self._functions:
            return function.__name__
        self._functions.add(function)
        names = _names(function.__code__)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, module in list(used.items()):
            if isinstance(module, types.ModuleType) and not _is_installed(module):
                used |= {f"{name}.{key}": own for key, own in vars(module).items() if key in names}
        closure = inspect.getclosurevars(function).nonlocals
        return self._code(function), self.describe([function.__defaults__, function.__kwdefaults__, closure, used])

    def _code(self, function: types.FunctionType) -> Any:
        """Source outlasts a Python upgrade. A lambda shares its source line with others, so its bytecode counts."""
        if function.__name__ != "<lambda>":
            try:
                return ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function.__code__))))
            except (OSError, SyntaxError):
                pass
        return self.describe(function.__code__)

    def _program(self, program: Program) -> Any:
        first, *rest = map(str, program.command)
        code = [first] * (os.sep in first and first != sys.executable) + [
            a for a in rest if a.lower().endswith(_SCRIPTS)
        ]
        digests = [_file_digest(path) for name in code if (path := Path(program.folder or "", name)).is_file()]
        return self.describe([first, rest, program.parameters, program.time_limit, program.pattern, digests])


def item_fingerprint(item: Any, load: Any) -> str:
    """A file of a pool counts by its contents."""
    is_file = isinstance(item, str | Path) and os.path.isfile(item)
    return fingerprint([_file_digest(Path(item)) if is_file else item, load])
