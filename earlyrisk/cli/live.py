"""`worker` and `alerts`."""

import logging
import sys
from typing import Annotated

import typer

from earlyrisk.cli.options import (
    ConsentOption,
    LogLevel,
    LogLevelOption,
    ModelPath,
    OfShadow,
    Partitions,
    Timezone,
    from_environment,
    takes_place,
    takes_settings,
)
from earlyrisk.settings import (
    CACHE_MB,
    CONSENT,
    METRICS_ADDRESS,
    PARTITIONS,
    STALL_SECONDS,
    TIMEZONE,
    Place,
    Settings,
)


@takes_settings
def worker(
    settings: Settings,
    model_path: ModelPath = None,
    metrics: Annotated[
        str, from_environment("METRICS", "Serves /metrics, /healthz, /readyz.")
    ] = METRICS_ADDRESS,
    timezone: Timezone = TIMEZONE,
    consent: ConsentOption = CONSENT,
    shadow: Annotated[
        bool, from_environment("SHADOW", "Try a model beside the live workers.", "--shadow")
    ] = False,
    partitions: Partitions = PARTITIONS,
    cache_mb: Annotated[
        int, from_environment("CACHE_MB", "For windows in memory.", min=0)
    ] = CACHE_MB,
    stall_seconds: Annotated[
        float, from_environment("STALL_SECONDS", "Exit after this long without progress.", min=5)
    ] = STALL_SECONDS,
    log_level: LogLevelOption = LogLevel.INFO,
) -> None:
    """Score the posts topic and publish alerts, until stopped."""
    from earlyrisk.api.inputs import model_from
    from earlyrisk.stream.worker.context import Options
    from earlyrisk.stream.worker.main import run_worker

    model = model_from(model_path, timezone)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("earlyrisk.worker").setLevel(log_level.upper())
    options = Options(
        timezone, consent.needs_opt_in, shadow, partitions, cache_mb << 20, stall_seconds
    )
    run_worker(settings, options, model, metrics)


@takes_place
def alerts(
    place: Place,
    from_start: Annotated[
        bool, typer.Option("--from-start/--new", help="Begin with the alerts already there.")
    ] = True,
    follow: Annotated[bool, typer.Option(help="Wait for more.")] = True,
    shadow: OfShadow = False,
    rejected: Annotated[bool, typer.Option("--rejected", help="Rejections instead.")] = False,
) -> None:
    """Print alerts as JSON lines, but not those from before a member's erasure or opt-out."""
    from earlyrisk.homes.opening import open_home, servers_of

    if rejected or shadow:
        from earlyrisk.stream.kafka.publisher import tail, tail_alerts

        servers = servers_of(place, "--rejected" if rejected else "--shadow")
        read, topic = (tail, "rejected") if rejected else (tail_alerts, "shadow-alerts")
        records = read(servers, topic, from_start, follow)
    else:
        records = open_home(place).tail(from_start, follow)
    for record in records:
        sys.stdout.buffer.write(record + b"\n")
        sys.stdout.flush()
