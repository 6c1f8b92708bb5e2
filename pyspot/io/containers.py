"""The files in a folder or an archive, and compressed files. Nothing is unpacked to disk."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pyspot.errors import InputError

MAX_BYTES = 2 << 30  # of one source, once it is unpacked
MAX_FILES = 200_000

_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGED = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError)


def is_container(path: Path) -> bool:
    """Whether this is a folder or an archive."""
    return path.is_dir() or path.name.lower().endswith(_ARCHIVES)


def uncompressed_name(name: str) -> str:
    """A file's name without the ending of its compression."""
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _COMPRESSED else name


def unpack(path: Path, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    """The contents of a file, or of the wanted files in a folder or an archive, by their uncompressed names."""
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    contents, room = {}, MAX_BYTES
    try:
        for count, (name, size, opened) in enumerate(_members(path)):
            hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)
            if count >= MAX_FILES:
                raise InputError(f"{path} holds more than the limit of {MAX_FILES:,} files.")
            if size <= room and (not is_container(path) or (not hidden and wanted(uncompressed_name(name)))):
                with opened() as file:
                    decompress = _COMPRESSED.get(PurePosixPath(name).suffix.lower())
                    contents[uncompressed_name(name)] = content = (
                        _read(decompress(file), room) if decompress else file.read()
                    )
                size = len(content)
            elif path.is_dir() and not wanted(uncompressed_name(name)):
                continue
            room -= size
            if room < 0:
                raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB, once it is unpacked.")
    except _DAMAGED as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    return contents


def _read(file: IO[bytes], most: int) -> bytes:
    """No more than a little over `most` bytes."""
    blocks: list[bytes] = []
    while len(blocks) << 24 <= most and (block := file.read(1 << 24)):
        blocks.append(block)
    return b"".join(blocks)


def _members(path: Path) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """Each file's name, its size and a function that opens it, which must be called before the next is taken."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file():
                yield file.relative_to(path).as_posix(), file.stat().st_size, partial(file.open, "rb")
    elif not is_container(path):
        yield path.name, path.stat().st_size, partial(path.open, "rb")
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename.replace("\\", "/"), entry.file_size, partial(zipped.open, entry)
    else:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile():
                    yield member.name.removeprefix("./"), member.size, partial(archive.extractfile, member)
