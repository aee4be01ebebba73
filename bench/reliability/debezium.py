"""The recipe of docs/databases.md, on a real PostgreSQL, Debezium, Kafka and Redis.

python -m bench.reliability.debezium
"""

import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from earlyrisk.operations.doctor import examine
from earlyrisk.stream.worker.warm_up import warm_up
from scripts.deployment import Deployment, wait_until
from scripts.postgres import Postgres
from scripts.servers import Kafka, Redis, Server
from scripts.tools import classpath, program
from tests.made_up import FINE, SAD, toy_model

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "databases.md").read_text()
SCHEMA = "".join(re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL))
RECIPE = dict(re.findall(r"^   ([a-z][\w.]*)=(.*)$", PAGE, re.MULTILINE))

# A table that has the contract's names needs no transformation but its topic.
PLAIN_SCHEMA = """
CREATE TABLE posts (
    post_id bigserial PRIMARY KEY, user_id bigint NOT NULL, text text NOT NULL,
    likes int NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE posts REPLICA IDENTITY FULL;
CREATE PUBLICATION plain FOR TABLE posts;
GRANT SELECT ON posts TO earlyrisk;
"""
_KEPT = ("connector.", "database.", "plugin.", "publication.auto", "transforms.route")
PLAIN = {key: value for key, value in RECIPE.items() if key.startswith(_KEPT)}
PLAIN |= dict.fromkeys(("name", "slot.name", "publication.name", "topic.prefix"), "plain")
PLAIN |= {"table.include.list": "public.posts", "transforms": "route"}


class Connect(Server):
    """Kafka Connect on its own, with one connector."""

    def __init__(self, folder: Path, kafka: str, connector: dict[str, str]) -> None:
        super().__init__(folder, None)
        worker = {
            "bootstrap.servers": kafka,
            "listeners": f"http://{self.address}",
            "offset.storage.file.filename": str(folder / "offsets"),
            "plugin.discovery": "service_load",
            "key.converter": "org.apache.kafka.connect.json.JsonConverter",
            "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        }
        self.command = [program("java"), "-Xmx512m", "-XX:TieredStopAtLevel=1"]
        self.command += [
            "-cp",
            classpath("debezium"),
            "org.apache.kafka.connect.cli.ConnectStandalone",
        ]
        for name, settings in (("worker", worker), ("connector", connector)):
            path = folder / f"{name}.properties"
            path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
            self.command.append(path)


def follow(live: Deployment, database: Postgres, connector: dict[str, str], names: str) -> None:
    table, post_id, user_id, text = names.split()

    def expect(step: str, statement: str, wanted: dict[str, tuple[int, bool]]) -> None:
        """By user, the posts in the window and whether their risk is over a half."""

        def found() -> dict[str, tuple[int, bool]]:
            live.drain()
            return {user: (w.posts, w.risk > 0.5) for user, w in live.windows().items() if w.posts}

        database.run(statement)
        wait_until(lambda: found() == wanted, 90, f"{step} to reach the windows")
        print(f"  {step}: {wanted}", flush=True)

    def insert(user: int) -> str:
        days = "now() - n * interval '1 day' FROM generate_series(6, 1, -1) n"
        return f"INSERT INTO {table} ({user_id}, {text}, created_at) SELECT {user}, '{SAD}', {days}"

    database.run(insert(1))
    worker = live.worker().wait()
    connector = connector | {"database.port": str(database.port)}
    connector["transforms.route.replacement"] = live.settings.topic("posts")
    with Connect(live.folder / "connect", live.settings.kafka, connector):
        old = {"1": (6, True)}
        expect("the snapshot", "SELECT", old)
        expect("an insert", insert(2), old | {"2": (6, True)})
        edit = f"UPDATE {table} SET {text} = '{FINE}' WHERE {user_id} = 2"
        expect("an edit", edit, old | {"2": (6, False)})
        expect("a deletion", f"DELETE FROM {table} WHERE {post_id} = 12", old | {"2": (5, False)})
        if "message.key.columns" in connector:
            move = f"UPDATE {table} SET {user_id} = 3 WHERE {post_id} = 11"
            expect("a change of author", move, old | {"2": (4, False), "3": (1, False)})
    raised = [alert["user_id"] for alert in live.read() if alert["status"] == "raised"]
    rejections, forwarded = live.read("rejected"), worker.metric("forwarded_total")
    problems = [f for f in examine(live.settings, live.model, "UTC", 60) if f.level == "problem"]
    print(f"  raised {raised}, rejected {rejections}, {forwarded:.0f} forwarded, {problems=}")
    if raised != ["2"] or rejections or problems or (forwarded and "key.converter" in connector):
        raise SystemExit(1)


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        warm_up(model := toy_model())
        model.save(path := folder / "toy.model")
        kafka = stack.enter_context(Kafka(folder / "kafka").quick())
        redis = stack.enter_context(Redis(folder / "redis"))
        database = stack.enter_context(
            Postgres(folder / "postgres", options=["-c", "wal_level=logical"])
        )
        database.run(SCHEMA + PLAIN_SCHEMA)
        for title, connector, names in (
            ("The recipe", RECIPE, "comments id author_id body"),
            ("Debezium's defaults", PLAIN, "posts post_id user_id text"),
        ):
            print(title, flush=True)
            with Deployment(folder / connector["name"], kafka.address, redis.url, path) as live:
                follow(live, database, connector, names)


if __name__ == "__main__":
    main()
