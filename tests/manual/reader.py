"""Someone who types in every example of a page, in order."""

import json
import os
import re
import signal
import subprocess
import sys
import sysconfig
import uuid
from contextlib import ExitStack

import jsonschema
from platformdirs import user_cache_path

from scripts.deployment import Worker
from scripts.servers import HOST, free_port
from tests.manual.pages import ROOT

_RUNS_UNTIL_STOPPED = re.compile(r"^(earlyrisk (?:serve|worker)\b.*?)(?: &)?\n\Z", re.MULTILINE)


class Reader(ExitStack):
    """Has a folder, a shell's variables, and the servers that the examples have started.

    `stand_ins` maps patterns in the examples, such as a broker's address, to the tests' own.
    """

    def __init__(self, folder):
        super().__init__()
        self.folder, self.printed, self.postgres, self.redis = folder, [], None, None
        self._ports = {"serve": free_port(), "worker": free_port()}
        self.stand_ins = {
            r"127\.0\.0\.1:8080": f"{HOST}:{self._ports['serve']}",
            r"127\.0\.0\.1:9465": f"{HOST}:{self._ports['worker']}",
        }
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("EARLYRISK_")}
        self.environment |= {
            "HOME": str(folder),
            "XDG_CACHE_HOME": str(user_cache_path()),  # keeps the compiled kernels
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "EARLYRISK_LISTEN": f"{HOST}:{self._ports['serve']}",
            "EARLYRISK_NAMESPACE": f"t{uuid.uuid4().hex[:8]}",
        }

    def type_in(self, blocks):
        ways = {
            "sh": self.shell,
            "python": self.python,
            "text": self._compare_output,
            "json": self._validate_event,
            "sql": lambda text: self.postgres.run(text),
            "redis": lambda text: self.redis.execute_command(*text.split()),
        }
        for block in blocks:
            text = block.text
            for pattern, stand_in in self.stand_ins.items():
                text = re.sub(pattern, stand_in, text)
            ways[block.language](text)

    def shell(self, text):
        server = _RUNS_UNTIL_STOPPED.search(text)
        script = text[: server.start()] if server else text
        self._run("bash", "-euo", "pipefail", "-c", f"{script}\nenv -0 > ~/.exported")
        exported = (self.folder / ".exported").read_text().split("\0")[:-1]
        self.environment = dict(entry.split("=", 1) for entry in exported)
        if server:
            self._start(server[1])

    def python(self, text):
        (self.folder / "example.py").write_text(text)
        self._run(sys.executable, "example.py")

    def _run(self, *command):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
        self.printed.append(done.stdout)

    def _start(self, line):
        name = line.split()[1]
        command = ["bash", "-c", f"cd ~ && exec {line}"]
        server = Worker(self.folder / name, self._ports[name], command)
        server.environment = self.environment
        self.callback(server.start().stop, signal.SIGTERM)

    def _compare_output(self, text):
        assert self.printed[-1].strip() == text.strip(), f"it printed {self.printed[-1]}"

    def _validate_event(self, text):
        event = json.loads(text)
        schema = ROOT / "docs" / "schemas" / ("control.json" if "type" in event else "post.json")
        jsonschema.validate(event, json.loads(schema.read_text()))
