"""The works that a methods paragraph may cite, each under the words by which it is cited."""

import re
from dataclasses import dataclass

from pyspot.document import markup
from pyspot.document.rendering import render


@dataclass(frozen=True)
class Work:
    """`fields` are BibTeX's, and `authors` are "Surname, I." each."""

    kind: str
    authors: tuple[str, ...]
    year: int
    title: str
    fields: dict[str, str]

    @property
    def key(self) -> str:
        """For LaTeX's cite."""
        return re.sub("[^a-z]", "", self.authors[0].partition(",")[0].lower()) + str(self.year)

    def __str__(self) -> str:
        where = dict(self.fields)
        if "volume" in where:
            where["volume"] += f"({where.pop('number')})"
        return f"{', '.join(self.authors)} ({self.year}). {self.title}. {', '.join(where.values()).replace('--', '-')}."


def _article(authors: str, year: int, title: str, journal: str, volume: int, number: int, pages: str) -> Work:
    fields = {"journal": journal, "volume": str(volume), "number": str(number), "pages": pages}
    return Work("article", tuple(authors.split("; ")), year, title, fields)


_WORKS = [
    Work(
        "techreport",
        ("Bartz-Beielstein, T.",),
        2013,
        "Mixed Models in SPOT",
        {"institution": "Cologne University of Applied Sciences"},
    ),
    _article(
        "Bates, D.; Mächler, M.; Bolker, B.; Walker, S.",
        2015,
        "Fitting Linear Mixed-Effects Models Using lme4",
        "Journal of Statistical Software",
        67,
        1,
        "1--48",
    ),
    Work(
        "inproceedings",
        ("Birattari, M.", "Stützle, T.", "Paquete, L.", "Varrentrapp, K."),
        2002,
        "A Racing Algorithm for Configuring Metaheuristics",
        {"booktitle": "Proceedings of the Genetic and Evolutionary Computation Conference", "pages": "11--18"},
    ),
    _article(
        "Box, G. E. P.",
        1954,
        "Some Theorems on Quadratic Forms Applied in the Study of Analysis of Variance Problems, I",
        "The Annals of Mathematical Statistics",
        25,
        2,
        "290--302",
    ),
    Work(
        "book",
        ("Conover, W. J.",),
        1999,
        "Practical Nonparametric Statistics",
        {"edition": "3rd", "publisher": "Wiley"},
    ),
    _article(
        "Dolan, E. D.; Moré, J. J.",
        2002,
        "Benchmarking Optimization Software with Performance Profiles",
        "Mathematical Programming",
        91,
        2,
        "201--213",
    ),
    _article(
        "Friedman, M.",
        1937,
        "The Use of Ranks to Avoid the Assumption of Normality Implicit in the Analysis of Variance",
        "Journal of the American Statistical Association",
        32,
        200,
        "675--701",
    ),
    _article(
        "Greenhouse, S. W.; Geisser, S.",
        1959,
        "On Methods in the Analysis of Profile Data",
        "Psychometrika",
        24,
        2,
        "95--112",
    ),
    _article(
        "Hansen, N.; Auger, A.; Ros, R.; Mersmann, O.; Tušar, T.; Brockhoff, D.",
        2021,
        "COCO: A Platform for Comparing Continuous Optimizers in a Black-Box Setting",
        "Optimization Methods and Software",
        36,
        1,
        "114--144",
    ),
    _article(
        "Holm, S.",
        1979,
        "A Simple Sequentially Rejective Multiple Test Procedure",
        "Scandinavian Journal of Statistics",
        6,
        2,
        "65--70",
    ),
    _article(
        "Kuznetsova, A.; Brockhoff, P. B.; Christensen, R. H. B.",
        2017,
        "lmerTest Package: Tests in Linear Mixed Effects Models",
        "Journal of Statistical Software",
        82,
        13,
        "1--26",
    ),
    _article("Langsrud, Ø.", 2005, "Rotation Tests", "Statistics and Computing", 15, 1, "53--60"),
    Work(
        "book", ("Westfall, P. H.", "Young, S. S."), 1993, "Resampling-Based Multiple Testing", {"publisher": "Wiley"}
    ),
]


def cited_in(paragraph: str) -> list[Work]:
    """The works whose first author is followed by their year, as in "Bates et al. 2015" or "Box's (1954)"."""
    return [
        work
        for work in _WORKS
        if re.search(rf"{work.authors[0].partition(',')[0]}[^()]{{0,30}}\(?{work.year}", paragraph)
    ]


def with_cites(paragraph: str) -> str:
    r"""The paragraph as LaTeX, with a command for each citation.

    >>> print(with_cites("A 5% rotation test (Langsrud 2005), and Box's (1954) F."))
    A 5\% rotation test~\cite{langsrud2005}, and Box's~\cite{box1954} F.
    """
    text = markup.latex(paragraph)
    for work in cited_in(paragraph):
        authors = rf"{work.authors[0].partition(',')[0]}[^()]{{0,30}}?"
        cite = rf"~\\cite{{{work.key}}}"
        text = re.sub(rf" \({authors} {work.year}\)", cite, text)
        text = re.sub(rf"({authors}) (?:\({work.year}\)|{work.year})", rf"\1{cite}", text)
    return text


def bibtex(works: list[Work]) -> str:
    """The entries of a .bib file."""
    return render("references.bib", works=works)
