"""`python -m scripts.generate` rewrites the files that are made from others. A test checks them."""

import json
import re
from pathlib import Path
from textwrap import indent

import msgspec

from earlyrisk.events import Alert, Control, Post, Rejection
from earlyrisk.stream.worker.metrics import CATALOGUE
from scripts import dashboards
from scripts.prometheus import RULES

ROOT = Path(__file__).resolve().parents[1]
SCHEMAS = ROOT / "docs" / "schemas"

_RULE_RESOURCE = """\
# Made from monitoring/rules.yml by `python -m scripts.generate`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: earlyrisk
spec:
"""


def _metrics_table() -> str:
    rows = ["| Metric | Type | Labels | Meaning |", "|---|---|---|---|"]
    for name, kind, labels, meaning in CATALOGUE:
        shown = (
            f"`{label}`: {', '.join(values)}" if values else f"`{label}`"
            for label, values in labels.items()
        )
        rows.append(f"| `{name}` | {kind} | {', '.join(shown)} | {meaning} |")
    return "".join(f"{row}\n" for row in rows)


def _schema(kind: type) -> str:
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(draft | msgspec.json.schema(kind), indent=2) + "\n"


def generated() -> dict[Path, str]:
    page, grafana = ROOT / "docs/metrics.md", ROOT / "monitoring/grafana/dashboards"
    table = re.compile(r"^\| Metric \|.*\n(\|.*\n)*", re.MULTILINE)
    return {
        page: table.sub(lambda _: _metrics_table(), page.read_text()),
        grafana / "pipeline.json": json.dumps(dashboards.PIPELINE, indent=1) + "\n",
        grafana / "model.json": json.dumps(dashboards.MODEL, indent=1) + "\n",
        ROOT / "k8s/monitoring/rules.yaml": _RULE_RESOURCE + indent(RULES.read_text(), "  "),
        **{
            SCHEMAS / f"{kind.__name__.lower()}.json": _schema(kind)
            for kind in (Post, Control, Alert, Rejection)
        },
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
