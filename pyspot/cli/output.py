"""A result as text or JSON, and as a page or files."""

import json
import math
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pyspot as ps
from pyspot.document import Document
from pyspot.errors import InputError
from pyspot.options import FIGURE_WIDTH


def _strict(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Output:
    """The flags that say what becomes of a result."""

    as_json: bool = False
    full: bool = False
    report: str | None = None
    export: str | None = None
    width: float | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Output":
        """Remove these flags from the options. They are checked before any work is done."""
        output = cls(**{field.name: options.pop(field.name) for field in fields(cls) if field.name in options})
        if output.report and Path(output.report).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report writes a page, so its name must end in .html, not {output.report!r}.")
        if output.width is not None and not output.export:
            raise InputError("--width belongs to --export.")
        return output

    def show(self, result: Any) -> None:
        """Write the files, and then print."""
        if self.export:
            files = ps.export(result, self.export, width=FIGURE_WIDTH if self.width is None else self.width)
            print(f"Wrote {len(files)} files to {self.export}", file=sys.stderr)
        if self.report:
            print(f"Wrote {ps.write_report(result, self.report)}", file=sys.stderr)
        if self.as_json:
            print(json.dumps(_strict(result.to_dict()), allow_nan=False))
            return
        print(result.to_text(full=self.full))
        if not self.full and type(result).brief is not Document.brief:
            print("\n--full prints the evidence, and --report FILE.html shows it with figures.")
