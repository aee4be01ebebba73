"""A real Prometheus on loopback, with the project's rules."""

import json
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

from scripts.servers import Server
from scripts.tools import program

RULES = Path(__file__).resolve().parents[1] / "monitoring" / "rules.yml"


class Prometheus(Server):
    """`jobs` gives the addresses to scrape under each job's name."""

    def __init__(
        self, folder: Path, jobs: dict[str, list[str]], port: int | None = None, every: str = "5s"
    ) -> None:
        super().__init__(folder, port)
        config = {
            "global": {"scrape_interval": every, "evaluation_interval": every},
            "rule_files": [str(RULES)],
            "scrape_configs": [
                {"job_name": job, "static_configs": [{"targets": targets}]}
                for job, targets in jobs.items()
            ],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))  # JSON is YAML too
        self.command = [
            program("prometheus"),
            f"--config.file={folder / 'prometheus.yml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={self.address}",
        ]

    def is_up(self) -> bool:
        try:
            return bool(self.query("1"))
        except OSError:
            return False

    def query(self, expression: str) -> list[dict[str, Any]]:
        query = urllib.parse.urlencode({"query": expression})
        with urllib.request.urlopen(f"http://{self.address}/api/v1/query?{query}", timeout=60) as r:
            return json.load(r)["data"]["result"]
