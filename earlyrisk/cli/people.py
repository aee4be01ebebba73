"""Commands that act for a member or a reviewer."""

import csv
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from earlyrisk.cli.options import (
    AsJson,
    Command,
    ConsentOption,
    ModelPath,
    takes_place,
    web_settings,
)
from earlyrisk.errors import InputError
from earlyrisk.events import BY_HAND, ControlType, checked_id, encode, encode_lines
from earlyrisk.operations.spreadsheet import as_text
from earlyrisk.settings import CONSENT, Place

if TYPE_CHECKING:
    from earlyrisk.homes.home import Home
    from earlyrisk.web.rights import Withdrawal

User = Annotated[str, typer.Argument(metavar="USER")]
Users = Annotated[list[str], typer.Argument(metavar="USER...")]


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"


def _home(place: Place) -> "Home":
    from earlyrisk.homes.opening import open_home

    return open_home(place)


def _send(home: "Home", kind: ControlType, user_ids: list[str], **fields: Any) -> None:
    from earlyrisk.homes.home import request

    for reason in home.publish([request(kind, user, **fields) for user in user_ids]).values():
        raise InputError(reason)
    print(f"Sent {kind} for {len(user_ids)} user(s) to {home.name}.", file=sys.stderr)
    if caveat := home.caveat():
        print(f"But {caveat}.", file=sys.stderr)


def _withdrawal(kind: "Withdrawal", summary: str) -> Command:
    def command(
        users: Users,
        place: Place,
        as_json: AsJson = False,
    ) -> None:
        from earlyrisk.web.records import open_records
        from earlyrisk.web.rights import erase_all

        with _home(place) as home, open_records(place, web_settings()):
            receipts = erase_all(home, users, kind)
        if as_json:
            typer.echo(encode_lines(receipts), nl=False)
        else:
            print(*receipts, sep="\n\n")
        for why in {receipt.pending for receipt in receipts if receipt.pending}:
            print(f"Not done yet: {why}.", file=sys.stderr)

    command.__doc__ = summary
    return takes_place(command)


erase = _withdrawal("erase_user", "Remove what is held on these users, and print a receipt.")
opt_out = _withdrawal("opt_out", "Erase these users, and stop scoring them.")


@takes_place
def opt_in(users: Users, place: Place) -> None:
    """Score these users' posts from now on."""
    with _home(place) as home:
        _send(home, "opt_in", users)


@takes_place
def export(
    user: User,
    place: Place,
    model_path: ModelPath = None,
    consent: ConsentOption = CONSENT,
) -> None:
    """Print everything that is held on a member, their posts included, as JSON."""
    from earlyrisk.homes.opening import open_home
    from earlyrisk.web import rights
    from earlyrisk.web.records import open_records

    with (
        open_home(place, model_path, consent.needs_opt_in) as home,
        open_records(place, web_settings()) as has_records,
    ):
        typer.echo(msgspec.json.format(encode(rights.export(home, checked_id(user)))))
    if not has_records:
        print(
            "It has no cases or notes: those need the --data and database of `serve`.",
            file=sys.stderr,
        )


@takes_place
def delete_post(
    user: User, post: Annotated[str, typer.Argument(metavar="POST")], place: Place
) -> None:
    """Take a post out of its user's window."""
    with _home(place) as home:
        _send(home, "delete_post", [user], post_id=post)


@takes_place
def review(
    user: User,
    episode: Annotated[str, typer.Argument(metavar="EPISODE")],
    verdict: Annotated[Verdict, typer.Argument(case_sensitive=False)],
    place: Place,
    alert: Annotated[
        str | None,
        typer.Option(metavar="ALERT_ID", help="The alert that you read.  [default: all until now]"),
    ] = None,
    reviewer: Annotated[str | None, typer.Option(help="Who gives the verdict.")] = None,
) -> None:
    """Record a reviewer's verdict. To undo a dismissal, confirm the same episode."""
    fields = {"episode_id": episode, "verdict": verdict, "alert_id": alert, "reviewer": reviewer}
    with _home(place) as home:
        standing = home.standings().get(checked_id(user))
        if episode != BY_HAND and not (standing and standing.find(episode)):
            raise InputError(
                "that is not one of this user's latest episodes; give the `episode_id` of its alert"
            )
        _send(home, "review", [user], **fields)


@takes_place
def reviews(place: Place) -> None:
    """Print each user's latest verdict as a labels file, for `adapt` and `calibrate`."""
    with _home(place) as home:
        standings = home.standings()
    writer = csv.writer(sys.stdout)
    writer.writerow(["user_id", "label", "source"])
    for user_id, standing in sorted(standings.items()):
        if standing.verdict:
            label = int(standing.verdict == "confirmed")
            writer.writerow([as_text(user_id), label, "review"])
