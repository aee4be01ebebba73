"""The settings and their defaults. Commands fill them in from flags and the environment."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from urllib.parse import urlsplit

from earlyrisk.errors import InputError


class Consent(StrEnum):
    """Whose posts are scored: everyone's until they opt out, or only those of who opts in."""

    OPT_OUT = "opt-out"
    OPT_IN = "opt-in"

    @property
    def needs_opt_in(self) -> bool:
        return self is Consent.OPT_IN


CONSENT = Consent.OPT_OUT
TIMEZONE = "UTC"  # of posts that name none
RETENTION_DAYS = 35  # of the log, and of an idle user's window
PARTITIONS = 6  # of topics that do not exist yet
MOST_PARTITIONS = 100_000
CACHE_MB = 448  # for windows in memory
STALL_SECONDS = 300  # without progress, after which a process counts as stuck
METRICS_ADDRESS = "127.0.0.1:9464"  # of a worker

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


@dataclass(frozen=True)
class KafkaSecurity:
    protocol: str = "PLAINTEXT"
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None

    def __post_init__(self) -> None:
        if self.protocol not in _PROTOCOLS:
            raise InputError(f"EARLYRISK_KAFKA_PROTOCOL takes {', '.join(_PROTOCOLS)}")
        if self.mechanism not in _MECHANISMS:
            raise InputError(f"EARLYRISK_KAFKA_MECHANISM takes {', '.join(_MECHANISMS)}")
        if self.protocol.startswith("SASL") and not (self.username and self.password):
            raise InputError("SASL needs EARLYRISK_KAFKA_USERNAME and EARLYRISK_KAFKA_PASSWORD")


@dataclass(frozen=True)
class Settings:
    kafka: str = "127.0.0.1:9092"
    redis: str = field(default="redis://127.0.0.1:6379", repr=False)
    namespace: str = "earlyrisk"
    kafka_security: KafkaSecurity = field(default_factory=KafkaSecurity)
    redis_password: str | None = field(default=None, repr=False)
    sentinel_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", self.namespace):
            raise InputError("the namespace may hold up to 100 letters, digits, '.', '_' and '-'")
        if not all(re.fullmatch(r"[^\s/@]+:\d{1,5}", broker) for broker in self.brokers):
            raise InputError("--kafka takes host:port, or several with commas between")

    @property
    def brokers(self) -> list[str]:
        return [broker.strip() for broker in self.kafka.split(",")]

    def topic(self, name: str) -> str:
        return f"{self.namespace}.{name}"


@dataclass(frozen=True)
class Place:
    """Where the log is: in a data folder, or on servers."""

    data: Path | None = None
    servers: Settings = field(default_factory=Settings)
    names_kafka: bool = False  # whether the brokers were given, rather than left at their default


@dataclass(frozen=True, repr=False)
class WebSettings:
    """What `serve` needs besides a home. A route or a channel is off while its value is empty."""

    listen: str = "127.0.0.1:8080"
    url: str | None = None  # at which people and platforms reach it
    database: str | None = None
    token: str | None = None
    discourse_secret: str | None = None
    discourse_group: str | None = None
    mastodon_secret: str | None = None
    notify: str | None = None
    digest_hours: float = 24.0
    webhook: str | None = None
    webhook_secret: str | None = None
    partitions: int = PARTITIONS  # in case it starts before the workers

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^\s/@]+:\d{1,5}", self.listen):
            raise InputError("--listen takes host:port, such as 127.0.0.1:8080")
        for name, url in (("URL", self.url), ("WEBHOOK", self.webhook)):
            if url and not re.fullmatch(r"https?://[^\s/]+\S*", url):
                raise InputError(f"EARLYRISK_{name} must start with https:// or http://")
        if self.discourse_group and not self.discourse_group.isdecimal():
            raise InputError(
                "EARLYRISK_DISCOURSE_GROUP takes the group's number, since webhooks do not name "
                "it; that is the first `id` at /g/NAME.json on your forum"
            )
        if self.webhook and not self.webhook_secret:
            raise InputError("EARLYRISK_WEBHOOK needs EARLYRISK_WEBHOOK_SECRET, to sign with")

    @property
    def tells_someone(self) -> bool:
        return bool(self.notify or self.webhook)

    @property
    def link(self) -> str:
        """To the queue."""
        return f"{(self.url or f'http://{self.listen}').rstrip('/')}/"

    @property
    def host(self) -> str:
        return urlsplit(self.link).hostname or ""
