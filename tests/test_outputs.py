"""The files that commands write."""

import pytest
from typer.testing import CliRunner

from earlyrisk.cli.app import app


@pytest.mark.parametrize(
    "command",
    [
        "convert FILE --out FILE",
        "train FILE --out FILE",
        "train other --labels FILE --out FILE",
        "calibrate other --background FILE --out FILE",
        "evaluate FILE --json FILE",
        "evaluate other --model FILE --html FILE",
        "adapt --source other --target FILE --out FILE",
        "distil FILE --out FILE",
        "run FILE --users FILE",
        "run other --model FILE --users FILE",
        "compare FILE --users FILE",
        "compare other --model FILE --users FILE",
    ],
)
def test_no_command_writes_over_its_input(tmp_path, command):
    (path := tmp_path / "precious").write_text("kept")
    arguments = [str(path) if word == "FILE" else word for word in command.split()]
    assert "one of the inputs" in str(CliRunner().invoke(app, arguments).exception)
    assert path.read_text() == "kept"
