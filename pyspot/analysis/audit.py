"""What the data hold and what they lack."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyspot.comparison.estimability import missing_cells
from pyspot.comparison.provenance import failure_notes, has_runs_left
from pyspot.data import Results
from pyspot.document import Part, Section, Table, records
from pyspot.errors import counted, listing


@dataclass(frozen=True, eq=False)
class Audit:
    """`table` has a row for each algorithm. A run is missing if the algorithm has more on another instance."""

    table: pd.DataFrame
    instances: int
    direction: str
    duplicates: int
    tied_instances: int
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        counts = {"instances": self.instances, "runs": int(self.table["runs"].sum()), "duplicates": self.duplicates}
        rest = {"tied_instances": self.tied_instances, "direction": self.direction, "notes": list(self.notes)}
        return {"algorithms": records(self.table), **counts, **rest}

    def section(self) -> Section:
        """In words and, unless nothing is amiss, as a table."""
        total = self.table.iloc[:, 1:].sum()
        facts = [
            f"{counted(len(self.table), 'algorithm')}, {counted(self.instances, 'instance')} and "
            f"{counted(int(total['runs']), 'run')}.",
            f"{'Higher' if self.direction == 'maximize' else 'Lower'} is better ({self.direction}).",
            f"Missing runs: {total['missing_runs']:,}. Missing cells: {total['missing_cells']:,}.",
            f"Duplicate rows: {self.duplicates:,}. Instances on which algorithms tie: {self.tied_instances:,}.",
            f"Cells without variance: {total['cells_without_variance']:,}.",
        ]
        parts: list[Part] = [" ".join(facts), *self.notes]
        counts = self.table.iloc[:, 3:]
        if counts.any(axis=None) or self.table["runs"].nunique() > 1:
            parts.append(Table("Runs by algorithm", self.table.drop(columns=counts.columns[~counts.any()]), most=40))
        else:
            parts.append(
                f"Each algorithm has {counted(int(self.table['runs'].iloc[0]), 'run')}, and none is missing or failed."
            )
        return Section("Audit", parts)


def audit(results: Results, notes: list[str]) -> Audit:
    """Count runs, gaps, duplicates and ties. `notes` come from the steps before."""
    cells = results.cells
    failed = pd.Series(results.failures).groupby(results.algorithms.codes).sum().to_numpy()
    table = pd.DataFrame(
        {
            "algorithm": cells.algorithms,
            "instances": cells.observed.sum(axis=0),
            "runs": cells.counts.sum(axis=0),
            "missing_runs": (cells.counts.max(axis=0) - cells.counts).sum(axis=0),
            "missing_cells": (~cells.observed).sum(axis=0),
            "failed": failed[has_runs_left(results)],
            "cells_without_variance": ((cells.counts > 1) & (cells.squares == 0)).sum(axis=0),
        }
    )
    notes = [*(f"Left out: {phrase}." for phrase in results.left_out), *failure_notes(results), *notes]
    if not cells.complete:
        notes.append(f"Without a run: {missing_cells(cells)}.")
    if cells.within_df and not cells.stochastic:
        notes.append("Repeated runs never differ, so each cell counts as one value.")
    frame = results.frame[results.used]
    numbering = {name: frame[name].to_numpy() for name in results.roles.run}
    rows = pd.DataFrame(dict(enumerate([cells.run_cells, cells.values, *numbering.values()])))
    if duplicates := int(rows.duplicated().sum()):
        same = listing(["algorithm", "instance", *numbering, "value"])
        notes.append(f"A duplicate row has the same {same} as another. Each is counted as a run.")
    order = np.argsort(cells.means, axis=1)
    means, rounding = (np.take_along_axis(values, order, axis=1) for values in (cells.means, cells.rounding))
    tied = int((np.diff(means, axis=1) <= rounding[:, 1:] + rounding[:, :-1]).any(axis=1).sum())
    direction = "maximize" if cells.maximize else "minimize"
    return Audit(table, len(cells.instances), direction, duplicates, tied, tuple(notes))
