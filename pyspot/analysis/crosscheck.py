"""An analysis redone by a stand-alone R script, and compared number by number."""

import io
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from pyspot import rbridge
from pyspot.analysis.analyze import Analysing, analyze
from pyspot.analysis.claims import claims, level_codes
from pyspot.analysis.refinement import coded
from pyspot.analysis.result import Analysis
from pyspot.document import Document, Part, Section, Table, records, spreadsheet_safe
from pyspot.errors import InputError, RError, counted
from pyspot.io import READING, Reading, Source
from pyspot.io.output import write_files
from pyspot.keywords import takes
from pyspot.options import CROSSCHECK_FOLDER, option

_ANSWER = "crosscheck-comparison.csv"
_SCRIPTS = ("crosscheck.R", "crosscheck-means.R", "crosscheck-ranks.R")


@dataclass(frozen=True, eq=False, repr=False)
class Crosscheck(Document):
    """`table` has a row for each number, with the status "agrees", "differs" or "not recomputed"."""

    table: pd.DataFrame
    folder: Path
    read: str

    @property
    def agrees(self) -> bool:
        """Whether no number differs."""
        return not (self.table["status"] == "differs").any()

    def opening(self) -> str:
        """What was read."""
        return self.read

    def sections(self) -> list[Section]:
        """The outcome, and the numbers with those that differ first."""
        status = self.table["status"]
        checked, differing = int((status != "not recomputed").sum()), int((status == "differs").sum())
        summary = (
            f"{differing:,} of {checked:,} numbers differ." if differing else f"All {checked:,} numbers agree with R."
        )
        if skipped := len(status) - checked:
            summary += f" The script does not recompute {counted(skipped, 'further number')}."
        shown = self.table.sort_values("status", key=lambda status: status != "differs", kind="stable")
        digits = dict.fromkeys(("pyspot", "R"), "{:.10g}".format)
        parts: list[Part] = [summary, f"To repeat this without pyspot, run `Rscript crosscheck.R` in {self.folder}."]
        return [Section("Cross-check", [*parts, Table("Numbers", shown, formats=digits, most=30)])]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"agrees": self.agrees, "numbers": records(self.table)}


class _Options(Analysing, Reading, total=False):
    """Those of `analyze`."""


@takes(Analysing, *READING)
def crosscheck(
    source: Source | Analysis, out: str | os.PathLike[str] = CROSSCHECK_FOLDER, **options: Unpack[_Options]
) -> Crosscheck:
    """Redo an analysis with a stand-alone R script, and compare the two number by number.

    The script shares no code with pyspot. It needs R with lme4 and lmerTest.

    Args:
        source: an Analysis, or whatever `analyze` takes.
        out: the folder for the data and the script, with which anyone can repeat the check.

    Returns:
        Whether all numbers agree, and a table of them.
    """
    if isinstance(source, Analysis) and options:
        raise InputError(f"This analysis is finished. Give {option(min(options))} to `analyze`.")
    analysis = source if isinstance(source, Analysis) else analyze(source, **options)
    cells, folder = analysis.results.cells, Path(out)
    model = coded(cells)
    labels = {
        "algorithm_name": [cells.algorithms[code - 1] for code in model.frame["algorithm"]],
        "instance_name": [cells.instances[code - 1] for code in model.frame["instance"]],
    }
    runs = model.frame.assign(**labels)
    if analysis.by_feature:
        runs["level"] = level_codes(analysis, model)
    numbers = pd.DataFrame(claims(analysis, model), columns=["key", "quantity", "pyspot"]).dropna()
    settings = {
        "factors": " ".join(model.factors.values()),
        "features": " ".join(model.features.values()),
        "random": "" if analysis.units.layout.fixed else " ".join(":".join(term) for term in model.random.values()),
        "unit": analysis.units.kind,
        "chance_in_runs": str(analysis.units.layout.fixed).upper(),
        "maximize": str(cells.maximize).upper(),
        "alpha": repr(analysis.alpha),
        "pairs": analysis.pair_method,
    }
    files = {
        **{name: (rbridge.SCRIPTS / name).read_bytes() for name in _SCRIPTS},
        "crosscheck-data.csv": spreadsheet_safe(runs).to_csv(index=False).encode(),
        "crosscheck-pyspot.csv": spreadsheet_safe(numbers).to_csv(index=False).encode(),
        "crosscheck-settings.csv": pd.Series(settings, name="value").to_csv(index_label="setting").encode(),
    }
    write_files(folder, "crosscheck", files, _written_by_first_release)
    files[_ANSWER] = _run_script(files, folder)
    write_files(folder, "crosscheck", files)
    found = pd.read_csv(io.BytesIO(files[_ANSWER]), usecols=["R", "status"])
    return Crosscheck(numbers[["quantity", "pyspot"]].reset_index(drop=True).join(found), folder, analysis.read)


def _run_script(files: dict[str, bytes], folder: Path) -> bytes:
    """On a copy, so that R replaces nothing in the user's folder."""
    with tempfile.TemporaryDirectory() as copy:
        write_files(copy, "crosscheck", files)
        finished = rbridge.rscript(Path(copy, "crosscheck.R"), copy)
        if not Path(copy, _ANSWER).exists():
            raise RError(
                f"{folder / 'crosscheck.R'} stopped: {finished.stderr.strip()[-1000:]} "
                "`pyspot doctor` checks the R packages."
            )
        return Path(copy, _ANSWER).read_bytes()


def _written_by_first_release(path: Path) -> bool:
    beginnings = {
        "crosscheck.R": b"# Redoes a pyspot analysis",
        "crosscheck-data.csv": b"y,algorithm,instance,",
        "crosscheck-pyspot.csv": b"key,quantity,pyspot",
        "crosscheck-settings.csv": b"setting,value\nfactors,",
        _ANSWER: b'"quantity","pyspot","R"',
    }
    return path.name in beginnings and path.read_bytes().startswith(beginnings[path.name])
