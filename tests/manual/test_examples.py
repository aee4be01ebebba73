"""Every example in the manual runs, unless its first line says what it needs.

Each page is followed in a new folder. One that needs more than files has a test of its own.
"""

import hashlib
import json
import re
import signal

import pytest
from jsonschema import ValidationError
from redis import Redis as RedisClient

from earlyrisk.models.bundle import load_model
from earlyrisk.settings import WebSettings
from earlyrisk.web.channels import addresses
from scripts.deployment import Deployment
from scripts.postgres import Postgres
from scripts.servers import Redis
from tests.made_up import SAD
from tests.manual.pages import PAGES, Block
from tests.serve.rig import Mailbox, Receiver, new_home, on_disk, posts

pytestmark = pytest.mark.slow

TESTED_APART = {
    "README",
    "changing-the-model",
    "consent",
    "databases",
    "deployment",
    "notices",
    "reading-files",
    "recovery",
    "secure-connections",
    "serve",
}
RELEASED_EXAMPLE = "472f962dc10ae436"  # the start of its SHA-256 in the README of 0.1.0

DISCOURSE_TABLES = """
CREATE TABLE categories (id int, read_restricted bool);
CREATE TABLE topics (id int, category_id int, title text, archetype text, deleted_at timestamp);
CREATE TABLE posts (
    id int, topic_id int, raw text, post_type int DEFAULT 1, user_id int DEFAULT 7,
    post_number int DEFAULT 1, version int DEFAULT 1, hidden bool DEFAULT false,
    user_deleted bool DEFAULT false, created_at timestamp DEFAULT '2026-03-01 10:00',
    updated_at timestamp DEFAULT '2026-03-01 10:00', deleted_at timestamp
);
INSERT INTO categories VALUES (1, false), (2, true);
INSERT INTO topics VALUES (1, 1, 'Open', 'regular'), (2, 2, 'Staff', 'regular'),
    (3, NULL, 'Between us', 'private_message');
INSERT INTO posts VALUES (1, 1, 'public', 1), (2, 1, 'whispered', 4), (3, 2, 'staff only', 1),
    (4, 3, 'private', 1);
"""


@pytest.fixture
def stack(reader, kafka, redis):
    """In place of `make up`, whose fixed ports may be in use."""
    with Deployment(reader.folder, kafka.address, redis.url) as deployment:
        reader.environment |= {
            f"EARLYRISK_{name}": deployment.environment[f"EARLYRISK_{name}"]
            for name in ("KAFKA", "REDIS", "NAMESPACE")
        }
        yield deployment


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.mark.parametrize(
    "name", [name for name, page in PAGES.items() if page.runnable and name not in TESTED_APART]
)
def test_a_page_that_needs_only_files(name, reader):
    reader.type_in(PAGES[name].runnable)


def test_the_readme_example_is_the_released_one_and_gets_an_alert(reader, stack, kafka):
    (example,) = (block.text for block in PAGES["README"].runnable)
    assert hashlib.sha256(example.encode()).hexdigest().startswith(RELEASED_EXAMPLE)
    stack.worker("--namespace", "earlyrisk").wait()
    reader.python(
        "import kafka\n"
        "for client in kafka.KafkaProducer, kafka.KafkaConsumer:\n"
        f"    client.DEFAULT_CONFIG['bootstrap_servers'] = {kafka.address!r}\n{example}"
    )
    assert "'user_id': 'u1', 'status': 'raised'" in reader.printed[-1]


def test_deployment_a_change_of_model_and_a_reset(reader, stack, toy_model_file):
    (reader.folder / "candidate.model").symlink_to(toy_model_file)
    worker = stack.worker().wait()
    reader.type_in(PAGES["deployment"].runnable)
    stack.drain()
    assert "slow-decline" in {alert["user_id"] for alert in stack.read()}

    with reader:
        reader.type_in(PAGES["changing-the-model"].runnable)
    assert (reader.folder / "differing.jsonl").exists()

    worker.stop(signal.SIGTERM)
    reader.type_in(PAGES["recovery"].runnable)
    assert stack.read("posts")[-1]["backfill"]


def test_serve(reader, kafka, redis):
    reader.stand_ins[r"127\.0\.0\.1:9092"] = kafka.address
    reader.environment["EARLYRISK_REDIS"] = redis.url
    *while_serving, move = PAGES["serve"].runnable
    with reader:
        reader.type_in(while_serving)
    assert '"user_id":"slow-decline"' in "".join(reader.printed)
    reader.type_in([move])
    assert "EARLYRISK_NAMESPACE=forum" in reader.printed[-1]


def test_consent(reader):
    with new_home(reader.folder / "data", load_model(None)) as home:
        home.publish(posts("u1", [1, 2]))
    reader.environment["EARLYRISK_DATA"] = str(home.folder.path)
    reader.type_in(PAGES["consent"].runnable)
    assert '"post_id": "p2"' in reader.printed[0]
    assert on_disk(home.folder.path, SAD) == []


def test_notices(reader):
    setting, check = PAGES["notices"].runnable
    address = re.compile(r"(?<=EARLYRISK_NOTIFY=')[^']+")
    assert addresses(WebSettings(notify=address.search(setting.text)[0]))
    with Mailbox() as mailbox, Receiver() as tool:
        reader.stand_ins[address] = mailbox.url
        reader.environment["EARLYRISK_WEBHOOK"] = f"http://{tool.address}"
        reader.environment["EARLYRISK_WEBHOOK_SECRET"] = "secret"
        reader.type_in([setting])
    assert "https://care.example.org/" in mailbox.mails[0].as_string()
    exec(check.text, names := {})
    ((headers, body),) = tool.received
    assert names["is_ours"](b"secret", body, headers)
    assert not names["is_ours"](b"secret", body + b" ", headers)


def test_databases(reader, postgres):
    reader.postgres = postgres
    reader.type_in(PAGES["databases"].runnable)
    postgres.run("SET ROLE earlyrisk; SELECT id, author_id, body, created_at FROM comments")


def test_reading_files_exports_only_public_posts_from_discourse(reader, postgres):
    convert, query = PAGES["reading-files"].runnable
    reader.type_in([convert])
    assert '"2026-02-01T10:00:00Z"' in (reader.folder / "converted.jsonl").read_text()
    postgres.run(DISCOURSE_TABLES)
    export = " ".join(query.text.split())
    postgres.run(f"\\copy ({export}) TO '{reader.folder / 'discourse.csv'}' CSV HEADER")
    reader.shell("earlyrisk convert discourse.csv")
    (post,) = map(json.loads, reader.printed[-1].splitlines())
    assert (post["text"], post["url"]) == ("public", "https://forum.example/p/1")


def test_secure_connections(reader, tmp_path):
    """tests/live/test_secure.py shows that these rights are enough for a worker."""
    with Redis(tmp_path / "redis") as server, RedisClient.from_url(server.url) as client:
        reader.redis = client
        reader.type_in(PAGES["secure-connections"].runnable)
        assert client.auth("password", "earlyrisk")


@pytest.mark.parametrize(
    "blocks",
    [
        [("sh", "earlyrisk --no-such-option | cat\ntrue\n")],
        [("sh", "earlyrisk serve --no-such-option &\n")],
        [("python", "print(1)"), ("text", "2")],
        [("json", '{"post_id": 1}')],
        [("yaml", "a: language that nothing runs")],
    ],
)
def test_a_wrong_example_fails(blocks, reader):
    with pytest.raises((AssertionError, RuntimeError, ValidationError, KeyError)):
        reader.type_in([Block(*block) for block in blocks])
