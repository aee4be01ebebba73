"""Finds the programs that local servers and tests need, and installs the missing ones.

python -m scripts.tools announce | install
"""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "earlyrisk-tools"
REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")  # or valkey-server

# program: (Debian's package, conda-forge's), or "" where there is none that will do
PACKAGES = {
    "java": ("default-jre-headless", "openjdk"),
    "mvn": ("maven", "maven"),
    "openssl": ("openssl", "openssl"),
    "redis-server": ("redis-server", "redis-server"),
    "valkey-server": ("", "valkey-server"),
    "initdb": ("postgresql", "postgresql"),
    "chromium": ("chromium", ""),
    "prometheus": ("prometheus", "prometheus"),
    "promtool": ("prometheus", ""),
    "docker-compose": ("", "docker-compose"),
    "etcd": ("", "etcd"),
    "kube-apiserver": ("", "kubernetes-server"),
    "kubectl": ("", "kubernetes-client"),
}
_CONDAS = ("micromamba", "mamba", "conda")


def find(name: str) -> str | None:
    own = TOOLS / PACKAGES[name][1] / "bin"
    folders = [os.environ["PATH"], own, *Path("/usr/lib/postgresql").glob("*/bin")]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


@cache
def program(name: str) -> str:
    if not find(name):
        where, commands = _installation(name)
        if not commands:
            sys.exit(f"{name} is missing: {where}")
        print(f"Installing {name} {where}", file=sys.stderr)
        for command in commands:
            _run(*command)
    return str(find(name))


@cache
def classpath(name: str) -> str:
    """The jars that `<name>.pom.xml` asks Maven Central for."""
    if not (jars := _jars(name)).exists():
        print(f"Fetching {name.title()}", file=sys.stderr)
        partial = jars.with_suffix(".partial")
        goal = ("dependency:copy-dependencies", f"-DoutputDirectory={partial}")
        _run(program("mvn"), "-q", "-B", "-f", _pom(name), *goal)
        partial.rename(jars)
    return f"{jars}/*"


def announce() -> None:
    """Say what the tests will install. It changes nothing, and needs only the standard library."""
    for name in _missing_for_tests():
        where, commands = _installation(name)
        print(f"Will install {name} {where}" if commands else f"{name} is missing: {where}")
    if not _jars("kafka").exists():
        print(f"Will fetch Kafka from Maven Central, into {TOOLS}")
    print(
        "The tests install earlyrisk into a temporary folder, and fetch a sentence encoder "
        "(about 500 MB) into Hugging Face's cache unless it is there."
    )


def install() -> None:
    """Before the tests, whose two processes must not both run an installer."""
    for name in _missing_for_tests():
        program(name)
    classpath("kafka")


def _missing_for_tests() -> list[str]:
    unused = {"redis-server", "valkey-server"} - {REDIS_SERVER}
    if _jars("kafka").exists():
        unused.add("mvn")
    return [name for name in PACKAGES if name not in unused and not find(name)]


def _installation(name: str) -> tuple[str, list[list[str]]]:
    """How it can be installed here, in words and as commands. Without commands, what to do."""
    debian, conda = PACKAGES[name]
    if debian and shutil.which("apt-get") and os.geteuid() == 0:
        add = ["apt-get", "install", "-qqy", "--no-install-recommends", debian]
        return f"with apt-get, for the whole system ({debian})", [["apt-get", "update", "-qq"], add]
    if conda and (installer := next(filter(shutil.which, _CONDAS), None)):
        create = [installer, "create", "-qy", "-p", str(TOOLS / conda), "-c", "conda-forge", conda]
        return f"from conda-forge, into {TOOLS / conda}", [create]
    return f"install {debian or conda}{', or install micromamba' if conda else ''}", []


def _pom(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.pom.xml")


def _jars(name: str) -> Path:
    return TOOLS / f"{name}-{hashlib.sha256(_pom(name).read_bytes()).hexdigest()[:8]}"


def _run(*command: str | Path) -> None:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(command, check=True, stdout=sys.stderr, env=environment)


if __name__ == "__main__":
    {"announce": announce, "install": install}[sys.argv[1]]()
