import shutil

import pytest
from PIL import Image

from bench.inputs.platform_files import write_posts
from earlyrisk.cli.demo_posts import EVERYDAY, STRUGGLING, demo_posts
from earlyrisk.events import encode_lines
from tests.made_up import post
from tests.manual.reader import Reader


def _members(count):
    """Twelve posts each over four weeks. The first ten members write of symptoms."""
    for member in range(count):
        for number in range(12):
            texts = STRUGGLING if member < 10 and number % 3 else EVERYDAY
            yield post(number * 2.5, texts[(member + number) % len(texts)], f"m{member}")


@pytest.fixture(scope="session")
def own_files(tmp_path_factory):
    """Made-up stand-ins for the files that the manual's reader brings."""
    folder = tmp_path_factory.mktemp("own-files")
    (folder / "posts.jsonl").write_bytes(b"".join(map(encode_lines, demo_posts())))
    (folder / "everyone.jsonl").write_bytes(encode_lines(list(_members(200))))
    (folder / "labelled.jsonl").write_bytes(encode_lines(list(_members(20))))
    labels = "".join(f"m{member},{int(member < 10)}\n" for member in range(20))
    (folder / "labels.csv").write_text(f"user_id,label\n{labels}")
    verdicts = "".join(f"m{member},{member % 2},review\n" for member in range(10))
    (folder / "verdicts.csv").write_text(f"user_id,label,source\n{verdicts}")
    (folder / "forum.csv").write_text("Author;Date;Story\nana;01/02/2026 10:00;Hello.\n")
    write_posts(folder / "tweets", 20, 10)
    write_posts(folder / "forum", 20, 10, "forum", is_target=True)
    Image.new("RGB", (80, 60), "teal").save(folder / "photo.jpg")
    return folder


@pytest.fixture
def reader(own_files, tmp_path):
    with Reader(shutil.copytree(own_files, tmp_path / "home")) as reader:
        yield reader
