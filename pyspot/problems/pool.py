"""A finite pool of real instances, sampled without replacement."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pyspot.errors import InputError


class Pool:
    """Real instances: the files of a folder, a mapping from names to instances, or a list.

    Args:
        pattern: which files of the folder belong to the pool. Hidden files never do.
        load: turns an item, such as a path, into the instance. Without it, algorithms get the item itself.
    """

    def __init__(
        self,
        items: str | os.PathLike[str] | Mapping[str, Any] | Iterable[Any],
        *,
        pattern: str = "*",
        load: Callable[[Any], Any] | None = None,
    ) -> None:
        self.load = load
        self.items: dict[str, Any]
        if isinstance(items, str | os.PathLike):
            folder = Path(items).resolve()
            files = (path for path in folder.glob(pattern) if path.is_file() and not path.name.startswith("."))
            self.items = {path.relative_to(folder).as_posix(): path for path in files}
            if not self.items:
                raise InputError(f"No file in the folder {folder} matches {pattern!r}.")
        elif isinstance(items, Mapping):
            self.items = {str(name): item for name, item in items.items()}
        else:
            members = list(items)
            names = [str(m) if isinstance(m, str | Path) else f"item {i}" for i, m in enumerate(members, 1)]
            self.items = dict(zip(names, members, strict=True))
            if len(self.items) < len(members):
                raise InputError("The pool lists an instance twice.")

    def __repr__(self) -> str:
        return f"Pool({len(self.items)} instances)"
