"""Django's settings, read from the environment. docs/reference.md lists the variables."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from leaderboard_site import environment
from leaderboard_site.settings.admin import *
from leaderboard_site.settings.jobs import *
from leaderboard_site.settings.operations import *
from leaderboard_site.settings.pages import *

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = environment.flag("ROSTRUM_DEBUG")
ALLOWED_HOSTS = environment.words("ALLOWED_HOSTS", "localhost 127.0.0.1 [::1]")
DATABASES = {"default": environment.database(DATA_DIR)}
REDIS_URL = environment.redis_url("REDIS_URL")
REDIS_REPLICA_URL = environment.redis_url("REDIS_REPLICA_URL")
JOURNAL_HOURS = environment.positive_integer("ROSTRUM_JOURNAL_HOURS", 24)

_PACKAGE = Path(__file__).parent.parent
# The wheel carries the templates inside this package; a checkout has them beside it.
_TEMPLATES = next(
    p / "templates" for p in (_PACKAGE, _PACKAGE.parent) if (p / "templates").is_dir()
)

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
    *JOB_APPS,
    *PAGE_APPS,
    *ADMIN_APPS,
    *OPERATIONS_APPS,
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
    *PAGE_MIDDLEWARE,
    *ADMIN_MIDDLEWARE,
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [*TEMPLATE_OVERRIDES, _TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                *PAGE_CONTEXT_PROCESSORS,
                *ADMIN_CONTEXT_PROCESSORS,
            ]
        },
    }
]
ROOT_URLCONF = "leaderboard_site.urls"
WSGI_APPLICATION = "leaderboard_site.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

STATIC_URL = "/static/"
# Served straight from the packages, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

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
    "DESCRIPTION": "Scores in, exact ranks out. Reads are public; writes need an API key.",
    "VERSION": version("rostrum"),
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["rankings.api.schema.add_components"],
}
