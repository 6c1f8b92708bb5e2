"""The R process: the only module that imports rpy2."""

import os
from typing import Any

import numpy as np

from pyspot.processes import serve
from pyspot.rbridge.launch import SCRIPTS


class _R:
    def __init__(self) -> None:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import embedded

        embedded.set_initoptions(("rpy2", "--quiet", "--no-save", "--no-restore"))
        rinterface.initr()
        self.r, self.base = rinterface, rinterface.baseenv
        # R's temporary folder would otherwise stay behind when this process is killed.
        self.base["unlink"](self.base["tempdir"](), recursive=True)
        for package in ("methods", "utils", "stats"):
            self.base["library"](package, **{"character.only": True})
        self.functions = self.base["new.env"](parent=rinterface.globalenv)
        for name in ("bridge", "models", "convenience", "cells"):
            self.base["sys.source"](os.fspath(SCRIPTS / f"{name}.R"), envir=self.functions)
        self.answer(("need", {"package": "lme4"}))

    def answer(self, request: tuple[str, dict[str, Any]]) -> Any:
        return self._to_python(self.functions["invoke"](request[0], self._to_r(request[1])))

    def _to_r(self, value: Any) -> Any:
        r = self.r
        match value:
            case None:
                return r.NULL
            case bool() | np.bool_():
                return r.BoolSexpVector([bool(value)])
            case str():
                return r.StrSexpVector([value])
            case int() | float() | np.number():
                return r.FloatSexpVector([float(value)])
            case np.ndarray():
                return r.FloatSexpVector.from_memoryview(memoryview(np.ascontiguousarray(value, dtype=float)))
            case tuple(("factor", codes, levels)):
                integers = r.IntSexpVector.from_memoryview(memoryview(np.ascontiguousarray(codes, dtype=np.int32)))
                return self.base["structure"](integers, levels=r.StrSexpVector(levels), **{"class": "factor"})
            case tuple(("frame", columns)):
                return self.base["list2DF"](self._to_r(columns))
            case dict():
                return self.base["names<-"](self._to_r(list(value.values())), r.StrSexpVector(list(value)))
        return r.ListSexpVector([self._to_r(item) for item in value])

    def _to_python(self, value: Any) -> Any:
        r = self.r
        if isinstance(value, r.ListSexpVector):
            items = [self._to_python(item) for item in value]
            names = self.base["names"](value)
            if not isinstance(names, r.StrSexpVector):
                return items
            named = dict(zip(names, items, strict=True))
            return ("frame", named) if "data.frame" in value.rclass else named
        if isinstance(value, r.StrSexpVector):
            return [text if isinstance(text, str) else None for text in value]
        if isinstance(value, r.IntSexpVector | r.FloatSexpVector | r.BoolSexpVector):
            array = np.array(value.memoryview()) if len(value) else np.empty(0)
            return ("factor", array, list(self.base["levels"](value))) if "factor" in value.rclass else array
        return None


def main() -> None:
    try:
        answer = _R().answer
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        serve(lambda request: {"unavailable": cause})
    else:
        serve(answer)
