"""Recombination and mutation, decoded from random numbers into arrays that a generation only has to apply."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyspot.arrays import Floats

# In the order of the paper's codes 1 to 4.
RECOMBINATIONS = ("none", "dominant", "intermediate", "average")

Ranks = NDArray[np.int32]


def mates_needed(operator: str, rho: int) -> int:
    return 1 if operator == "none" else rho


def choices_needed(operator: str, rho: int, coordinates: int) -> int:
    """Uniforms per offspring. With two mates, "two of the mates" leaves no choice."""
    if operator == "dominant" and rho > 1:
        return coordinates
    return 2 * coordinates if operator == "intermediate" and rho > 2 else 0


def donors_needed(operator: str, rho: int) -> int:
    """How many parents are averaged for one coordinate."""
    return {"intermediate": min(rho, 2), "average": rho}.get(operator, 1)


def sample(uniforms: Sequence[Floats] | Floats, population: int) -> list[Ranks]:
    """Draw without replacement, one member per uniform: the last member left takes the place of a drawn one."""
    slots = [(u * (population - i)).astype(np.int32) for i, u in enumerate(uniforms)]
    members = []
    for i, member in enumerate(slots):
        for earlier in reversed(range(i)):
            member = member + (member == slots[earlier]) * (population - 1 - earlier - member)
        members.append(member)
    return members


def donors(operator: str, mates: list[Ranks], choices: Floats) -> list[Ranks]:
    """The ranks [run, offspring, coordinate or 1] of the parents whose mean an offspring inherits."""
    count = donors_needed(operator, len(mates))
    if not len(choices):
        return [mate[..., None] for mate in mates[:count]]
    chosen = []
    for which in sample(np.split(np.moveaxis(choices, 0, -1), count, axis=-1), len(mates)):
        ranks = mates[0][..., None]
        for i, mate in enumerate(mates[1:], 1):
            ranks = ranks + (which == i) * (mate - mates[0])[..., None]
        chosen.append(ranks)
    return chosen
