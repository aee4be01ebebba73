"""Options and errors, alike for kafka-python (administration) and aiokafka (traffic)."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiokafka.errors
import kafka.errors

from earlyrisk.errors import InputError, KafkaUnavailableError
from earlyrisk.settings import KafkaSecurity, Settings

# Their logs can hold whole requests and responses, posts and passwords included.
for _library in ("kafka", "aiokafka", "faust", "mode", "asyncio", __package__):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


def client_options(settings: Settings) -> dict[str, Any]:
    security = settings.kafka_security
    options: dict[str, Any] = {
        "bootstrap_servers": settings.brokers,
        "client_id": settings.namespace,
        "security_protocol": security.protocol,
    }
    if security.protocol.endswith("SSL"):
        options["ssl_context"] = _tls(security)
    if security.protocol.startswith("SASL"):
        options["sasl_mechanism"] = security.mechanism
        options["sasl_plain_username"] = security.username
        options["sasl_plain_password"] = security.password
    return options


def _tls(security: KafkaSecurity) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=security.ca_file)
        if security.cert_file:
            context.load_cert_chain(security.cert_file, security.key_file)
    except OSError:
        raise InputError(
            "cannot load EARLYRISK_KAFKA_CA_FILE, _CERT_FILE or _KEY_FILE; each must be a PEM file"
        ) from None
    return context


@contextmanager
def kafka_errors() -> Iterator[None]:
    try:
        yield
    except (kafka.errors.KafkaError, aiokafka.errors.KafkaError, OSError) as error:
        kind = type(error).__name__
        if "Auth" in kind or "Sasl" in kind:
            raise InputError(
                f"Kafka refused the login or a request ({kind}); "
                "check EARLYRISK_KAFKA_USERNAME, _PASSWORD and _MECHANISM, and the ACLs"
            ) from None
        raise KafkaUnavailableError(
            f"Kafka is unavailable ({kind}); check --kafka and the TLS and SASL settings, "
            "or start a broker with `make servers`"
        ) from None
