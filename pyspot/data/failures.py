"""What becomes of failed runs."""

import re

import numpy as np
import pandas as pd

from pyspot.arrays import ROUNDING, Bools, Floats, Ints
from pyspot.data.transforms import per_instance
from pyspot.errors import InputError, counted, listing, unknown
from pyspot.options import FAILED, option


def penalty_factor(choice: str | None) -> float | None:
    """The K of the choice "parK", and None for the other choices."""
    if choice is None or choice in FAILED:
        return None
    factor = re.fullmatch(r"(?i)par([1-9]\d*(\.\d+)?)", str(choice))
    if factor is None:
        raise unknown("choice for failed runs", choice, (*FAILED, "par2", "par10"))
    return float(factor[1])


def question(failures: Bools, algorithms: Ints, names: list[str], cutoff: float | None) -> InputError:
    """The error that asks for a choice."""
    failed, runs = np.bincount(algorithms, failures).astype(int), np.bincount(algorithms)
    where = listing(f"{failed[code]:,} of {name}'s {runs[code]:,}" for code, name in enumerate(names) if failed[code])
    choices = [option("failed", choice) for choice in ("worst", "drop", *(["par2"] if cutoff else []))]
    return InputError(
        f"{counted(int(failures.sum()), 'run')} failed, timed out or had no finite value ({where}). "
        f"Dropping them favours the algorithm that fails, so choose: {listing(choices, last='or')}."
    )


def count_as_worst(values: Floats, instances: Ints, maximize: bool, *, on_ranks: bool = False) -> Floats:
    """Put each NaN one standard deviation beyond the worst run on its instance or, `on_ranks`, in the last place.

    A tie with the worst run would make a crash as good as finishing last. Where all runs failed, all tie.
    """
    failed = np.isnan(values)
    if on_ranks:
        last = (per_instance(values, instances, "count") + 1 + np.bincount(instances)[instances]) / 2
        return np.where(failed, last, values)
    sign = -1.0 if maximize else 1.0
    order = np.argsort(values)  # sums in one order, whatever the order of the rows
    by_instance = pd.Series(sign * values[order]).groupby(instances[order])
    worst, spread = by_instance.max(), by_instance.std()
    varies = spread > ROUNDING * worst.abs()
    usual = spread[varies].median() if varies.any() else worst.abs().max() or 1.0
    penalty = worst.fillna(worst.max()) + spread.where(varies, usual)
    return np.where(failed, sign * penalty.to_numpy()[instances], values)
