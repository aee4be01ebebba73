"""The manual's example signal, dropped into a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from earlyrisk.models.bundle import load_model
from earlyrisk.models.kernel_cache import kernel_digest
from tests.made_up import post
from tests.training.community import community, saved

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_new_file_is_trained_stored_cited_and_explained(tmp_path):
    shutil.copytree(
        ROOT / "earlyrisk", tmp_path / "earlyrisk", ignore=shutil.ignore_patterns("*.pyc")
    )
    page = (ROOT / "docs" / "adding-a-signal.md").read_text()
    example = re.search("```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "earlyrisk" / "models" / "signals" / "night.py").write_text(example)

    def python(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    # Only the hour tells these users apart.
    events, labels = community(rates=(0, 0))
    for event in events:
        event.created_at = event.created_at.replace(hour=3 if labels[event.user_id] else 15)
    options = ["--no-time", "--screen", "none", "--force", "--out", "night.model"]
    python("-m", "earlyrisk", "train", *saved(tmp_path, events, labels), *options)
    nights = [post(day + 3 / 24, events[day].text, post_id=f"night{day}") for day in range(12)]
    (files,) = saved(tmp_path, [post(0.5, events[0].text), *nights], name="owl")
    shown = python(
        "-m", "earlyrisk", "explain", "u", files, "--model", "night.model", "--format", "json"
    )

    raised, window = json.loads(shown)["alerts"][0], json.loads(shown)["window"]
    assert re.fullmatch(r"Made \d+ posts in the small hours", *raised["evidence"]["reasons"])
    assert all(name.startswith("night") for name in raised["evidence"]["post_ids"])
    assert window["log_odds"]["night"] > 1
    generation = python("-c", "import earlyrisk; print(earlyrisk.Monitor().model.generation)")
    assert generation.strip() != load_model().generation


def test_an_edit_to_anything_that_kernels_use_empties_their_cache(tmp_path):
    root = shutil.copytree(ROOT / "earlyrisk", tmp_path / "earlyrisk")
    digests = {kernel_digest(root)}
    for name in ("models/features.py", "models/times.py", "events.py", "state/records.py"):
        (root / name).write_text((root / name).read_text() + "\n")
        digests.add(kernel_digest(root))
    assert len(digests) == 5
