"""The Jinja2 templates. Whatever a template prints is escaped for its format."""

from functools import cache
from typing import TYPE_CHECKING

from pyspot.document import markup

if TYPE_CHECKING:
    from jinja2 import Environment


class Typeset(str):
    """Text that is LaTeX already, and that a template prints as it is."""


def _escape_latex(value: object) -> str:
    return value if isinstance(value, Typeset) else markup.latex(str(value))


def _with_accents(text: str) -> Typeset:
    """For the project's own references. BibTeX sorts and abbreviates bytes, so it needs commands for other letters."""
    commands: dict[str, str | int | None] = {"ä": r"{\"a}", "ü": r"{\"u}", "é": r"{\'e}", "š": r"{\v s}", "Ø": r"{\O}"}
    return Typeset(text.translate(str.maketrans(commands)))


@cache
def _environment(latex: bool) -> "Environment":
    import jinja2  # a command that prints only text should not wait for it

    html = jinja2.Environment(
        loader=jinja2.PackageLoader("pyspot.document"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    if not latex:
        return html
    # Braces and percent signs belong to LaTeX.
    html.filters["accents"] = _with_accents
    return html.overlay(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        autoescape=False,
        finalize=_escape_latex,
    )


def render(template: str, **values: object) -> str:
    """Fill in a file of the folder `templates`: LaTeX if its name ends in .tex or .bib, and otherwise HTML."""
    return _environment(template.endswith((".tex", ".bib"))).get_template(template).render(values)
