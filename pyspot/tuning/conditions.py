"""Conditions on parameters. Text is parsed and never executed, in the spelling of Python or of R."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pyspot.errors import InputError

Values = Mapping[str, Any]
Term = Callable[[Values], Any]  # None stands for an inactive parameter, and spreads as NA does in R

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<text>"[^"]*"|'[^']*')"""
    r"|(?P<word>[^\W\d][\w.]*)|(?P<sign>%in%|%%|&&|\|\||[=!<>]=|[-+*/%&|!<>()\[\],]))"
)
_SYNONYMS = {"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "%in%": "in", "%%": "%"}
_TRUTHS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SUMS = {"+": operator.add, "-": operator.sub}
_PRODUCTS = {"*": operator.mul, "/": operator.truediv, "%": operator.mod}


@dataclass(frozen=True)
class Condition:
    """A test of a configuration.

    Attributes:
        names: the parameters that it reads.
        compared: each (parameter, constant) that it tests for equality, so that a misspelled level can be reported.
    """

    text: str
    names: frozenset[str]
    compared: tuple[tuple[str, Any], ...]
    term: Term

    def holds(self, values: Values) -> bool:
        """Whether it is true of these active parameters. What depends on an inactive one is not."""
        try:
            return bool(_truth(self.term(values)))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise InputError(f"The condition {self.text!r} fails for {dict(values)}: {error}") from None


def condition(given: str | Values) -> Condition:
    """From text, or from a dict of the values that each of some parameters must be among.

    >>> condition("size > 2 && kind %in% c('a', 'b')").holds({"size": 3, "kind": "b"})
    True
    >>> condition({"kind": ["a", "b"]}).holds({})
    False
    """
    if isinstance(given, str):
        return _Parser(given).condition()
    if not isinstance(given, Mapping) or not given:
        raise InputError(f'A condition is text such as "size > 2" or a dict such as {{"kind": ["a"]}}, not {given!r}.')
    wanted = {
        name: list(levels) if isinstance(levels, list | tuple | set | range) else [levels]
        for name, levels in given.items()
    }

    def term(values: Values) -> bool:
        return all(
            name in values and any(same(values[name], level) for level in levels) for name, levels in wanted.items()
        )

    compared = tuple((name, level) for name, levels in wanted.items() for level in levels)
    return Condition(str(wanted), frozenset(wanted), compared, term)


def same(left: Any, right: Any) -> bool:
    """Equality under which, as in R, 1 is "1" and TRUE is "TRUE"."""
    if isinstance(left, str) == isinstance(right, str):
        return bool(left == right)
    text, other = (left, right) if isinstance(left, str) else (right, left)
    if isinstance(other, bool):
        return _TRUTHS.get(text) is other
    return other is not None and text == f"{other:.15g}"


def _truth(value: Any) -> bool | None:
    if isinstance(value, str):
        if value not in _TRUTHS:
            raise ValueError(f"{value!r} is neither true nor false")
        return _TRUTHS[value]
    return None if value is None else bool(value)


def _strict(function: Callable[..., Any], *terms: Term) -> Term:
    """Unknown if any argument is."""

    def term(values: Values) -> Any:
        arguments = [one(values) for one in terms]
        return None if None in arguments else function(*arguments)

    return term


def _numeric(function: Callable[..., Any], *terms: Term) -> Term:
    return _strict(lambda *arguments: function(*map(float, arguments)), *terms)


def _joined(terms: list[Term], decisive: bool) -> Term:
    """`or` is decided by one true term, and `and` by one false term, whatever else is unknown."""

    def term(values: Values) -> bool | None:
        truths = [_truth(one(values)) for one in terms]
        if decisive in truths:
            return decisive
        return None if None in truths else not decisive

    return terms[0] if len(terms) == 1 else term


@dataclass(frozen=True)
class _Name:
    name: str

    def __call__(self, values: Values) -> Any:
        return values.get(self.name)


@dataclass(frozen=True)
class _Constant:
    value: Any

    def __call__(self, values: Values) -> Any:
        return self.value


class _Parser:
    """Recursive descent, from the loosest binding to the tightest."""

    def __init__(self, text: str) -> None:
        self._text, self._names = text.strip(), set[str]()
        self._compared: list[tuple[str, Any]] = []
        self._tokens: list[tuple[str, str]] = []
        position = 0
        while position < len(self._text):
            match = _TOKEN.match(self._text, position)
            if match is None:
                raise self._error(repr(self._text[position:].strip()[0]))
            kind = str(match.lastgroup)
            self._tokens.append((kind, _SYNONYMS.get(match[kind], match[kind])))
            position = match.end()

    def condition(self) -> Condition:
        try:
            term = self._either()
        except RecursionError:
            raise self._error("so many parentheses") from None
        if self._tokens:
            raise self._error()
        return Condition(self._text, frozenset(self._names), tuple(self._compared), term)

    def _error(self, what: str = "") -> InputError:
        what = what or (repr(self._tokens[0][1]) if self._tokens else "its sudden end")
        return InputError(f"In the condition {self._text!r}, pyspot does not understand {what}.")

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop(0)[1] if self._tokens and self._tokens[0][1] in wanted else None

    def _need(self, *wanted: str) -> str:
        if (found := self._take(*wanted)) is None:
            raise self._error()
        return found

    def _either(self) -> Term:
        terms = [self._both()]
        while self._take("or"):
            terms.append(self._both())
        return _joined(terms, decisive=True)

    def _both(self) -> Term:
        terms = [self._negation()]
        while self._take("and"):
            terms.append(self._negation())
        return _joined(terms, decisive=False)

    def _negation(self) -> Term:
        if self._take("not"):
            return _strict(lambda value: not _truth(value), self._negation())
        return self._comparison()

    def _comparison(self) -> Term:
        left = self._sum()
        sign = self._take("==", "!=", "in", "not", *_ORDERS)
        if sign is None:
            return left
        if sign in _ORDERS:
            return _numeric(_ORDERS[sign], left, self._sum())
        if sign == "not":
            self._need("in")
        others = self._list() if sign in ("in", "not") else [self._sum()]
        if isinstance(left, _Name):
            self._compared += [(left.name, other.value) for other in others if isinstance(other, _Constant)]
        if sign == "in":  # as in R, it is false and not unknown of an inactive parameter
            return lambda values: any(same(left(values), other(values)) for other in others)
        return _strict(lambda value, *levels: any(same(value, one) for one in levels) == (sign == "=="), left, *others)

    def _list(self) -> list[Term]:
        if self._tokens and self._tokens[0][0] in ("text", "number"):
            return [self._atom()]
        self._take("c")
        closing = {"(": ")", "[": "]"}[self._need("(", "[")]
        terms = [self._sum()]
        while self._take(","):
            terms.append(self._sum())
        self._need(closing)
        return terms

    def _sum(self) -> Term:
        term = self._product()
        while sign := self._take(*_SUMS):
            term = _numeric(_SUMS[sign], term, self._product())
        return term

    def _product(self) -> Term:
        term = self._atom()
        while sign := self._take(*_PRODUCTS):
            term = _numeric(_PRODUCTS[sign], term, self._atom())
        return term

    def _atom(self) -> Term:
        if self._take("-"):
            return _numeric(operator.neg, self._atom())
        if self._take("("):
            term = self._either()
            self._need(")")
            return term
        if not self._tokens or self._tokens[0][0] == "sign":
            raise self._error()
        kind, token = self._tokens.pop(0)
        if kind != "word":
            return _Constant(float(token) if kind == "number" else token[1:-1])
        if token in _TRUTHS:
            return _Constant(_TRUTHS[token])
        if self._take("("):
            return self._call(token)
        self._names.add(token)
        return _Name(token)

    def _call(self, function: str) -> Term:
        if function not in ("as.numeric", "is.na"):
            raise self._error(f"the function {function!r}")
        argument = self._either()
        self._need(")")
        return _numeric(float, argument) if function == "as.numeric" else lambda values: argument(values) is None
