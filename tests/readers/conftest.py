import json

import msgspec
import pytest

from earlyrisk.events import encode
from earlyrisk.readers import ReadOptions, Report, read_events


@pytest.fixture
def save(tmp_path):
    """Write text or bytes as they are, or a list of records as JSON Lines."""

    def save(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read():
    """The events in files, as `convert` would write them, and the report."""

    def read(*paths, **options):
        report = Report()
        chunks = read_events(paths, ReadOptions(**options), report)
        return [msgspec.json.decode(encode(event)) for chunk in chunks for event in chunk], report

    return read
