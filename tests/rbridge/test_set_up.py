"""`./run`, the installer of R packages and `doctor`, against stand-ins for conda, CRAN and a broken lme4."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import ROOT, cli

from pyspot import rbridge
from pyspot.cli import doctor
from pyspot.rbridge import launch

CONDA = """#!/bin/sh
echo "$1" > "$0.called"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
for name in python Rscript; do printf '#!/bin/sh\\n' > "$2/bin/$name"; chmod +x "$2/bin/$name"; done
"""


@pytest.mark.parametrize(
    ("variable", "name", "verb"), [("MAMBA_EXE", "micromamba", "create"), ("CONDA_EXE", "conda", "env")]
)
def test_run_finds_a_conda_that_is_only_a_shell_function(tmp_path, variable, name, verb):
    for file in ("run", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / file, tmp_path)
    tools = tmp_path / "tools"
    tools.mkdir()
    for tool in ("bash", "dirname", "head", "cksum", "cut", "cat", "mkdir", "rm", "touch", "chmod", "echo"):
        (tools / tool).symlink_to(shutil.which(tool))
    program = tmp_path / name
    program.write_text(CONDA)
    program.chmod(0o755)
    bare = {"PATH": str(tools), "HOME": str(tmp_path)}
    without = subprocess.run(["./run", "echo", "ran"], env=bare, capture_output=True, text=True)
    assert without.returncode == 2 and variable in without.stderr
    found = subprocess.run(
        ["./run", "echo", "ran"], env=bare | {variable: str(program)}, capture_output=True, text=True
    )
    assert found.stdout == "ran\n", found.stderr
    assert Path(f"{program}.called").read_text().strip() == verb


def package(folder, name, version, *, imports="", code=""):
    """Write a source package into `folder`, and return its entry in an index."""
    source = Path("sources", version, name)
    (source / "R").mkdir(parents=True)
    entry = f"Package: {name}\nVersion: {version}\n" + (f"Imports: {imports}\n" if imports else "")
    (source / "DESCRIPTION").write_text(f"{entry}Title: Stand-in\nDescription: None.\nLicense: MIT\nByteCompile: no\n")
    (source / "NAMESPACE").write_text('exportPattern("^[a-z]")\n')
    (source / "R" / "code.R").write_text(code)
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / f"{name}_{version}.tar.gz", "w:gz") as archive:
        archive.add(source, name)
    return entry


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "profile.R").write_text(f'options(repos = "{(tmp_path / "cran").as_uri()}")\n')
    monkeypatch.setenv("R_PROFILE_USER", str(tmp_path / "profile.R"))
    return tmp_path / "cran" / "src" / "contrib"


def install(*requests):
    return rbridge.rscript(rbridge.SCRIPTS / "install.R", os.path.abspath("library"), *requests, profiles=True)


@pytest.mark.parametrize(("request_", "newer"), [("=3.2", False), ("=3.2", True), ("", False)])
def test_an_archived_package_installs_with_what_it_needs(repository, request_, newer):
    name = "LMERConvenienceFunctions"
    package(repository / "Archive" / name, name, "3.2", imports="stats,\n  needed (>= 1.0)")
    entries = [package(repository, "needed", "1.0"), *([package(repository, name, "4.0")] if newer else [])]
    (repository / "PACKAGES").write_text("\n".join(entries))
    finished = install(name + request_)
    assert finished.returncode == 0, finished.stderr
    assert "Version: 3.2" in Path("library", name, "DESCRIPTION").read_text()
    assert Path("library", "needed").is_dir()


def test_a_package_that_is_nowhere_fails_the_installer(repository):
    entry = package(repository, "other", "1.0")
    (repository / "PACKAGES").write_text(entry)
    finished = install("LMERConvenienceFunctions=3.2")
    assert finished.returncode == 1 and "neither in the repository's index nor in its archive" in finished.stderr


@pytest.mark.parametrize(
    "lmer",
    [
        "stop(\"function 'cholmod_factor_ldetA' not provided by package 'Matrix'\")",
        "warning('ABI version mismatch: lme4 was built with Matrix ABI version 1')",
    ],
)
def test_doctor_blames_lme4_and_not_rpy2_for_a_mismatch_with_matrix(repository, monkeypatch, lmer):
    entry = package(repository, "lme4", "9.9", code=f"lmer <- function(...) {lmer}\n")
    (repository / "PACKAGES").write_text(entry)
    assert install("--source", "lme4").returncode == 0
    variables = launch.environment() | {"R_LIBS": os.path.abspath("library")}
    monkeypatch.setattr(launch, "environment", lambda: variables)
    monkeypatch.setattr(doctor, "_R_PACKAGES", {"lme4": "mixed models"})
    finished = cli("doctor")
    (remedy,) = [line for line in finished.stdout.splitlines() if "Mend it" in line]
    assert finished.returncode == 1 and "PROBLEM lme4 9.9" in finished.stdout and "Matrix" in finished.stdout
    assert "lme4" in remedy.split()[-2] + remedy.split()[-1] and "rpy2" not in remedy


def test_the_advice_suits_the_kind_of_installation(tmp_path):
    home = str(tmp_path / "lib" / "R")
    assert doctor._reinstall_lme4(home).endswith("install.R '' --source lme4")
    (tmp_path / "conda-meta").mkdir()
    assert doctor._reinstall_lme4(home).endswith("--force-reinstall r-lme4 r-matrix")
