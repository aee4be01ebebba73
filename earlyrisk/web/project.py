"""The Django project's settings."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.db import connection

from earlyrisk.errors import InputError
from earlyrisk.homes.folder import Folder, private_file
from earlyrisk.settings import WebSettings

LEAST_PASSWORD_CHARS = 12
LOCKOUT_MINUTES = 15

_APPS = [
    "earlyrisk.web",
    "earlyrisk.console",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_otp",
    "django_otp.plugins.otp_totp",
    "axes",
]
_MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "earlyrisk.console.access.SafeConnection",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "earlyrisk.console.access.Gate",
    "axes.middleware.AxesMiddleware",
]
_PAGES = {
    "TEMPLATES": [
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "builtins": ["django.templatetags.static", "earlyrisk.console.wording"],
                "context_processors": [
                    "django.contrib.messages.context_processors.messages",
                    "earlyrisk.console.access.page_context",
                ],
            },
        }
    ],
    "FORM_RENDERER": "earlyrisk.console.forms.Renderer",
    "MESSAGE_STORAGE": "django.contrib.messages.storage.session.SessionStorage",
    "USE_I18N": False,
    "WHITENOISE_USE_FINDERS": True,
    "DATA_UPLOAD_MAX_NUMBER_FILES": 0,
    "CONTENT_SECURITY_POLICY": {
        "DIRECTIVES": {
            **dict.fromkeys(("default-src", "base-uri", "frame-ancestors"), ("'none'",)),
            **dict.fromkeys(
                ("script-src", "style-src", "img-src", "connect-src", "form-action"), ("'self'",)
            ),
        }
    },
}
_VALIDATORS = "django.contrib.auth.password_validation"
_SIGNING_IN = {
    "AUTH_USER_MODEL": "console.Account",
    "AUTHENTICATION_BACKENDS": [
        "axes.backends.AxesStandaloneBackend",
        "django.contrib.auth.backends.ModelBackend",
    ],
    "AUTH_PASSWORD_VALIDATORS": [
        {
            "NAME": f"{_VALIDATORS}.MinimumLengthValidator",
            "OPTIONS": {"min_length": LEAST_PASSWORD_CHARS},
        },
        {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
        {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
        {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
    ],
    "LOGIN_URL": "sign-in",
    "LOGIN_REDIRECT_URL": "queue",
    "LOGOUT_REDIRECT_URL": "sign-in",
    "PASSWORD_RESET_TIMEOUT": 3 * 24 * 3600,
    "SESSION_COOKIE_AGE": 30 * 60,  # of idleness: see console/access.py
    "SESSION_COOKIE_NAME": "earlyrisk_session",
    "CSRF_COOKIE_NAME": "earlyrisk_csrf",
    "CSRF_COOKIE_HTTPONLY": True,
    "CSRF_FAILURE_VIEW": "earlyrisk.console.views.plain.expired_form",
    "OTP_TOTP_ISSUER": "earlyrisk",
    # By account, since behind a proxy everyone has the same address.
    "AXES_LOCKOUT_PARAMETERS": ["username"],
    "AXES_FAILURE_LIMIT": 5,
    "AXES_COOLOFF_TIME": timedelta(minutes=LOCKOUT_MINUTES),
    "AXES_RESET_ON_SUCCESS": True,
    "AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT": False,
    "AXES_DISABLE_ACCESS_LOG": True,  # the audit log has it
    "AXES_LOCKOUT_CALLABLE": "earlyrisk.console.views.plain.locked_out",
}


def configure(folder: Folder, secret_key: str, web: WebSettings) -> None:
    """Once in a process, before any model is imported."""
    settings.configure(**django_settings(folder, secret_key, web))
    django.setup()


def django_settings(folder: Folder, secret_key: str, web: WebSettings) -> dict[str, Any]:
    return {
        "SECRET_KEY": secret_key,
        "ALLOWED_HOSTS": [web.host, "localhost", "127.0.0.1", "[::1]"],
        "ROOT_URLCONF": "earlyrisk.web.urls",
        "INSTALLED_APPS": _APPS,
        "MIDDLEWARE": _MIDDLEWARE,
        "DATABASES": {"default": _postgres(web.database) if web.database else _sqlite(folder)},
        "DEFAULT_AUTO_FIELD": "django.db.models.BigAutoField",
        "TIME_ZONE": "UTC",
        "LOGGING_CONFIG": None,  # see logs.py
        **_PAGES,
        **_SIGNING_IN,
        **_address(web),
    }


def _address(web: WebSettings) -> dict[str, Any]:
    """An https:// address says that a proxy stands in front, whose header is then believed."""
    link = urlsplit(web.link)
    is_https = link.scheme == "https"
    return {
        "FORCE_SCRIPT_NAME": link.path.rstrip("/") or None,
        "STATIC_URL": f"{link.path}static/",
        "CSRF_TRUSTED_ORIGINS": [f"{link.scheme}://{link.netloc}"],
        "SECURE_PROXY_SSL_HEADER": ("HTTP_X_FORWARDED_PROTO", "https") if is_https else None,
        "SECURE_HSTS_SECONDS": 365 * 24 * 3600,
        "SESSION_COOKIE_SECURE": is_https,
        "CSRF_COOKIE_SECURE": is_https,
        "SESSION_COOKIE_PATH": link.path,
        "CSRF_COOKIE_PATH": link.path,
    }


def flush_database() -> None:
    """Take deleted rows off the disk: SQLite keeps copies in gaps, and in its write-ahead file."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _sqlite(folder: Folder) -> dict[str, Any]:
    pragmas = "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY"
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": private_file(folder.cases),
        "CONN_MAX_AGE": None,
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": pragmas},
    }


def _postgres(url: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        options = conninfo_to_dict(url) if urlsplit(url).scheme else {}
    except (ProgrammingError, ValueError):
        options = {}
    if "dbname" not in options:
        raise InputError("EARLYRISK_DATABASE takes postgresql://USER:PASSWORD@HOST:PORT/NAME")
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname"),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": 10} | options,
    }
