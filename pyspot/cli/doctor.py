"""`pyspot doctor`: what is in use, whether it works together, and the command that mends it."""

import importlib.metadata
import platform
import shlex
import sys

from pyspot import rbridge
from pyspot.errors import RError
from pyspot.rbridge.launch import rscript_path
from pyspot.version import __version__

_R_PACKAGES = {
    "lme4": "variance components and every mixed model",
    "lmerTest": "--simplify and crosscheck",
    "LMERConvenienceFunctions": "reproduce, --trim, pamer, romr and backfit",
}
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "statsmodels", "pyarrow")
_INSTALL_R = {
    "darwin": "brew install r",
    "linux": "sudo apt-get install r-base-dev r-cran-lme4 r-cran-lmertest r-cran-fields",
}


def _say(passed: bool, finding: str, remedy: str = "") -> bool:
    print(f"{'ok     ' if passed else 'PROBLEM'} {finding}")
    if not passed and remedy:
        print(f"        Mend it with: {remedy}")
    return passed


def _version(package: str) -> str:
    return next((found.version for found in importlib.metadata.distributions(name=package)), "")


def _pip(arguments: str) -> str:
    return f"{shlex.quote(sys.executable)} -m pip install {arguments}"


def _r_installation() -> dict[str, str]:
    """Asked through Rscript, which works even if rpy2 does not."""
    finished = rbridge.rscript(rbridge.SCRIPTS / "versions.R", *_R_PACKAGES)
    if finished.returncode:
        raise RError(f"{rscript_path()} does not start: {finished.stderr.strip()[-500:]}")
    return dict(line.split("\t", 1) for line in finished.stdout.splitlines() if "\t" in line)


def _r(install: bool) -> list[bool]:
    try:
        found = _r_installation()
    except RError as error:
        cause = str(error).removesuffix(rbridge.launch.ADVICE).replace("This needs R, which", "R")
        remedy = "unset R_HOME" if "R_HOME" in cause else _INSTALL_R.get(sys.platform, "install R 4.2 or later")
        return [_say(False, f"{cause.strip()} Without it there are no REML fits, and the rest works.", remedy)]
    if install and (missing := [name for name in _R_PACKAGES if not found[name]]):
        print(f"Installing {', '.join(missing)} from CRAN", file=sys.stderr, flush=True)
        finished = rbridge.rscript(rbridge.SCRIPTS / "install.R", "", *missing, profiles=True)
        if finished.returncode:
            print(finished.stderr[-3000:], end="", file=sys.stderr)
        found = _r_installation()
    passed = [_say(True, f"R {found['R']} in {found['home']}, with the libraries {found['libraries']}")]
    for name, purpose in _R_PACKAGES.items():
        finding = (
            f"{name} {found[name]}" if found[name] else f"{name} is missing or does not load. It is for {purpose}."
        )
        passed.append(_say(bool(found[name]), finding, "pyspot doctor --install"))
    return passed


def _fit() -> bool:
    import numpy as np
    import pandas as pd

    from pyspot import stats

    instance = np.repeat(np.arange(6), 4)
    runs = pd.DataFrame(
        {"instance": pd.Categorical(instance), "y": instance + np.random.default_rng(0).normal(size=24)}
    )
    remedy = _pip("--force-reinstall --no-cache-dir --no-binary rpy2,rpy2-rinterface rpy2")
    try:
        by_reml = list(stats.lmer("y ~ 1 + (1 | instance)", runs).variances.values())
    except RError as error:
        return _say(
            False, f"A small model could not be fitted. {str(error).removesuffix(rbridge.launch.ADVICE)}", remedy
        )
    by_anova = list(stats.aov(runs, "y", ["instance"], random=["instance"]).variances.values())
    finding = f"A small model has the instance variance {by_reml[0]:.5f} in lme4 and {by_anova[0]:.5f} in NumPy"
    return _say(bool(np.allclose(by_reml, by_anova, rtol=1e-5)), finding, remedy)


def examine(install: bool) -> bool:
    passed = [_say(True, f"pyspot {__version__} on Python {platform.python_version()} at {sys.executable}")]
    for name in _LIBRARIES:
        passed.append(_say(bool(_version(name)), f"{name} {_version(name) or 'is missing'}", _pip(name)))
    _say(True, f"distributed {_version('distributed') or 'is not installed, and only --scheduler needs it'}")
    passed += _r(install)
    passed.append(
        _say(bool(_version("rpy2")), f"rpy2 {_version('rpy2') or 'is missing. It needs R first.'}", _pip("rpy2"))
    )
    if all(passed[: len(_LIBRARIES) + 3]) and passed[-1]:  # up to lme4, and rpy2
        passed.append(_fit())
    return all(passed)
