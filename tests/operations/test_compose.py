import json
import os
import subprocess
from pathlib import Path

import pytest

from scripts.generate import ROOT
from scripts.tools import program


@pytest.fixture(scope="module")
def services():
    command = [program("docker-compose"), "--env-file", os.devnull, "--profile", "*"]
    printed = subprocess.check_output(
        [*command, "config", "--format", "json"], cwd=ROOT, env={"PATH": os.environ["PATH"]}
    )
    return json.loads(printed)["services"]


def test_ports_are_on_loopback_and_workers_can_scale(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert not services["worker"].keys() & {"ports", "container_name"}


def test_serve_runs_on_kafka_or_alone_with_every_route_off(services):
    with_kafka, alone = (services[name]["environment"] for name in ("serve", "embedded"))
    assert with_kafka["EARLYRISK_KAFKA"] == services["worker"]["environment"]["EARLYRISK_KAFKA"]
    assert "EARLYRISK_KAFKA" not in alone
    assert not services["embedded"].get("depends_on")
    assert {name for name, value in alone.items() if value} == {"EARLYRISK_DATA", "EARLYRISK_URL"}


def test_what_is_mounted_or_copied_exists(services):
    mounts = [m for name in services.keys() - {"shadow"} for m in services[name]["volumes"]]
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")

    build_stage = (ROOT / "Dockerfile").read_text().split("\nFROM ")[0].splitlines()
    copied = [
        name for line in build_stage if line.startswith("COPY") for name in line.split()[1:-1]
    ]
    allowed = (ROOT / ".dockerignore").read_text().splitlines()
    links = [path.resolve() for path in (ROOT / "earlyrisk").rglob("*") if path.is_symlink()]
    assert links
    assert {str(link.relative_to(ROOT)) for link in links} <= set(copied)
    assert [name for name in copied if not ((ROOT / name).exists() and f"!{name}" in allowed)] == []
