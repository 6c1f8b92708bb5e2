import subprocess
import sys

import pytest
from support import ROOT, cli, cli_json

SCRIPTS = {
    "paper_samp.py": "[0.1106 0.6044]",
    "paper_samp2.py": "1.725",
    "paper_mamp.py": "-5.4694",
    "paper_mamp2.py": "n.removed = 50",
    "scipy_and_cma.py": "The control RandomSearch",
    "air_passengers.py": "the data with noise added",
    "lecture.py": "The lecture's own runs are not available",
}
STUDIES = [path for path in sorted((ROOT / "examples").glob("*.toml")) if not path.name.startswith("tune")]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_runs_as_it_is(name):
    finished = subprocess.run([sys.executable, ROOT / "examples" / name], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert SCRIPTS[name] in finished.stdout


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.name)
def test_a_study_runs_as_it_is(study):
    finished = cli("run", study)
    assert finished.returncode == 0 and "failed" not in finished.stdout
    assert cli_json("analyze", f"{study.stem}-results")["design"] == "MAMP"
    assert cli_json("race", study, "--max-runs", 150)["runs"] <= 150
