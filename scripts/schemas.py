"""Writes docs/schemas/ from earlyrisk.events: python -m scripts.schemas"""

import json
from pathlib import Path

import msgspec

from earlyrisk.events import Alert, Control, Post, Rejection

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "schemas"


def schemas() -> dict[Path, str]:
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        FOLDER / f"{kind.__name__.lower()}.json": (
            json.dumps(draft | msgspec.json.schema(kind), indent=2) + "\n"
        )
        for kind in (Post, Control, Alert, Rejection)
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in schemas().items():
        path.write_text(text)
