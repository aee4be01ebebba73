"""Commands that look after a `serve`: `backup`, `move-to-kafka` and `test-notice`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.cli.options import (
    Listen,
    Partitions,
    from_environment,
    takes_place,
    web_settings,
)
from earlyrisk.errors import InputError
from earlyrisk.settings import PARTITIONS, Consent, Place, WebSettings


def backup(
    to: Annotated[Path, typer.Argument(metavar="NEW_DIR")],
    data: Annotated[Path, from_environment("DATA", "The data folder of `serve`.", metavar="DIR")],
) -> None:
    """Copy a data folder, even while it is served. To restore it, serve the copy."""
    from earlyrisk.homes.folder import Folder
    from earlyrisk.homes.moving import back_up

    back_up(Folder(data), to)
    print(
        f"Copied {data} to {to}. No erasure reaches the copy, so keep it briefly.", file=sys.stderr
    )
    if web_settings().database:
        print("The cases are in PostgreSQL; back those up with pg_dump.", file=sys.stderr)


@takes_place
def move_to_kafka(place: Place, partitions: Partitions = PARTITIONS) -> None:
    """Move a data folder's posts, alerts, consent and episodes to an unused Kafka namespace.

    Stop `serve` first. The folder keeps the cases and accounts.
    """
    from earlyrisk.web.process import move_to_kafka

    if not (place.data and place.names_kafka):
        raise InputError("give both --data and --kafka")
    rules, model_file = move_to_kafka(place, web_settings(), partitions)
    servers, consent = place.servers, Consent.OPT_IN if rules.needs_opt_in else Consent.OPT_OUT
    print(
        "Moved. Start `earlyrisk worker` and `earlyrisk serve` with these, and your Redis:",
        file=sys.stderr,
    )
    print(
        f"EARLYRISK_KAFKA={servers.kafka}",
        f"EARLYRISK_NAMESPACE={servers.namespace}",
        f"EARLYRISK_CONSENT={consent}",
        f"EARLYRISK_TIMEZONE={rules.timezone}",
        f"EARLYRISK_MODEL={model_file}",
        sep="\n",
    )


def send_test_notice(listen: Listen = WebSettings.listen) -> None:
    """Send a test to each address in EARLYRISK_NOTIFY, and to EARLYRISK_WEBHOOK."""
    from earlyrisk.web import channels
    from earlyrisk.web.logs import start_logging

    start_logging("warning")
    web = web_settings(listen)
    words = "earlyrisk: a test", f"Notices reach you. No alert is behind this one.\n{web.link}"
    sends = {address.name: partial(address.send, *words) for address in channels.addresses(web)}
    if webhook := channels.webhook(web):
        sends[webhook.name] = partial(webhook.send, "test", b'{"test":true}')
    if not sends:
        raise InputError("there is nowhere to send it; set EARLYRISK_NOTIFY (docs/notices.md)")
    failed = False
    for name, send in sends.items():
        try:
            send()
            print(f"{name}: sent")
        except channels.DeliveryError as error:
            print(f"{name}: {str(error).partition(';')[0]}")
            failed = True
    if failed:
        raise typer.Exit(1)
