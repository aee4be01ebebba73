"""A proxy on this machine makes a request from anywhere look like a local one."""

from collections.abc import Container

_HEADERS = ("HTTP_X_FORWARDED_FOR", "HTTP_X_FORWARDED_PROTO", "HTTP_FORWARDED", "HTTP_X_REAL_IP")


def is_proxied(environ: Container[str]) -> bool:
    return any(name in environ for name in _HEADERS)
