"""Writing files without replacing one that pyspot did not write."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pyspot.errors import InputError

MANIFEST = ".pyspot-files.json"  # in an output folder: by command, the digest of each file that it wrote there

_inputs: set[Path] = set()


def protect(paths: Iterable[Path]) -> None:
    """Note that this process has read these files as results. No output replaces one, even if pyspot wrote it."""
    _inputs.update(path.resolve() for path in paths)


def write_files(
    folder: str | os.PathLike[str],
    command: str,
    files: Mapping[str, bytes],
    from_first_release: Callable[[Path], bool] = lambda path: False,
) -> list[Path]:
    """Write all these files or none, and remove those that the same command wrote there before and does not now.

    Version 0.1 kept no list of its files, so `from_first_release` recognizes them in a folder that has none.
    """
    folder = Path(folder)
    listed = _manifest(folder)
    earlier = listed.get(command)
    if earlier is None and folder.is_dir():
        earlier = {
            path.name: content_digest(path) for path in folder.iterdir() if path.is_file() and from_first_release(path)
        }
    ours = {
        name for name, digest in (earlier or {}).items() if Path(name).name == name and _holds(folder / name, digest)
    }
    for name, content in files.items():
        path = folder / name
        if (path.exists() or path.is_symlink()) and not _holds(path, _digest(content)):
            if path.resolve() in _inputs:
                raise InputError(f"{path} is the input, and would be replaced. Choose another folder.")
            if name not in ours:
                raise _not_ours(path)
    folder.mkdir(parents=True, exist_ok=True)
    for name in ours - files.keys():
        if (folder / name).resolve() not in _inputs:
            (folder / name).unlink()
    for name, content in files.items():
        replace_with(folder / name, content)
    listed[command] = {name: _digest(content) for name, content in files.items()}
    replace_with(folder / MANIFEST, json.dumps(listed, indent=1).encode())
    return [folder / name for name in files]


def _not_ours(path: Path) -> InputError:
    return InputError(f"{path} would be replaced, and is not as pyspot wrote it. Move it, or choose another folder.")


def check_unedited(path: Path) -> None:
    """Refuse a large file that was changed since `put_in_place` wrote it."""
    known = _manifest(path.parent).get(path.name)
    if known and path.exists() and content_digest(path) not in known.values():
        raise _not_ours(path)


def put_in_place(unfinished: Path, path: Path) -> None:
    """Rename a finished file. Both digests are noted first, so that a kill in between does not look like an edit."""
    digests = {when: content_digest(file) for when, file in (("new", unfinished), ("old", path)) if file.exists()}
    replace_with(path.parent / MANIFEST, json.dumps(_manifest(path.parent) | {path.name: digests}, indent=1).encode())
    unfinished.replace(path)


def content_digest(path: Path) -> str:
    """Of every byte of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def replace_with(path: Path, content: bytes) -> None:
    """Renamed into place, so that a kill never leaves half a file."""
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def _manifest(folder: Path) -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _holds(path: Path, digest: str) -> bool:
    return path.is_file() and content_digest(path) == digest


def written_in(folder: Path) -> set[str]:
    """The names of the files that pyspot has written into a folder."""
    return {name for files in _manifest(folder).values() for name in files}
