"""A finite pool of real instances, sampled without replacement."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pyspot.errors import InputError


class Pool:
    """A problem class of real instances, from which a design samples without replacement.

    Conclusions are about the class that the pool was drawn from, as far as its instances are a random sample of it.

    Args:
        items: a folder of files, a mapping from names to instances, or a list of instances.
        pattern: which files of the folder belong to the pool. Hidden files never do.
        load: turns an item, such as a path, into the instance. Without it, algorithms get the item itself.

    Raises:
        InputError: if no file matches, or a list names an instance twice.

    Examples:
        >>> Pool({"small": [3, 1, 2], "large": [9, 4, 7, 1, 8]})
        Pool(2 instances)
    """

    family: str | None = None  # the level that groups related items, if there is one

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
            names = [
                str(member) if isinstance(member, str | Path) else f"item {number}"
                for number, member in enumerate(members, 1)
            ]
            self.items = dict(zip(names, members, strict=True))
            if len(self.items) < len(members):
                raise InputError("The pool lists an instance twice.")

    def sampled(self, chance: Callable[[str], int]) -> list[str]:
        """The items' names in the order in which a study takes them. `chance` gives each name a random number."""
        return sorted(self.items, key=chance)

    def levels(self, name: str) -> dict[str, str]:
        """What the results say about this item, besides its name."""
        return {}

    def __repr__(self) -> str:
        return f"Pool({len(self.items)} instances)"
