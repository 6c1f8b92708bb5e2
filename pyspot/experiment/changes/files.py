"""The user's files: their digests, and the files that a module or a program draws on."""

import ast
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pyspot.algorithms import Program
from pyspot.experiment.changes.definitions import Definition, definitions_in, without_docstrings
from pyspot.experiment.watching import is_users, stamp
from pyspot.io.output import content_digest

SCRIPTS = (".py", ".r", ".sh", ".jar", ".jl", ".js", ".pl", ".rb", ".m")
WHOLE = ""  # the part that stands for all of a file
_HASH_COMMENTS = (".r", ".sh", ".jl", ".pl", ".rb", ".toml", ".yaml", ".yml")
_MOST_SCANNED = 1 << 20  # bytes of a script


def definitions(path: str) -> dict[str, Definition]:
    """Of a Python file. One that cannot be read as Python defines nothing."""
    return _definitions(path, stamp(path))


@lru_cache(maxsize=1024)
def _definitions(path: str, _: object) -> dict[str, Definition]:
    try:
        return definitions_in(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}


def digest(path: str, part: str) -> str | None:
    """Of one definition in a Python file, or of a `WHOLE` file without its comments. None if there is no such file."""
    found = stamp(path)
    if found is None:
        return None
    if part == WHOLE:
        return _whole(Path(path), found)
    return definitions(path)[part].digest if part in definitions(path) else "removed"


@lru_cache(maxsize=1024)
def _whole(path: Path, _: object) -> str:
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            return Definition(ast.unparse(without_docstrings(ast.parse(path.read_bytes())))).digest
    if path.suffix.lower() in _HASH_COMMENTS:
        lines = (line for line in path.read_bytes().splitlines() if not re.match(rb"\s*(#(?!!)|$)", line))
        return hashlib.sha256(b"\n".join(lines)).hexdigest()
    return content_digest(path)


def with_imports(paths: Iterable[str], folders: Iterable[str] = ()) -> set[str]:
    """These Python files, and the user's modules that they import anywhere, directly or not."""
    roots = [*folders, *(folder for entry in sys.path if is_users((folder := os.path.abspath(entry)) + "/"))]
    found, waiting = set[str](), list(paths)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            for module in {module for definition in definitions(path).values() for module in definition.imports}:
                waiting += _module_files(module, Path(path), roots)
    return found


def _module_files(module: str, importer: Path, roots: list[str]) -> Iterator[str]:
    level, parts = len(module) - len(module.lstrip(".")), module.lstrip(".").split(".")
    for root in importer.parents[level - 1 : level] if level else map(Path, roots):
        places = [root.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
        files = [
            str(file) for place in places for file in (Path(f"{place}.py"), place / "__init__.py") if file.is_file()
        ]
        if files:
            yield from filter(is_users, files)
            return


def program_files(program: Program) -> tuple[set[str], set[str]]:
    """A program's code, and the other files that its command names, which may be its input or its output."""
    folder = Path(program.folder or "").absolute()
    command = program.arguments()
    executable = command[0] if os.sep in command[0] else shutil.which(command[0]) or ""
    words = [word for argument in command[1:] for word in (argument, *re.split(r"""[\s=;'"<>|&]+""", argument))]
    named = _existing(words, folder)
    code = _existing([executable], folder) | {path for path in named if path.lower().endswith(SCRIPTS)}
    for module in re.findall(r"(?:^|\s)-m\s+([\w.]+)", " ".join(command)):
        code |= set(_module_files(f"{module}.__main__", folder, [str(folder)]))
    waiting = list(code)
    while waiting:
        script = Path(waiting.pop())
        text = script.read_text(errors="replace") if script.stat().st_size < _MOST_SCANNED else ""
        mentioned = [word for word in re.findall(r"[\w./-]+", text) if word.lower().endswith(SCRIPTS)]
        more = _existing(mentioned, folder) | _existing([word.lstrip("/") for word in mentioned], script.parent)
        if script.suffix == ".py":
            more |= with_imports([str(script)], [str(script.parent), str(folder)])
        waiting += more - code
        code |= more
    return code, named - code


def _existing(names: Iterable[str], folder: Path) -> set[str]:
    paths = {os.path.normpath(folder / name) for name in names if name}
    return {path for path in paths if stamp(path) and is_users(path) and path != sys.executable}
