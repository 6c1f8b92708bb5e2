"""The R process: the only module that imports rpy2."""

import os
from typing import Any

import numpy as np

from pyspot.processes import serve
from pyspot.rbridge.launch import SCRIPTS

# R's missing values. Its NA is one particular NaN: `factor` would make a level of any other.
_NA_INTEGER, _NA_BITS = -(2**31), 0x7FF00000000007A2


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
        for name in ("bridge", "formulas", "models", "inference", "convenience", "cells"):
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
                floats = np.array(value, dtype=float)
                floats.view(np.uint64)[np.isnan(floats)] = _NA_BITS
                return r.FloatSexpVector.from_memoryview(memoryview(floats))
            case tuple(("logical", numbers)):
                return self.base["as.logical"](self._to_r(numbers))
            case tuple(("classed", numbers, attributes)):
                return self._with_attributes(self._to_r(numbers), attributes)
            case tuple(("factor", codes, levels, ordered)):
                codes = np.where(codes > 0, codes, _NA_INTEGER).astype(np.int32)
                attributes = {"levels": levels, "class": ["ordered", "factor"] if ordered else "factor"}
                return self._with_attributes(r.IntSexpVector.from_memoryview(memoryview(codes)), attributes)
            case tuple(("frame", columns)):
                return self.base["list2DF"](self._to_r(columns))
            case dict():
                return self.base["names<-"](self._to_r(list(value.values())), r.StrSexpVector(list(value)))
        return r.ListSexpVector([self._to_r(item) for item in value])

    def _with_attributes(self, vector: Any, attributes: dict[str, Any]) -> Any:
        texts = {key: [text] if isinstance(text, str) else list(text) for key, text in attributes.items()}
        return self.base["structure"](vector, **{key: self.r.StrSexpVector(text) for key, text in texts.items()})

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
            return self._vector_to_python(value)
        return None

    def _vector_to_python(self, vector: Any) -> Any:
        array = np.array(vector.memoryview()) if len(vector) else np.empty(0)
        classes = list(vector.rclass)
        if "factor" in classes:
            return "factor", array.clip(0).astype(int), list(self.base["levels"](vector)), "ordered" in classes
        if array.dtype.kind == "i" and (missing := array == _NA_INTEGER).any():
            array = np.where(missing, np.nan, array)
        elif array.dtype.kind == "f":
            array[np.isnan(array)] = np.nan  # R's NA is a signalling NaN, of which NumPy would warn
        if isinstance(vector, self.r.BoolSexpVector):
            return array.astype(bool) if array.dtype.kind == "i" else ("logical", array)
        if "Date" in classes:
            return "Date", array
        if "POSIXct" in classes:
            zone = self._to_python(self.base["attr"](vector, "tzone"))
            return "POSIXct", array, zone[0] if zone else None
        return array


def main() -> None:
    try:
        answer = _R().answer
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        serve(lambda request: {"unavailable": cause})
    else:
        serve(answer)
