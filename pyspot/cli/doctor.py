"""`pyspot doctor`: what is in use, whether it works together, and the command that mends it."""

import importlib.metadata
import os
import platform
import shlex
import sys
from pathlib import Path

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


def _reinstall_lme4(r_home: str) -> str:
    """The command that gives lme4 and Matrix matching builds."""
    prefix = Path(r_home).parent.parent
    if (prefix / "conda-meta").is_dir():
        manager = shlex.quote(os.environ.get("MAMBA_EXE") or os.environ.get("CONDA_EXE") or "conda")
        return f"{manager} install -p {shlex.quote(str(prefix))} -c conda-forge --force-reinstall r-lme4 r-matrix"
    return shlex.join([rscript_path(), str(rbridge.SCRIPTS / "install.R"), "", "--source", "lme4"])


def _r(install: bool) -> dict[str, bool]:
    """Report on R and its packages, and return which of them work."""
    try:
        found = _r_installation()
    except RError as error:
        cause = str(error).removesuffix(rbridge.launch.ADVICE).replace("This needs R, which", "R")
        remedy = "unset R_HOME" if "R_HOME" in cause else _INSTALL_R.get(sys.platform, "install R 4.2 or later")
        return {"R": _say(False, f"{cause.strip()} Without it there are no REML fits, and the rest works.", remedy)}
    if install and (missing := [name for name in _R_PACKAGES if not found[name]]):
        print(f"Installing {', '.join(missing)} from CRAN", file=sys.stderr, flush=True)
        finished = rbridge.rscript(rbridge.SCRIPTS / "install.R", "", *missing, profiles=True)
        if finished.returncode:
            print(finished.stderr[-3000:], end="", file=sys.stderr)
        found = _r_installation()
    passed = {"R": _say(True, f"R {found['R']} in {found['home']}, with the libraries {found['libraries']}")}
    for name, purpose in _R_PACKAGES.items():
        if not found[name]:
            finding = f"{name} is missing or does not load. It is for {purpose}."
            passed[name] = _say(False, finding, "pyspot doctor --install")
        elif name == "lme4" and found["failure"]:
            finding = f"lme4 {found[name]} fails in R itself, and may be built for another Matrix: {found['failure']}"
            passed[name] = _say(False, finding, _reinstall_lme4(found["home"]))
        else:
            passed[name] = _say(True, f"{name} {found[name]}")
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
    """Print a line for each part of the installation, after installing missing R packages if asked to.

    Returns:
        Whether all parts work.
    """
    _say(True, f"pyspot {__version__} on Python {platform.python_version()} at {sys.executable}")
    passed = {}
    for name in _LIBRARIES:
        passed[name] = _say(bool(_version(name)), f"{name} {_version(name) or 'is missing'}", _pip(name))
    _say(True, f"distributed {_version('distributed') or 'is not installed, and only --scheduler needs it'}")
    passed |= _r(install)
    rpy2 = _version("rpy2")
    passed["rpy2"] = _say(bool(rpy2), f"rpy2 {rpy2 or 'is missing. It needs R first.'}", _pip("rpy2"))
    # lme4 has now worked in plain R, so a fit that fails is the fault of rpy2.
    if all(passed.get(name) for name in (*_LIBRARIES, "lme4", "rpy2")):
        passed["fit"] = _fit()
    return all(passed.values())
