"""Which R is used, and the environment in which it starts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pyspot.errors import RUnavailableError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the scripts inside the package. In a checkout they lie beside it.
SCRIPTS = _PACKAGE / "r_scripts" if (_PACKAGE / "r_scripts").is_dir() else _PACKAGE.parent / "r_scripts"

ADVICE = "Run `pyspot doctor` for the command that installs it."


def environment() -> dict[str, str]:
    """The caller's environment, less all that could change a number or load another installation's packages."""
    variables = {**os.environ, "LANGUAGE": "en", "R_PROFILE_USER": os.devnull, "R_PROFILE": os.devnull}
    variables.pop("R_DEFAULT_PACKAGES", None)
    if variables.get("LC_ALL", "") in ("", "C", "POSIX"):
        variables.pop("LC_ALL", None)
        variables["LC_CTYPE"] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    home = Path(sys.prefix, "lib", "R")
    if home.is_dir() and Path(sys.prefix, "conda-meta").is_dir():  # a system's /usr also has both, and more libraries
        variables |= dict.fromkeys(("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE"), str(home / "library"))
        path = os.pathsep.join([str(Path(sys.prefix, "bin")), variables.get("PATH", "")])
        variables |= {"R_HOME": str(home), "R_ENVIRON_USER": os.devnull, "PATH": path}
    return variables


def rscript_path() -> str:
    home = environment().get("R_HOME")
    found = shutil.which("Rscript", path=os.path.join(home, "bin") if home else None)
    if found is None:
        raise RUnavailableError(
            f"This needs R, which was not found {f'in R_HOME ({home})' if home else 'on PATH'}. {ADVICE}"
        )
    return found


def rscript(script: Path, *arguments: str, profiles: bool = False) -> subprocess.CompletedProcess[str]:
    """Run a stand-alone script with the same R. Its `profiles` name the user's CRAN mirror."""
    variables = environment()
    if profiles:
        variables = {k: v for k, v in variables.items() if not k.startswith("R_PROFILE")} | {
            k: v for k, v in os.environ.items() if k.startswith("R_PROFILE")
        }
    command = [rscript_path(), "--no-save", "--no-restore", str(script), *arguments]
    return subprocess.run(command, env=variables, capture_output=True, encoding="utf-8", errors="replace", check=False)
