"""The package as users get it, installed outside the checkout in a path with a space."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import traces
from support import ROOT, simulated


def call(*command):
    finished = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def wheel():
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)  # from the source package
    return next(Path("dist").glob("*.whl"))


def git_url():
    for name in call("git", "-C", ROOT, "ls-files").splitlines():
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("source", name))
    git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        call(*git, *arguments)
    return f"git+{Path('source').resolve().as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_commands_run_from_an_installation(source):
    home = Path("my programs").resolve()
    call(sys.executable, "-m", "venv", "--system-site-packages", home)
    call(
        home / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--force-reinstall",
        "--no-deps",
        source(),
    )
    assert call(home / "bin/python", "-c", "from pyspot.rbridge import SCRIPTS; print(SCRIPTS)").startswith(str(home))
    assert "361 match" in call(home / "bin/pyspot", "reproduce")
    simulated().to_csv("runs.csv", index=False)
    assert "REML by lme4" in call(home / "bin/pyspot", "analyze", "runs.csv", "--full", "--export", "files")
    assert Path("files/references.bib").read_text().startswith("@")
    traces().to_csv("traces.csv", index=False)
    call(home / "bin/pyspot", "curves", "traces.csv", "--report", "curves.html")
    assert 'id="figure-ecdf"' in Path("curves.html").read_text()
    call(home / "bin/pyspot", "tune", ROOT / "examples/tune_es.toml", "--max-runs", 100, "--report", "tuning.html")
    assert 'id="figure-importance"' in Path("tuning.html").read_text()
    assert "numbers agree" in call(home / "bin/pyspot", "crosscheck", "runs.csv")
    assert "PROBLEM" not in call(home / "bin/pyspot", "doctor")
