"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from earlyrisk.errors import InputError
from earlyrisk.settings import MOST_PARTITIONS, Consent, KafkaSecurity, Place, Settings, WebSettings

Command = Callable[..., None]
_Number = TypeVar("_Number", int, float)

FilesOrLive = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE]...", help="Posts to replay, in place of the live state."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for a program to read.")]
OfShadow = Annotated[bool, typer.Option("--shadow", help="Of the shadow model, not the live one.")]


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"


def from_environment(name: str, text: str, *flags: str, **more: Any) -> Any:
    """An option that EARLYRISK_<name> may give too."""
    return typer.Option(*flags, envvar=f"EARLYRISK_{name}", help=text, **more)


def consent_option(default: str = "") -> Any:
    text = f"With opt-in, only users who opted in are scored.  {default}".strip()
    return from_environment("CONSENT", text, case_sensitive=False)


def timezone_option(default: str = "", **more: Any) -> Any:
    text = f"The local time of posts that name none, such as Asia/Shanghai.  {default}".strip()
    return from_environment("TIMEZONE", text, **more)


ModelPath = Annotated[
    Path | None, from_environment("MODEL", "[default: the bundled starter]", "--model")
]
ConsentOption = Annotated[Consent, consent_option()]
Timezone = Annotated[str, timezone_option()]
LogLevelOption = Annotated[LogLevel, from_environment("LOG_LEVEL", "", case_sensitive=False)]
Listen = Annotated[str, from_environment("LISTEN", "The address of `serve`.", metavar="HOST:PORT")]
Partitions = Annotated[
    int,
    from_environment("PARTITIONS", "For topics that do not exist yet.", min=1, max=MOST_PARTITIONS),
]


def injected(name: str, build: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of `build`, and their result as its parameter `name`."""
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            built = build(**{option: arguments.pop(option) for option in shared})
            command(**{name: built}, **arguments)

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for parameter in (*own.values(), *shared.values())
            if parameter.name != name
        ]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


def _setting(name: str, text: str, **more: Any) -> Any:
    return from_environment(name, text, rich_help_panel="Servers", **more)


def _variable(name: str) -> str | None:
    return os.environ.get(f"EARLYRISK_{name}") or None


def _secret(name: str) -> str | None:
    """From EARLYRISK_<name> or the file that EARLYRISK_<name>_FILE names; never from a flag."""
    if path := _variable(f"{name}_FILE"):
        try:
            return Path(path).read_text().rstrip("\r\n")
        except (OSError, UnicodeError):
            raise InputError(f"cannot read the file that EARLYRISK_{name}_FILE names") from None
    return _variable(name)


_Kafka = Annotated[
    str | None, _setting("KAFKA", f"Brokers, as host:port,host:port.  [default: {Settings.kafka}]")
]
_Redis = Annotated[str, _setting("REDIS", "A Redis URL.")]
_Namespace = Annotated[str, _setting("NAMESPACE", "Prefix of topics, keys and the consumer group.")]


def _settings(
    kafka: _Kafka = None, redis: _Redis = Settings.redis, namespace: _Namespace = Settings.namespace
) -> Settings:
    username = _variable("KAFKA_USERNAME")
    tls = "SSL" if _variable("KAFKA_CA_FILE") or _variable("KAFKA_CERT_FILE") else "PLAINTEXT"
    security = KafkaSecurity(
        # A password is sent in the clear only where the protocol is named to say so.
        protocol=(_variable("KAFKA_PROTOCOL") or ("SASL_SSL" if username else tls)).upper(),
        mechanism=(_variable("KAFKA_MECHANISM") or KafkaSecurity.mechanism).upper(),
        username=username,
        password=_secret("KAFKA_PASSWORD"),
        ca_file=_variable("KAFKA_CA_FILE"),
        cert_file=_variable("KAFKA_CERT_FILE"),
        key_file=_variable("KAFKA_KEY_FILE"),
    )
    passwords = _secret("REDIS_PASSWORD"), _secret("SENTINEL_PASSWORD")
    return Settings(kafka or Settings.kafka, redis, namespace, security, *passwords)


def _place(
    data: Annotated[
        Path | None,
        _setting("DATA", "The data folder of `serve`, in place of Kafka and Redis.", metavar="DIR"),
    ] = None,
    kafka: _Kafka = None,
    redis: _Redis = Settings.redis,
    namespace: _Namespace = Settings.namespace,
) -> Place:
    return Place(data, _settings(kafka, redis, namespace), names_kafka=bool(kafka))


def _number(name: str, default: _Number, least: int, most: int) -> _Number:
    with suppress(ValueError):
        value = type(default)(_variable(name) or default)
        if least <= value <= most:
            return value
    raise InputError(f"EARLYRISK_{name} takes a number from {least} to {most:,}")


def web_settings(listen: str = WebSettings.listen) -> WebSettings:
    return WebSettings(
        listen=listen,
        url=_variable("URL"),
        database=_secret("DATABASE"),
        token=_secret("TOKEN"),
        discourse_secret=_secret("DISCOURSE_SECRET"),
        discourse_group=_variable("DISCOURSE_GROUP"),
        mastodon_secret=_secret("MASTODON_SECRET"),
        notify=_secret("NOTIFY"),
        digest_hours=_number("DIGEST_HOURS", WebSettings.digest_hours, 0, 168),
        partitions=_number("PARTITIONS", WebSettings.partitions, 1, MOST_PARTITIONS),
        webhook=_secret("WEBHOOK"),
        webhook_secret=_secret("WEBHOOK_SECRET"),
    )


takes_settings = injected("settings", _settings)
takes_place = injected("place", _place)
