"""Django's settings, read from the environment. docs/reference.md lists the variables."""

import base64
import hashlib
import sys
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

from leaderboard_site import environment

# --- The database, Redis, the queue and jobs ---

DATA_DIR = environment.data_dir()
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = environment.redis_url("REDIS_URL")
REDIS_REPLICA_URL = environment.redis_url("REDIS_REPLICA_URL")
CASSANDRA_URL = environment.cassandra_url("CASSANDRA_URL")
JOURNAL_HOURS = environment.positive_integer("ROSTRUM_JOURNAL_HOURS", 24)
QUEUE_URL = environment.queue_url("QUEUE_URL")
QUEUE_NAME = environment.queue_name("QUEUE_NAME", "leaderboard")
FEED_URL = environment.feed_url("FEED_URL")
CELERY_BROKER_URL = environment.url("CELERY_BROKER_URL", "redis", "rediss", "amqp", "amqps")
NIGHTLY_CHECK_AT = environment.time_or_off("ROSTRUM_NIGHTLY_CHECK", "03:00")
WEBHOOK_NETWORKS = environment.networks("ROSTRUM_WEBHOOK_NETWORKS")

# Without Redis, the cache is each process's own memory.
if REDIS_URL:
    CACHES = {
        "default": {
            "BACKEND": "django_redis.cache.RedisCache",
            "LOCATION": "REDIS_URL",
            "KEY_FUNCTION": "leaderboard_site.cache.make_key",
            "OPTIONS": {
                "CONNECTION_FACTORY": "leaderboard_site.cache.ConnectionFactory",
                "IGNORE_EXCEPTIONS": True,
            },
        }
    }

# --- Django ---

SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = environment.flag("ROSTRUM_DEBUG")
ALLOWED_HOSTS = environment.words("ALLOWED_HOSTS", "localhost 127.0.0.1 [::1]")
TRUSTED_PROXIES = [str(network) for network in environment.networks("ROSTRUM_TRUSTED_PROXIES")]
ROOT_URLCONF = "leaderboard_site.urls"
WSGI_APPLICATION = "leaderboard_site.wsgi.application"
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

INSTALLED_APPS = [
    "leaderboard_site",
    "rankings",
    "seasons",
    "players",
    "rankings.files",
    "rankings.history",
    "rankings.audit",
    "rankings.privacy",
    "rankings.moderation",
    "rankings.consistency",
    "rankings.deletion",
    "rankings.pruning",
    "rankings.jobs",
    "rankings.parts",
    "rankings.webhooks",
    "rankings.tokens",
    "rankings.intake",
    "rankings.feed",
    "rankings.rewards",
    "rankings.pages",
    # Before django.contrib.auth and axes, whose commands it replaces with audited ones.
    "rankings.backoffice",
    "rankings.backoffice.idempotency",
    # Without a search for admin.py modules: the site is put together when its URLs are loaded.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "axes",
    "django_countries",
    "django_htmx",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "rankings.core.url_ids.IdsInPaths",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "csp.middleware.CSPMiddleware",
    "rankings.api.middleware.no_store_with_credentials",
    # The admin's. They are lazy: a view that does not ask for the user costs no query or cookie.
    "rankings.backoffice.cookies.secure_over_https",
    "rankings.backoffice.idempotency.middleware.ActOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

# --- The API ---

TOKEN_WRITES_PER_MINUTE = environment.positive_integer("ROSTRUM_TOKEN_WRITES_PER_MINUTE", 120)
GUESTS_PER_HOUR = environment.positive_integer("ROSTRUM_GUESTS_PER_HOUR", 100)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rankings.api.access.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rankings.api.access.HasScope"],
    "EXCEPTION_HANDLER": "rankings.api.base.exception_handler",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Rostrum",
    "DESCRIPTION": "Scores in, exact ranks out. Writes need an API key or a player's token.",
    "VERSION": version("rostrum"),
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["rankings.api.schema.add_components"],
}

# --- The players' site ---

_ACCENT = environment.matching(
    "ROSTRUM_SITE_ACCENT", "#5b4bdb", r"#([0-9a-fA-F]{3}){1,2}", "#5b4bdb"
)
BRAND = {
    "name": environment.text("ROSTRUM_SITE_NAME", "Rostrum"),
    "logo": environment.matching(
        "ROSTRUM_SITE_LOGO", "", r"(https://|/(?!/))\S+", "https://host/a.png or /static/a.png"
    ),
    "style": f":root{{--accent:{_ACCENT}}}",
}
LOCALE_PATHS = environment.subfolder("ROSTRUM_SITE_DIR", "locale")
LANGUAGE_CODE = environment.language("ROSTRUM_SITE_LANGUAGE", LOCALE_PATHS)

STATIC_URL = "/static/"
STATICFILES_DIRS = environment.subfolder("ROSTRUM_SITE_DIR", "static")
# Served straight from the packages, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

_PACKAGE = Path(__file__).parent
# The wheel carries the templates inside this package; a checkout has them beside it.
_TEMPLATES = next(
    p / "templates" for p in (_PACKAGE, _PACKAGE.parent) if (p / "templates").is_dir()
)
TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [*environment.subfolder("ROSTRUM_SITE_DIR", "templates"), _TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "rankings.pages.responses.brand",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_STYLE_HASH = base64.b64encode(hashlib.sha256(BRAND["style"].encode()).digest()).decode()
CONTENT_SECURITY_POLICY = {
    # Swagger UI and the admin bring inline styles of their own.
    "EXCLUDE_URL_PREFIXES": ["/admin/", "/v1/"],
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", f"'sha256-{_STYLE_HASH}'"],
        "img-src": ["'self'", "https:"],
        "font-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    },
}

# --- The admin and its logins ---

# Browsers send these to the admin alone, so that a cache in front of the pages never sees one.
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = "/admin/"
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "rostrum_session", "rostrum_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CSRF_FAILURE_VIEW = "rankings.backoffice.site.csrf_failure"
LOGIN_REDIRECT_URL = "admin:index"

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
]

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By the pair, so that a stranger cannot lock an admin out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "admin/rostrum/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

# --- Metrics and the log ---

METRICS_TOKEN = environment.text("ROSTRUM_METRICS_TOKEN")
_LOG_FORMAT = environment.matching(
    "ROSTRUM_LOG_FORMAT", "text" if sys.stderr.isatty() else "json", "json|text", "json or text"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "leaderboard_site.monitoring.logs.JsonLines"},
        "text": {"()": "leaderboard_site.monitoring.logs.Text"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "leaderboard_site": {"level": "INFO"},
        "rankings": {"level": "INFO"},
    },
}
