"""Django settings. Everything that varies comes from the environment; docs/guides/operating.md lists the variables."""

import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from aftermath.home import open_home, secret_key

env = environ.Env()


def _positive(name: str, default: float) -> float:
    try:
        if 0 < (value := float(env.str(name, "") or default)) < 1e9:
            return value
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must be a number above 0")


def _one_of(name: str, *choices: str) -> str:
    """Read an environment variable that must be one of some choices, the first of which is the default."""
    if (value := str(env.str(name, "")).lower() or choices[0]) not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}")
    return value


def _assets(name: str) -> Path:
    """Return a folder of assets: a checkout's own, or else the copy in the wheel."""
    package = Path(__file__).resolve().parent
    return package.parents[1] / name if package.parent.name == "platform" else package / name


HOME = open_home()
SECRET_KEY = env.str("AFTERMATH_SECRET_KEY", "") or secret_key(HOME)
DEBUG = False

REDIS_URL = env.str("REDIS_URL", "")
WORKER_THREADS = int(_positive("AFTERMATH_WORKER_THREADS", 64))
LEASE_SECONDS = _positive("AFTERMATH_LEASE_SECONDS", 20)
APPROVAL_SECONDS = _positive("AFTERMATH_APPROVAL_SECONDS", 24 * 3600)
PROVE_AHEAD = _one_of("AFTERMATH_PROVE_AHEAD", "yes", "no") == "yes"
AGENT_TIMEOUT = _positive("AFTERMATH_AGENT_TIMEOUT", 600)
PROGRAMS = Path(env.str("AFTERMATH_PROGRAMS", "") or HOME / "programs").resolve()
# The runners, which know nothing of Django, read these three from the environment.
JAIL = _one_of("AFTERMATH_JAIL", "bubblewrap", "qemu")
UPLOADS_JAIL = _one_of("AFTERMATH_UPLOADS_JAIL", "bubblewrap", "qemu")
os.environ["AFTERMATH_GUEST"] = env.str("AFTERMATH_GUEST", "") or str(PROGRAMS / "guest")
MCP_HOST = env.str("AFTERMATH_MCP_HOST", "") or "127.0.0.1"
MODEL_TIMEOUT = _positive("AFTERMATH_MODEL_TIMEOUT", 600)
MODEL_TRIES = int(_positive("AFTERMATH_MODEL_TRIES", 4))

DATABASES: dict[str, Any] = {
    "default": env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "aftermath.sqlite3"}
}
if DATABASES["default"].get("ENGINE") == "django.db.backends.sqlite3":
    # A deferred transaction that turns into a write fails at once under contention, whatever the timeout.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA synchronous=NORMAL; PRAGMA temp_store=MEMORY",
    }
elif DATABASES["default"].get("ENGINE") != "django.db.backends.postgresql":
    raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "aftermath",
    "aftermath.accounts",
    "aftermath.endpoints",
    "aftermath.suites",
    "aftermath.runs",
    "aftermath.approvals",
    "aftermath.attacks",
    "aftermath.results",
    "aftermath.imports",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "aftermath.web.middleware.log_requests",
    "aftermath.api.middleware.refuse_in_json",
    "csp.middleware.CSPMiddleware",
    "aftermath.web.middleware.BadInputMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "aftermath.web.middleware.SignInMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "aftermath.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "aftermath.results.display",
                "aftermath.web.tags",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False


def _shipped(package: str, folder: str) -> Path:
    """Return a folder inside an installed package, without importing the package."""
    spec = find_spec(package)
    return Path((spec and spec.origin) or package).parent / folder


STATIC_URL = "/static/"
STATIC_FOLDER = _assets("static")
STATICFILES_DIRS = [STATIC_FOLDER, ("plotly", _shipped("plotly", "package_data"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Behind a proxy every request has one address, so tries are counted by account. A sign-in link works regardless.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_DISABLE_ACCESS_LOG = True

PUBLIC_URL = env.str("AFTERMATH_URL", "").rstrip("/")
_PUBLIC = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_PUBLIC.hostname and PUBLIC_URL in (f"http://{_PUBLIC.netloc}", f"https://{_PUBLIC.netloc}")):
    raise ImproperlyConfigured("AFTERMATH_URL must look like https://aftermath.example, with no path")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_PUBLIC.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
BEHIND_TLS = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_TLS else None
SECURE_SSL_HOST = _PUBLIC.netloc
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# Cookies ignore the port, so the usual names would clash with any other Django site on this host.
SESSION_COOKIE_NAME = "aftermath_session"
CSRF_COOKIE_NAME = "aftermath_csrf"
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        # Plotly adds an empty style element, which this is the hash of, and fills it through the CSS object model.
        "style-src": ["'self'", "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

LOG_FORMAT = _one_of("AFTERMATH_LOG_FORMAT", "plain", "json")
_LOG_LEVEL = _one_of("AFTERMATH_LOG_LEVEL", "warning", "info", "error").upper()
_FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {"()": "aftermath.operations.logs.JsonLines"},
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {LOG_FORMAT: _FORMATTERS[LOG_FORMAT]},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "ERROR" if _LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        **{name: {"level": "ERROR"} for name in ("django.request", "uvicorn.error", "axes", "celery.worker.consumer")},
        **{name: {"level": _LOG_LEVEL} for name in ("aftermath", "aftermath_runners")},
    },
}
