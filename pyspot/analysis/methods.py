"""The methods paragraph, from what was really done."""

from pyspot.analysis.findings import Findings
from pyspot.comparison.provenance import describe_data
from pyspot.errors import listing
from pyspot.numerics.terms import CORRECTED, EXACT, ROTATION, SIGN, WELCH
from pyspot.version import __version__

_TESTS = {
    ROTATION: "a rotation test (Langsrud 2005), which stays exact when some algorithms vary more than others",
    CORRECTED: "an F test with the correction of Greenhouse and Geisser (1959)",
    WELCH: "an F test with Box's (1954) degrees of freedom, from each cell's own variance between runs",
    SIGN: "the exact sign test",
    EXACT: "the exact chance that all instances show one order",
}


def methods(analysis: Findings) -> str:
    """Its citations have the forms that `document.references` knows."""
    units, lead, variances = analysis.units, analysis.lead, analysis.variances
    sentences = [describe_data(analysis.results)]
    if analysis.trim is not None:
        sentences.append(f"We first removed the runs with a standardized residual beyond {analysis.trim:g}.")
    if analysis.fixed_instances:
        sentences.append("We treated the instances as fixed, so the conclusions hold for them alone.")
    else:
        sentences.append(
            f"We treated the {units.count()} as a random sample of the problem class (Bartz-Beielstein 2013)."
        )
    if units.layout.features:
        sentences.append(f"The levels of {listing(units.layout.features)} were weighted equally.")
    sentences.append(_basis(analysis))
    for method, terms in analysis.lead_tests.groupby("method", sort=False)["term"]:
        what = (
            "whether the algorithms differ"
            if terms.tolist() == ["algorithm"]
            else f"the effect{'s' if len(terms) > 1 else ''} of {listing(terms, 8)}"
        )
        sentences.append(f"We tested {what} with {_TESTS[str(method)]}.")
    if len(lead.pairs):
        which = f"each algorithm with {lead.control}" if lead.control else "all pairs"
        sentences.append(f"We compared {which} by {lead.procedure}, at a family-wise level of {lead.alpha:g}.")
    if analysis.ranked and not units.layout.fixed:
        sentences.append(
            "For each pair we report the median difference, with the sign test's interval for that pair alone."
        )
    if analysis.margin is not None:
        sentences.append(
            f"Two algorithms counted as equivalent if that interval lay within {analysis.margin:g} of zero."
        )
    if analysis.by_feature:
        sentences.append(
            f"We repeated the comparison at each level of {listing(analysis.level_features)}, under one error rate."
        )
    if variances.versions:
        software = f"lme4 {variances.versions['lme4']} (Bates et al. 2015) in R {variances.versions['R']}"
        sentences.append(f"Variance components were estimated by restricted maximum likelihood with {software}.")
    if analysis.simplification is not None:
        sentences.append("Fixed terms were eliminated backwards with lmerTest (Kuznetsova et al. 2017).")
    return " ".join(text for text in [*sentences, f"The analysis was made with pyspot {__version__}."] if text)


def _basis(analysis: Findings) -> str:
    decided = analysis.grounds.tails
    if analysis.ranked:
        reason = "Since the differences between the algorithms did not look normal, we" if decided else "We"
        return f"{reason} compared the algorithms by their ranks within each instance."
    if decided and decided.look_normal:
        return "The differences between the algorithms looked normal, so we compared their means."
    return ""
