"""Log records as JSON lines or as text, with secrets taken out of either."""

import json
import logging
import re
from datetime import UTC, datetime

# Rostrum logs no secret on purpose, but a library's error may quote a URL or a header.
_SECRET = re.compile(
    r"""
    (?P<before> ://[^\s:/@]*: ) [^\s/]+ (?=@)
    | (?P<name> \bBearer\ | (?:password|passwd|secret|token)= ) [^\s&'"]+
    | \b(?:rk|whsec)_[\w+/=-]{20,}
    | \brt_[\w-]+\.[\w-]{20,}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def without_secrets(text: str) -> str:
    return _SECRET.sub(r"\g<before>\g<name>[hidden]", text)


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class JsonLines(logging.Formatter):
    """Plain values given as `extra` become fields. Objects, such as requests, are left out."""

    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        for name, value in vars(record).items():
            if name not in _STANDARD_FIELDS and isinstance(value, str | int | float):
                fields.setdefault(name, value)
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        safe = {n: without_secrets(v) if isinstance(v, str) else v for n, v in fields.items()}
        return json.dumps(safe, ensure_ascii=False)
