"""Outlier trimming and model simplification, which happen only on request."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyspot import rbridge, stats
from pyspot.analysis.variances import random_sizes, random_terms
from pyspot.arrays import Ints
from pyspot.comparison.estimability import check_estimable
from pyspot.comparison.sampling import sampled_units
from pyspot.data import Cells, Results
from pyspot.errors import InputError
from pyspot.numerics.contrasts import Sizes
from pyspot.numerics.strata import FAMILY, INSTANCE, instance_layout, strata
from pyspot.numerics.terms import fixed_terms


@dataclass(frozen=True, eq=False)
class Coded:
    """Runs under internal names and integer codes, so that no text of the user reaches R code."""

    frame: pd.DataFrame  # its index points into the cells' runs
    factors: dict[str, str]  # from the user's names to the internal ones
    features: dict[str, str]
    fixed: list[list[str]]
    random: dict[str, list[str]]  # by the component's name

    def formula(self) -> str:
        """The mixed model in lme4's notation, with the internal names."""
        reply = rbridge.call("compose_formula", response="y", fixed=self.fixed, random=list(self.random.values()))
        return str(reply.value[0])


def _split(codes: Ints, sizes: Sizes, prefix: str) -> dict[str, Ints]:
    """A column of levels from 1 for each factor, from the codes of their combinations."""
    parts = np.unravel_index(codes, tuple(sizes.values())) if sizes else ()
    return {f"{prefix}{number:02}": part + 1 for number, part in enumerate(parts, 1)}


def coded(cells: Cells) -> Coded:
    """The runs and the terms of their mixed model. Replicates that never differ count once."""
    instance, algorithm = cells.run_instances, cells.factors.codes
    factors = _split(algorithm, cells.factors.sizes, "factor")
    features = _split(cells.features.codes[instance], cells.features.sizes, "feature")
    columns = {"algorithm": algorithm + 1, INSTANCE: instance + 1, **factors, **features}
    if cells.families:
        columns[FAMILY] = cells.families.codes[instance] + 1
    frame = pd.DataFrame({"y": cells.values, **columns}).sort_values([INSTANCE, "algorithm", "y"])
    if not cells.stochastic:
        frame = frame.drop_duplicates([INSTANCE, "algorithm"])
    frame = frame.astype(dict.fromkeys(columns, "category"))

    factor_names = dict(zip(cells.factors.sizes, factors, strict=True))
    feature_names = dict(zip(cells.features.sizes, features, strict=True))
    fixed = [
        [factor_names[name] for name in within] + [feature_names[name] for name in between]
        for within, between in fixed_terms(instance_layout(cells))
    ]
    sizes = random_sizes(cells.factors.sizes)
    random_names = factor_names if sizes is cells.factors.sizes else {"algorithm": "algorithm"}
    random = {
        component: [unit] + [random_names[name] for name in term]
        for component, (unit, term) in random_terms(cells, strata(cells, sizes)).items()
    }
    return Coded(frame, factor_names, feature_names, fixed, random)


def _fitted(cells: Cells, purpose: str) -> tuple[Coded, stats.Fit]:
    if len(cells.instances) > 1:
        units = sampled_units(cells)
        check_estimable(units.layout, cells, units.features)
    model = coded(cells)
    if not model.random or not (cells.stochastic or instance_layout(cells).interaction.any()):
        raise InputError(f"{purpose} needs a mixed model: several instances, and runs that vary about its fit.")
    return model, stats.lmer(model.formula(), model.frame, contrasts="sum")


def trimmed(results: Results, limit: float) -> tuple[Results, int]:
    """Without the runs that `romr.fnc` removes. A failed run is no outlier, and stays."""
    cells = results.cells
    _, fit = _fitted(cells, "Trimming")
    removed = stats.romr(fit, trim=limit).removed.index
    cell = cells.run_cells
    outlying = np.zeros(len(results), dtype=bool)
    if cells.stochastic:
        outlying[results.used] = np.isin(np.arange(len(cell)), removed)
    else:  # one run stood for its whole cell
        outlying[results.used] = np.isin(cell, cell[removed])
    outlying &= ~results.failures
    return results.subset(~outlying), int(outlying.sum())


def simplified(cells: Cells, alpha: float) -> pd.DataFrame:
    """lmerTest's steps, with the terms under the user's names."""
    model, fit = _fitted(cells, "Simplification")
    if not model.fixed:
        raise InputError("Simplification needs a fixed term: several algorithms, or a feature.")
    steps = stats.simplify(fit, alpha=alpha).steps
    names = {internal: name for name, internal in [*model.factors.items(), *model.features.items()]}
    terms = [":".join(names[part] for part in sorted(term.split(":"))) for term in steps["term"]]
    steps = steps.assign(term=terms, dropped_at=steps["dropped_at"].astype(int))
    return steps[["term", "dropped_at", "F", "df", "df2", "p"]]
