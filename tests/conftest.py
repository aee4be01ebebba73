from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from earlyrisk.stream.worker.warm_up import warm_up
from scripts import tools
from scripts.deployment import Deployment
from scripts.servers import Kafka, Redis
from tests.made_up import toy_model

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--no-servers",
        action="store_true",
        help="Skip each test that asks scripts/tools.py for a server, a browser or another tool.",
    )


def pytest_configure(config):
    if config.option.no_servers:
        tools.find = lambda name: pytest.skip(f"--no-servers, and it needs {name}")
    if config.option.numprocesses:  # so that the processes need not each compile the kernels
        warm_up(toy_model())


@pytest.fixture(scope="session")
def shared():
    """Real data that may not be redistributed, kept beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared"
    if not path.is_dir():
        pytest.skip("../shared is absent")
    return path


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def toy_model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.model"
    model = toy_model(min_posts=3, hold_posts=2, hold_hours=12)
    model.save(path)
    warm_up(model)  # so that workers find the kernels compiled
    return path


@pytest.fixture
def live(tmp_path, kafka, redis, toy_model_file):
    """A fresh namespace on the shared servers, with the toy model."""
    with Deployment(tmp_path, kafka.address, redis.url, toy_model_file) as deployment:
        yield deployment
