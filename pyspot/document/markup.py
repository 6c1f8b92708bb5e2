"""Escaping that keeps users' text as text in each output format."""

import re
import textwrap
import unicodedata

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After \\ or \midrule these two would be read as options.
    "[": "{[}",
    "*": "{*}",
    "≤": r"\ensuremath{\le}",
    "≥": r"\ensuremath{\ge}",
    "−": r"\ensuremath{-}",
    "±": r"\ensuremath{\pm}",
    "∞": r"\ensuremath{\infty}",
}
# pdfLaTeX has no Greek in text mode, and no command for the letters that look Latin.
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon"
for _letter, _name in zip("αβγδεζηθικλμνξοπρςστυφχψω", [*_GREEK.split(), "phi", "chi", "psi", "omega"], strict=True):
    _LATEX[_letter] = _name if _name == "o" else rf"\ensuremath{{\{_name}}}"
    if _letter in "γδθλξπσυφψω":
        _LATEX[_letter.upper()] = rf"\ensuremath{{\{_name.title()}}}"
_LATEX.update(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
for _digit, (_low, _high) in enumerate(zip("₀₁₂₃₄₅₆₇₈₉", "⁰¹²³⁴⁵⁶⁷⁸⁹", strict=True)):
    _LATEX |= {_low: rf"\textsubscript{{{_digit}}}", _high: rf"\textsuperscript{{{_digit}}}"}
# The default encoding lacks these, and T1 has them.
_LATEX.update({letter: rf"{{\fontencoding{{T1}}\selectfont {letter}}}" for letter in "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›"})
_BEYOND_PDFLATEX = re.compile("[^ -ſȘșȚț–—‘’‚“”„‹›†‡•…€™←↑→↓]|[ĦħĸĿŀŉŦŧſ]")
IF_UNICODE = r"\ifdefined\Umathchar"  # true in XeLaTeX and LuaLaTeX
_LATEX_TABLE = str.maketrans(_LATEX)


def one_line(text: str) -> str:
    """Line breaks and terminal control codes become spaces."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def wrapped(paragraph: str) -> str:
    """A paragraph in lines that fit a terminal."""
    return textwrap.fill(one_line(paragraph), 100, break_on_hyphens=False, break_long_words=False)


def latex(text: str) -> str:
    r"""Text that LaTeX prints as it is. For a character that pdfLaTeX lacks, that one prints the code point.

    >>> print(latex("50% of EA_{λ}"))
    50\% of EA\_\{\ensuremath{\lambda}\}
    """
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(_LATEX_TABLE)
    escaped = _BEYOND_PDFLATEX.sub(lambda found: rf"{{{IF_UNICODE} {found[0]}\else U+{ord(found[0]):04X}\fi}}", escaped)
    return re.sub(r"-(?=-)|[!?](?=‘)|,(?=,)|'(?=')", r"\g<0>{}", escaped)  # no ligatures


def markdown(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", one_line(text))


def spreadsheet(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_number = re.fullmatch(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?", text)
    return "'" + text if re.match(r"'*\s*[=+\-@]", text) and not is_number else text


def from_spreadsheet(text: str) -> str:
    """Undo `spreadsheet`."""
    return text[1:] if text.startswith("'") and spreadsheet(text[1:]) == text else text


def slug(title: str) -> str:
    """A title as part of a file's name or of a label."""
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
