"""COCO's logs. An .info file lists runs, .dat has a row for each target passed and .tdat one at fixed budgets."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from pyspot.arrays import Floats
from pyspot.data.traces import is_standard
from pyspot.errors import InputError
from pyspot.io.logs.runs import LoggedRun, data_file, points_in, whole_lines

_SETTING = re.compile(r"(\w+)\s*=\s*(?:'(.*?)'(?=\s*(?:,|$))|([^,\s]*))")
_RUN = re.compile(r"(\d+)(?::\s*([\d.e+]+)\|\S+)?.*")


def is_index(name: str, content: bytes) -> bool:
    """Whether this file lists runs."""
    return name.lower().endswith(".info") and re.search(rb"funcId|indicator\s*=|function\s*=", content) is not None


def read(index: str, files: Mapping[str, bytes], path: Path) -> Iterator[LoggedRun]:
    """The runs that one .info file lists."""
    settings: dict[str, str] = {}
    listed: dict[str, list[tuple[dict[str, str], re.Match[str]]]] = {}
    for line in files[index].decode("utf-8", errors="replace").splitlines():
        if line.lstrip().startswith("%") or not line.strip():
            continue
        if "=" in line.partition(",")[0]:
            settings = {name: quoted or plain for name, quoted, plain in _SETTING.findall(line)}
            if "indicator" in settings or "biobj" in settings.get("suite", ""):
                raise InputError(f"{path} logs problems with several objectives, and pyspot compares single ones.")
            continue
        reference, *entries = (part.strip() for part in line.split(","))
        listed.setdefault(reference, []).extend((settings, run) for run in map(_RUN.fullmatch, entries) if run)
        listed[reference] = listed[reference] or [(settings, _RUN.fullmatch("0"))]  # type: ignore[list-item]
    for reference, runs in listed.items():
        try:
            yield from _runs_in(index, reference, runs, files, path)
        except InputError as error:
            raise InputError(f"{path}, {reference}: {error}.") from None


def _runs_in(
    index: str,
    reference: str,
    listed: list[tuple[dict[str, str], re.Match[str]]],
    files: Mapping[str, bytes],
    path: Path,
) -> Iterator[LoggedRun]:
    at_targets = data_file(index, reference, files)
    if at_targets is None:
        raise InputError(f"{index} lists this file, which is missing")
    by_target = _blocks(at_targets)
    by_budget = _blocks(data_file(index, re.sub(r"\.dat$", ".tdat", reference), files) or b"")
    for points in by_budget:
        # The digits of a gap may round it onto a target, and only .dat says whether that was reached.
        points[:, 1] *= np.where(is_standard(points[:, 1]), 1 + 1e-15, 1)
    if len(by_target) > len(listed) + 1:
        raise InputError(f"it holds {len(by_target)} runs, but {index} lists {len(listed)}")
    for place in range(max(len(listed), len(by_target))):
        settings, entry = listed[min(place, len(listed) - 1)]
        if not settings.get("funcId") or not settings.get("DIM", "").isdecimal():
            raise InputError(f"{index} does not give its funcId and DIM")
        ended = place < len(listed) and entry[2] is not None
        yield LoggedRun(
            algorithm=settings.get("algId") or path.resolve().name.partition(".")[0],
            function=settings["funcId"],
            dimension=int(settings["DIM"]),
            instance=entry[1] if place < len(listed) else "",
            evaluations=float(entry[2]) if ended else 0,
            points=np.concatenate([*by_target[place : place + 1], *by_budget[place : place + 1], np.empty((0, 2))]),
            interrupted=not ended,
        )


def _blocks(content: bytes) -> list[Floats]:
    """A line that starts with % begins a run. The first column is the evaluation, and the third the best gap so far."""
    return [
        points_in(whole_lines(block)[1:], 0, 2) for block in (b"\n" + content).replace(b"\n%", b"\n\0").split(b"\0")[1:]
    ]
