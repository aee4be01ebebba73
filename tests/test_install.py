"""Installed outside the checkout, without torch, the product runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
pytestmark = pytest.mark.slow


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    call(sys.executable, "-m", "venv", "venv", cwd=folder)
    return folder / "venv" / "bin"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_runs(scripts, tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":  # by way of the sdist
        call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    pip = scripts / "pip"
    call(pip, "uninstall", "-y", "earlyrisk", cwd=tmp_path)
    call(pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", package, cwd=tmp_path)
    installed = call(pip, "freeze", cwd=tmp_path)
    assert b"torch" not in installed
    assert b"scikit-learn" not in installed
    assert b"slow-decline raised" in call(scripts / "earlyrisk", "demo", cwd=tmp_path)
