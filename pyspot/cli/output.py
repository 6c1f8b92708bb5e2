"""A result as text or JSON, and as a page or files."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyspot as ps
from pyspot.errors import InputError


def _strict(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if isinstance(value, dict):
        return {key: _strict(own) for key, own in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Output:
    as_json: bool
    report: str | None
    export: str | None

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Output":
        output = cls(options.pop("as_json", False), options.pop("report", None), options.pop("export", None))
        if output.report and Path(output.report).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report writes a page, so its name must end in .html, not {output.report!r}.")
        return output

    def show(self, result: Any, without: str = "") -> None:
        if self.report:
            print(f"Wrote {ps.write_report(result, self.report)}", file=sys.stderr)
        if self.export:
            print(f"Wrote {len(ps.export(result, self.export))} files to {self.export}", file=sys.stderr)
        if self.as_json:
            print(json.dumps(_strict(result.to_dict()), allow_nan=False))
        elif without:
            print("", *(part.to_text() + "\n" for part in result.sections() if part.title != without), sep="\n")
        else:
            print(result)
