"""Names that fit their place, and keep what tells them apart."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import east_asian_width

from pyspot.document import markup

_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|.")
_WORD = re.compile(r"[^ ]+ *| +")
_BREAKABLE = re.compile(r"[^ /_,=…-]*[ /_,=…-]+(?<! -)(?<!=-)|[^ ]+ ?|.")
_WORTH_DROPPING, _SHORTEST_STEM = 4, 9  # characters


def fitted(names: Sequence[str], width: int = 20, lines: int = 2) -> list[str]:
    """Names in at most so many lines of `width` characters. Different names stay different.

    What all names share goes first, then the middle. Names that still look alike get a number.

    >>> fitted(["evolution strategy, mu=10, restarts", "evolution strategy, mu=20, restarts"], 12, 1)
    ['…mu=10…', '…mu=20…']
    """
    distinct = list(dict.fromkeys(names))
    whole = [markup.one_line(name) for name in distinct]
    candidates = whole
    for shorten in (_without_shared_ends, _without_shared_words):
        if any(len(_wrapped(name, width)) > lines for name in candidates):
            candidates = shorten(candidates)
    short = [_fit(name, width, lines, stem) for name, stem in zip(candidates, _stems(candidates), strict=True)]
    for places in _alike(short):
        for place, name in zip(places, _without_shared_ends([whole[place] for place in places]), strict=True):
            short[place] = _fit(name, width, lines)
    for places in _alike(short):
        for place in places:
            short[place] += f" [{place + 1}]"
    by_name = dict(zip(distinct, short, strict=True))
    return [by_name[name] for name in names]


def _alike(texts: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, text in enumerate(texts):
        places[text].append(place)
    return [group for group in places.values() if len(group) > 1]


def _wrapped(text: str, width: int) -> list[str]:
    """Broken at spaces if that takes no more lines, and else after any separator."""
    at_spaces, anywhere = (_lines(pattern.findall(text), width) for pattern in (_WORD, _BREAKABLE))
    return at_spaces if len(at_spaces) <= len(anywhere) and max(map(len, text.split(" "))) <= width else anywhere


def _lines(pieces: list[str], width: int) -> list[str]:
    lines = [""]
    for piece in pieces:
        if lines[-1] and len((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
        while len(lines[-1].rstrip()) > width:
            lines[-1:] = lines[-1][:width], lines[-1][width:]
    return [line.strip() for line in lines]


def _fit(name: str, width: int, lines: int, stem: int = 0) -> str:
    """The first `stem` letters say little, so most of them go first."""
    breadth = sum(1.7 if letter in "WM@" or east_asian_width(letter) == "W" else 0.9 for letter in name)
    width = min(width, max(3, int(width * len(name) / breadth))) if name else width
    head_share = 0.5
    if stem and len(_wrapped(name, width)) > lines:
        name = f"{name[:_WORTH_DROPPING]}…{name[stem:]}"
        head_share = 0.75  # what follows the stem is what differs
    most = width * lines
    while len(parts := _wrapped(_cut(name, most, head_share), width)) > lines and most > 4:
        most -= 1
    return "\n".join(parts)


def _stems(names: list[str]) -> list[int]:
    """How much of its first word each name shares with others that go on differently."""
    words = [re.split(r"[\W\d_]", name)[0] for name in names]
    families = defaultdict(set)
    for word in words:
        families[word[:_SHORTEST_STEM]].add(word)
    stems = {start: len(os.path.commonprefix(list(family))) for start, family in families.items() if len(family) > 1}
    return [stems.get(word[:_SHORTEST_STEM], 0) for word in words]


def _without_shared_ends(names: list[str]) -> list[str]:
    """A key stays with its value, as in mu=10."""
    if len(names) < 2:
        return names
    words = [re.findall(r"[^ /,(_]+|.", name) for name in names]
    for _ in ("beginning", "end"):
        shared = len(os.path.commonprefix([name[:-1] for name in words]))
        is_long = len("".join(words[0][:shared])) > _WORTH_DROPPING
        words = [(["…", *name[shared:]] if is_long else name)[::-1] for name in words]
    return ["".join(name) for name in words]


def _without_shared_words(names: list[str]) -> list[str]:
    if len(names) < 2:
        return names
    tokens = [_TOKEN.findall(name) for name in names]
    shared = {word for word in set(tokens[0]).intersection(*tokens) if word.isalpha() and len(word) > 2}
    marked = ["".join("…" if word in shared else word for word in name) for name in tokens]
    return [re.sub(r"[ /,_=-]*…[ /,_=…]*", "…", name) for name in marked]


def _cut(name: str, most: int, head_share: float) -> str:
    """In the middle, but never through a number, whose rest would read as another one."""
    if len(name) <= most:
        return name
    head = int((most - 1) * head_share)
    tail = len(name) - (most - 1 - head)
    for number in re.finditer(r"\d+(?:\.\d+)?", name):
        head = number.start() if number.start() < head < number.end() else head
        tail = number.end() if number.start() < tail < number.end() else tail
    return f"{name[:head].rstrip('…')}…{name[tail:].lstrip('…')}"
