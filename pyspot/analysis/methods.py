"""The methods paragraph, from what was really done."""

from pyspot.analysis.findings import Findings
from pyspot.comparison.provenance import describe_data
from pyspot.document import confidence_level
from pyspot.errors import listing
from pyspot.numerics.terms import CORRECTED, ROTATION, WELCH
from pyspot.version import __version__

_TESTS = {
    ROTATION: "the rotation test (Langsrud 2005), which refers the F ratio of the term and its interaction with the "
    "{units} to its distribution under rotations",
    CORRECTED: "an F test with a Greenhouse-Geisser correction, from the variation across {units}",
    WELCH: "an F-type test with Welch-Box degrees of freedom, from each cell's own variance between runs",
}


def methods(analysis: Findings) -> str:
    units, lead, variances = analysis.units, analysis.lead, analysis.variances
    sentences = [describe_data(analysis.results)]
    if analysis.trim is not None:
        sentences.append(f"Runs with a standardized residual beyond {analysis.trim:g} had been removed beforehand.")
    if analysis.fixed_instances:
        sentences.append("Instances were treated as fixed, so the conclusions hold for them alone.")
    else:
        sentences.append(f"We treated the {units.count()} as a random sample of the problem class.")
    if units.layout.features:
        sentences.append(f"Instances were nested in the fixed levels of {listing(units.layout.features)}.")
    if variances.versions:
        software = f"lme4 {variances.versions['lme4']} in R {variances.versions['R']}"
        sentences.append(
            f"Variance components ({listing(variances.table['component'], 20)}) were estimated by REML with {software}."
        )
    if analysis.ranked:
        sentences.append(
            f"Since {units.count(len(analysis.ranked.dominant))} supplied {analysis.ranked.share:.0%} of the "
            f"interaction's sum of squares, algorithms were compared on their ranks within {units.plural}."
        )
    for method, terms in analysis.lead_tests.groupby("method", sort=False)["term"]:
        sentences.append(f"We tested {listing(terms, 8)} by {_TESTS[str(method)].format(units=units.plural)}.")
    if len(lead.pairs):
        which = f"Each algorithm was compared with {lead.control}" if lead.control else "All pairs were compared"
        sentences.append(f"{which} by {lead.procedure}, at a family-wise level of {lead.alpha:g}.")
    if analysis.by_feature:
        sentences.append(
            f"This was repeated at {len(analysis.by_feature)} levels of the features, under one error rate."
        )
    if analysis.predictions is not None:
        sentences.append(
            f"The {confidence_level(lead.alpha)} confidence and prediction intervals of a mean use that algorithm's "
            f"own variance across {units.plural}."
        )
    if analysis.simplification is not None:
        sentences.append("Backward elimination of fixed terms used lmerTest.")
    return " ".join([*sentences, f"The analysis was made with pyspot {__version__}."])
