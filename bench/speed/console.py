"""How long the console's pages take over HTTP, with 100,000 cases in the store.

python -m bench.speed.console [--cases N] [--kafka]

The cases are made up and nine in ten are open, which is the slow way round for the queue. The
member on the case page has 200 posts. With --kafka it runs on Kafka, Redis and PostgreSQL.
"""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

from earlyrisk.cli.demo_posts import EVERYDAY
from earlyrisk.events import Post
from earlyrisk.homes.folder import Folder
from earlyrisk.settings import WebSettings
from earlyrisk.web.project import configure
from scripts.deployment import Deployment, wait_until
from scripts.postgres import Postgres
from scripts.servers import Kafka, Redis
from scripts.serving import Serve

REQUESTS = 20
PLAN = "I have decided to kill myself tonight. I have the pills and I wrote my note."
CSRF = "c" * 32


def fill(count: int) -> str:
    """Returns a lead's session key."""
    from django.db import connection, transaction
    from django.test import Client

    from earlyrisk.console import models

    draw, now = random.Random(0), datetime.now(UTC)
    team = [
        models.Account.objects.create(username=f"r{i}", name=f"Reviewer {i}", role="lead")
        for i in range(20)
    ]

    def case_of(member: models.Member) -> models.Case:
        at = now - timedelta(days=draw.uniform(0, 150))
        stage = draw.choices(list(models.Stage), (8, 1, 1))[0]
        return models.Case(
            member=member,
            stage=stage,
            priority=draw.randrange(3),
            basis="pattern",
            owner=draw.choice(team) if stage else None,
            verdict="confirmed" if stage else "",
            closed_at=at if stage == models.Stage.CLOSED else None,
            **dict.fromkeys(("opened_at", "waiting_since", "consent_as_of"), at),
        )

    with transaction.atomic():
        members = [models.Member(user_id=f"member-{i}") for i in range(count)]
        models.Member.objects.bulk_create(members, 5000)
        cases = models.Case.objects.bulk_create(map(case_of, members), 5000)
        alert = {"status": "raised", "priority": 0, "at": now, "expires_at": now}
        for model, fields in (
            (models.Entry, lambda case: {"case": case, "kind": "raised"}),
            (
                models.CaseAlert,
                lambda c: alert | {"case": c, "alert_id": c.pk, "reasons": [], "post_ids": []},
            ),
            (
                models.AuditRecord,
                lambda c: {"account": team[0], "action": "viewed_case", "member": c.member},
            ),
        ):
            model.objects.bulk_create((model(**fields(case)) for case in cases), 5000)
    if connection.vendor == "postgresql":  # as autovacuum would soon
        connection.cursor().execute("VACUUM ANALYZE")
    client = Client()
    client.force_login(team[0], "django.contrib.auth.backends.ModelBackend")
    return client.session.session_key


def measure(serve: Serve, session: str, path: str, **form: str) -> list[float]:
    headers = {"Cookie": f"earlyrisk_session={session}; earlyrisk_csrf={CSRF}", "X-CSRFToken": CSRF}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    times = []
    with closing(serve.connect()) as connection:
        for _ in range(REQUESTS + 1):
            start = time.perf_counter()
            connection.request("POST" if form else "GET", path, urlencode(form), headers)
            response = connection.getresponse()
            if b"cannot be fetched" in response.read() or response.status != 200:
                raise RuntimeError(f"{path} failed, with status {response.status}")
            times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def started(stack: ExitStack, folder: Path, on_kafka: bool) -> tuple[Serve, str | None]:
    if not on_kafka:
        return stack.enter_context(Serve(folder)), None
    kafka, redis, database = (
        stack.enter_context(server(folder / server.__name__)) for server in (Kafka, Redis, Postgres)
    )
    live = stack.enter_context(Deployment(folder, kafka.address, redis.url))
    live.worker().wait()
    serve = Serve(folder / "serve", live.environment, database=database.url)
    return stack.enter_context(serve), database.url


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--kafka", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as path, ExitStack() as stack:
        serve, database = started(stack, Path(path), arguments.kafka)
        folder = Folder(serve.data)
        configure(folder, folder.label().secret_key, WebSettings(database=database))
        from earlyrisk.console.models import Case

        texts = [*islice(cycle(EVERYDAY), 199), PLAN]
        serve.send(Post(i, "m", time.time() - 600 * (200 - i), t) for i, t in enumerate(texts))
        case = wait_until(Case.objects.first).get_absolute_url()
        session = fill(arguments.cases)
        print(f"{arguments.cases:,} cases; milliseconds over {REQUESTS} requests")
        print(f"{'':28}{'median':>8}{'slowest':>9}")
        for name, page, form in (
            ("The queue", "/", {}),
            ("Its last page", "/?page=1000000", {}),
            *(
                (f"The list '{name}'", f"/queue/{name}/", {})
                for name in ("mine", "overdue", "closed")
            ),
            ("A case", case, {}),
            ("A case, with 200 posts shown", case, {"show": "all"}),
            ("A search", "/search/", {"member": "ber-9999"}),
            ("Figures for 30 days", "/figures/", {}),
            ("The audit log", "/audit/", {}),
        ):
            times = measure(serve, session, page, **form)
            print(f"{name:28}{statistics.median(times):8.0f}{max(times):9.0f}")


if __name__ == "__main__":
    main()
