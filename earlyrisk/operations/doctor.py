"""Checks a set-up, part by part. A part that fails does not hide the others."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from earlyrisk.errors import EarlyRiskError
from earlyrisk.models.bundle import Model, load_model
from earlyrisk.operations.findings import MANY_UNSCORED, Finding, ok, problem, problem_in, warning
from earlyrisk.operations.server_checks import check_redis, check_topics, check_transaction
from earlyrisk.operations.stored import models_in, whole_ledger
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import Client, connect
from earlyrisk.state.redis_store import RedisStore
from earlyrisk.stream.kafka.creation import DAY_MS
from earlyrisk.stream.kafka.ledger import Entries
from earlyrisk.stream.kafka.topics import (
    EARLIEST,
    LIVE_TOPICS,
    Topic,
    Topics,
    open_topics,
    open_transactions,
)
from earlyrisk.stream.kafka.traffic import Kind
from earlyrisk.stream.worker.takeover import refuse_changed_topic

_LEAST_WAIT_SECONDS, _MOST_WAIT_SECONDS = 3, 15  # for an open transaction to end
_LEAST_POSTS = 20  # for a share to mean anything
_MOST_FORWARDED = 0.1


def examine(
    settings: Settings, model_path: Path | None, timezone: str, patience_seconds: float
) -> list[Finding]:
    findings: list[Finding] = []
    model = redis = None
    with noting(findings, "model"):
        model = load_model(model_path)
        findings += check_model(model)
        model.check_clock(timezone)
    with noting(findings, "redis"):
        findings += check_redis(client := connect(settings))
        redis = client

    with ExitStack() as stack, noting(findings, "kafka"):
        topics = stack.enter_context(open_topics(settings))
        found = topics.describe(LIVE_TOPICS)
        with noting(findings, "topics"):
            findings += check_topics(topics, settings)
        with noting(findings, "kafka"):
            findings.append(check_transaction(settings, "ledger" in found))
        findings += _check_open_transactions(topics, found, patience_seconds)
        findings.append(_check_groups(topics))
        if "rejected" in found:
            findings += _check_rejections(topics, found["rejected"].partitions)
        if "posts" in found and "ledger" in found:
            with noting(findings, "state"):
                ledger = whole_ledger(topics, settings, shadow=False)
                for mark in filter(None, (part.watermark for part in ledger)):
                    refuse_changed_topic(mark.topic_id, mark.partitions, found["posts"])
                findings += _check_models_in_use(ledger, model)
                findings += _check_traffic(ledger)
                ledger = ledger[: found["posts"].partitions]
                findings += _check_progress(topics, settings, ledger, redis, patience_seconds)
    return findings


@contextmanager
def noting(findings: list[Finding], subject: str) -> Iterator[None]:
    try:
        yield
    except EarlyRiskError as error:
        findings.append(problem_in(subject, str(error)))


def check_model(model: Model) -> Iterator[Finding]:
    budget, fix = model.description.reference.budget, "run `earlyrisk calibrate` on your own posts"
    if model.id == load_model().id:
        yield warning("model", f"{model.id} is the starter, set on another community's posts", fix)
    elif budget is None:
        yield warning("model", f"{model.id} has thresholds that were set on no budget", fix)
    else:
        yield ok("model", f"{model.id} has a budget of {budget:.1%} of users in four weeks")


def check_unscored(share: float) -> Iterator[Finding]:
    if share >= MANY_UNSCORED:
        found = f"the model could not read {share:.0%} of recent posts"
        yield warning("posts", found, "run `earlyrisk score` on a sample (docs/runbooks.md)")


def _check_groups(topics: Topics) -> Finding:
    groups = topics.active_groups()
    live = [group for group in groups if not group.rpartition(".")[2].startswith("shadow-")]
    if not live:
        return problem("workers", "none is running", "start `earlyrisk worker`")
    if len(live) > 1:
        found = f"workers of {len(live)} generations of model are competing"
        return problem("workers", found, "stop the old ones (see docs/changing-the-model.md)")
    return ok("workers", f"running in {', '.join(sorted(groups))}")


def _check_open_transactions(
    topics: Topics, found: dict[str, Topic], patience_seconds: float
) -> Iterator[Finding]:
    places = [(name, n) for name, topic in found.items() for n in range(topic.partitions)]
    held = open_transactions(topics.ends(places))
    deadline = time.monotonic() + min(
        max(patience_seconds, _LEAST_WAIT_SECONDS), _MOST_WAIT_SECONDS
    )
    while held and time.monotonic() < deadline:
        time.sleep(0.2)
        held = dict(held.items() & open_transactions(topics.ends(list(held))).items())
    for place in sorted(held):
        fix = "have its producer commit or abort it (docs/runbooks.md)"
        yield problem("lag", topics.blockage(place), fix)


def _check_traffic(ledger: list[Entries]) -> Iterator[Finding]:
    now, parts = time.time(), [part.watermark.traffic for part in ledger if part.watermark]
    kinds: tuple[Kind, ...] = ("judged", "forwarded", "added", "unscored")
    judged, forwarded, added, unscored = (sum(p.count(kind, now) for p in parts) for kind in kinds)
    if forwarded > max(_LEAST_POSTS, _MOST_FORWARDED * judged):
        share = forwarded / max(forwarded, judged)
        found = f"{share:.0%} of recent records were forwarded, which costs time and their order"
        fix = "key each record by its user_id; with librdkafka, set partitioner=murmur2_random"
        yield warning("posts", found, fix)
    if unscored > _LEAST_POSTS:
        yield from check_unscored(unscored / added)


def _check_rejections(topics: Topics, partitions: int) -> Iterator[Finding]:
    recent = topics.offsets("rejected", range(partitions), int(time.time() * 1000) - DAY_MS)
    if max(recent.values()) >= 0:
        fix = "see why with `earlyrisk alerts --rejected --no-follow`, and mend the producer"
        yield warning("posts", "records were rejected in the last 24 hours", fix)


def _check_models_in_use(ledger: list[Entries], model: Model | None) -> Iterator[Finding]:
    used = sorted(models_in(ledger))
    if len(used) > 1:
        found = f"partitions are judged by different models: {', '.join(used)}"
        yield problem("model", found, "give every worker the same --model")
    elif used and model and used != [model.id]:
        fix = "pass the workers' model as --model, or restart them with this one"
        yield warning("model", f"the workers use {used[0]}, not {model.id}", fix)


def _check_progress(
    topics: Topics,
    settings: Settings,
    ledger: list[Entries],
    redis: Client | None,
    patience_seconds: float,
) -> Iterator[Finding]:
    """The ledger says how far alerts have gone, and Redis how far the windows have."""
    long_ago = int((time.time() - patience_seconds) * 1000)
    firsts, recent = (topics.offsets("posts", range(len(ledger)), t) for t in (EARLIEST, long_ago))
    ends = topics.ends([("posts", number) for number in range(len(ledger))])
    lag, users, lost, late, rebuilding = 0, 0, 0, [], []
    for number, part in enumerate(ledger):
        mark = part.watermark
        judged = mark.offset if mark else firsts[number]
        readable, written = ends["posts", number]
        overdue = readable if recent[number] < 0 else recent[number]
        lag += max(0, written - judged)
        lost += max(0, firsts[number] - judged)
        if judged < overdue:
            late.append(number)
        elif mark and redis is not None:
            store = RedisStore(redis, settings.namespace, number, mark.generation)
            store.open()
            users += store.users
            if max(store.offset or 0, mark.floor, firsts[number]) < overdue:
                rebuilding.append(number)

    if lost:
        fix = "start the workers, and send those posts again with `earlyrisk publish`"
        yield problem("lag", f"retention removed {lost:,} offsets before they were read", fix)
    if late:
        found = f"{lag:,} offsets are unread, some for over {patience_seconds:g} s, in {late}"
        yield problem("lag", found, "read the workers' logs, or add workers (docs/runbooks.md)")
    if rebuilding:
        fix = "check that --redis is the workers'; if it was lost, they rebuild it from Kafka"
        yield problem("state", f"Redis lacks windows of the partitions {rebuilding}", fix)
    if not (lost or late or rebuilding):
        tracked = "" if redis is None else f", and {users:,} users have a window"
        yield ok("lag", f"{lag:,} offsets are unread{tracked}")
