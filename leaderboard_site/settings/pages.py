"""The players' site."""

import base64
import gettext
import hashlib
import re
from pathlib import Path

import django.conf
from django.utils.translation import to_locale

from leaderboard_site import environment


def _matching(name: str, default: str, pattern: str, example: str) -> str:
    value = environment.text(name, default)
    if value and not re.fullmatch(pattern, value):
        raise environment.BadSetting(name, f"must look like {example}, not {value!r}")
    return value


def _overrides(kind: str) -> list[Path]:
    given = environment.text("ROSTRUM_SITE_DIR")
    folder = Path(given).expanduser().resolve()
    if not folder.is_dir():
        raise environment.BadSetting("ROSTRUM_SITE_DIR", f"must be a folder, and {given} is not")
    return [folder / kind] if given and (folder / kind).is_dir() else []


def _language(catalogues: list[Path]) -> str:
    code = _matching("ROSTRUM_SITE_LANGUAGE", "en", r"[a-z]{2,3}(-[a-z]+)*", "de or pt-br")
    if not any(gettext.find("django", folder, [to_locale(code)]) for folder in catalogues):
        reason = f"must be a language that Django has, such as de or pt-br, not {code!r}"
        raise environment.BadSetting("ROSTRUM_SITE_LANGUAGE", reason)
    return code


_ACCENT = _matching("ROSTRUM_SITE_ACCENT", "#5b4bdb", r"#([0-9a-fA-F]{3}){1,2}", "#5b4bdb")
BRAND = {
    "name": environment.text("ROSTRUM_SITE_NAME", "Rostrum"),
    "logo": _matching(
        "ROSTRUM_SITE_LOGO", "", r"(https://|/(?!/))\S+", "https://host/a.png or /static/a.png"
    ),
    "style": f":root{{--accent:{_ACCENT}}}",
}
TEMPLATE_OVERRIDES = _overrides("templates")
STATICFILES_DIRS = _overrides("static")
LOCALE_PATHS = _overrides("locale")
LANGUAGE_CODE = _language([Path(django.conf.__file__).with_name("locale"), *LOCALE_PATHS])

PAGE_APPS = ["rankings.pages", "django_countries", "django_htmx"]
PAGE_MIDDLEWARE = ["csp.middleware.CSPMiddleware"]
PAGE_CONTEXT_PROCESSORS = ["rankings.pages.responses.brand"]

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
