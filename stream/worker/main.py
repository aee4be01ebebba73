"""Starting and stopping the Faust app."""

import asyncio
import gc
import signal
import threading
import time
import traceback
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Any, NoReturn

import uvloop

from earlyrisk.errors import EarlyRiskError, StateError, UnavailableError
from earlyrisk.models.bundle import Model
from earlyrisk.models.times import WINDOW
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import connect, refuse_eviction
from earlyrisk.stream.kafka.clients import client_options
from earlyrisk.stream.kafka.topics import LIVE_TOPICS, SHADOW_TOPICS, open_topics
from earlyrisk.stream.kafka.transport import BatchApp, Poll, Untouched
from earlyrisk.stream.worker import metrics
from earlyrisk.stream.worker.agent import Agent
from earlyrisk.stream.worker.context import Context, Options, log
from earlyrisk.stream.worker.health import Health, exit_now, serve
from earlyrisk.stream.worker.takeover import refuse_changed_topic
from earlyrisk.stream.worker.warm_up import warm_up

_STOP_SECONDS = 5


def run_worker(settings: Settings, options: Options, model: Model, address: str) -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: exit_now(0))
    model.check_clock(options.timezone)
    health = Health(options.stall_seconds)
    serve(address, health)
    role = "shadow" if options.shadow else "live"
    metrics.MODEL.labels(model.id, model.generation, role).set(1)
    metrics.BUDGET.set(model.description.reference.budget or float("nan"))
    log.info("%s worker, model %s, metrics on http://%s/metrics", role, model.id, address)

    context = _connect(settings, options, model, health)
    warm_up(model)  # compiling later would outlast the consumer's session
    health.beat()
    threading.Thread(target=_guarded_watch, args=(health, context), daemon=True).start()
    uvloop.run(_run(context, health))
    exit_now(0)


def _connect(settings: Settings, options: Options, model: Model, health: Health) -> Context:
    while True:
        try:
            refuse_eviction(redis := connect(settings))
            with open_topics(settings) as admin:
                names = SHADOW_TOPICS if options.shadow else LIVE_TOPICS
                topics = admin.ensure(names, options.partitions)
                admin.refuse_expiring_ledger()
                config = admin.config("posts")
            break
        except UnavailableError as error:
            health.note_outage(error)
            time.sleep(1)
    posts = topics["posts"]
    for ledger in (topics[name] for name in names if name.endswith("ledger")):
        refuse_changed_topic(posts.id, min(ledger.partitions, posts.partitions), posts)
    if "compact" in config.get("cleanup.policy", ""):
        raise StateError(
            f"{settings.topic('posts')} would keep only each user's last post; "
            "set its cleanup.policy to delete"
        )
    if 0 <= int(config.get("retention.ms", -1)) < WINDOW // 1000:
        log.warning("the posts topic keeps under 28 days, too few to rebuild a lost Redis from")
    return Context(settings, options, model, redis, topics)


def _guarded_watch(health: Health, context: Context) -> None:
    try:
        health.watch(context)
    except Exception as error:
        _crash(error)


def _crash(error: BaseException | None) -> NoReturn:
    """An unforeseen error's message could quote a post, so only its kind and place are shown."""
    if isinstance(error, EarlyRiskError):
        exit_now(1, str(error))
    frames = "".join(traceback.format_tb(error.__traceback__ if error else None))
    exit_now(1, f"stopped by {type(error).__name__}\n{frames}")


async def _run(context: Context, health: Health) -> None:
    settings, loop = context.settings, asyncio.get_running_loop()
    app: Any = BatchApp(context.group, settings.topic("posts"), client_options(settings))
    agent = Agent(context, app.consumer, health)

    async def score_posts(polls: AsyncIterable[Poll]) -> None:
        async for poll in polls:
            try:
                await agent.on_poll(poll)
            except Exception as error:  # Faust would log it and carry on
                _crash(error)

    async def on_assigned(sender: Any, assigned: set[Any], **more: Any) -> None:
        health.track({tp.partition: health.positions.get(tp.partition) for tp in assigned}, {})
        health.joined = True
        if not assigned:
            app.add_future(agent.release())

    app.agent(app.topic(app.posts_topic, schema=Untouched()), name="score_posts")(score_posts)
    app.on_partitions_assigned.connect(on_assigned)

    stopping = asyncio.Event()

    def stop(*_: Any) -> None:
        threading.Timer(_STOP_SECONDS, exit_now, [0]).start()
        loop.call_soon_threadsafe(stopping.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    # Start-up's objects are never garbage, and a batch's many records hold no cycles.
    gc.freeze()
    gc.set_threshold(100_000)

    starting = asyncio.create_task(app.start())
    while not stopping.is_set():
        if app.crashed or app.should_stop or (starting.done() and starting.exception()):
            _crash(app.crash_reason or starting.exception())
        if app.consumer.refusal:
            _crash(app.consumer.refusal)
        if health.joined and not app.rebalancing:
            health.beat()
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), 1)
    with suppress(TimeoutError, StateError):
        await asyncio.wait_for(agent.finish(), _STOP_SECONDS / 2)
    await app.consumer.leave()
    exit_now(0)
