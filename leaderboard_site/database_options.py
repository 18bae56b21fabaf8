"""The options in DATABASE_URL's query, checked and put as the driver takes them.

Settings use this, so it imports nothing that needs them. Each fault is a ValueError whose
message goes on from the setting's name, and never repeats a value, which may be a password.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# The values of `ssl_mode` that promise an encrypted connection.
TLS_MODES = ("REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")

Reader = Callable[[str], Any]


def _number(value: str) -> int:
    if not value.isdecimal():
        raise ValueError("a whole number")
    return int(value)


def _one_of(*choices: str) -> Reader:
    def read(value: str) -> str:
        for choice in choices:
            if _normalised(choice) == _normalised(value):
                return choice
        raise ValueError(f"one of {', '.join(choices)}")

    return read


def _flag(value: str) -> bool:
    return _one_of("true", "false", "1", "0")(value) in ("true", "1")


def _path(value: str) -> str:
    if not Path(value).exists():
        raise ValueError("a path that exists")
    return value


_TLS_PARTS: dict[str, Reader] = {
    **dict.fromkeys(("ca", "capath", "cert", "key"), _path),
    "cipher": str,
}
_ISOLATION_LEVELS = "read committed", "read uncommitted", "repeatable read", "serializable"
# What Django and mysqlclient take, and the TLS options of MySQL's own client.
_MYSQL: dict[str, Reader] = {
    **dict.fromkeys(("host", "unix_socket", "user", "password", "passwd", "database", "db"), str),
    **dict.fromkeys(("charset", "collation", "sql_mode", "init_command", "auth_plugin"), str),
    **dict.fromkeys(("read_default_file", "read_default_group", "server_public_key_path"), str),
    **dict.fromkeys(("local_infile_dir", "executemany_fallback"), str),
    **dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), _number),
    **dict.fromkeys(("port", "client_flag", "compress", "named_pipe", "local_infile"), _number),
    **dict.fromkeys(("use_unicode", "binary_prefix", "multi_statements"), _flag),
    **{f"ssl_{part}": read for part, read in _TLS_PARTS.items()},
    "isolation_level": _one_of(*_ISOLATION_LEVELS),
    "ssl_mode": _one_of("DISABLED", "PREFERRED", *TLS_MODES),
    "ssl": _flag,
}
_SQLITE: dict[str, Reader] = {
    **dict.fromkeys(("timeout", "cached_statements", "detect_types"), _number),
    **dict.fromkeys(("check_same_thread", "uri"), _flag),
    **dict.fromkeys(("init_command", "isolation_level"), str),
    "transaction_mode": _one_of("DEFERRED", "IMMEDIATE", "EXCLUSIVE"),
}


def for_sqlite(given: Mapping[str, Any]) -> dict[str, Any]:
    return _read(given, _SQLITE)


def for_mysql(given: Mapping[str, Any]) -> dict[str, Any]:
    """The driver's options. However the URL asks for TLS, the result says so in `ssl_mode`."""
    options = _read(_with_tls_object_spread(given), _MYSQL)
    parts = {part: options.pop(f"ssl_{part}") for part in _TLS_PARTS if f"ssl_{part}" in options}
    wanted = options.pop("ssl", True if parts else None)
    if wanted is not None:
        implied = "VERIFY_CA" if parts.keys() & {"ca", "capath"} else "REQUIRED"
        mode = options.setdefault("ssl_mode", implied if wanted else "DISABLED")
        if wanted != (mode in TLS_MODES):
            raise ValueError(f"has ssl_mode={mode}, which its other TLS options contradict")
        if wanted and parts:
            options["ssl"] = parts
    return options


def _with_tls_object_spread(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Turns `ssl={"ca": "/path"}`, which some hosts hand out, into `ssl_ca=/path`."""
    if not str(given.get("ssl")).startswith("{"):
        return given
    try:
        parts = json.loads(given["ssl"])
    except ValueError:
        raise ValueError("has the option ssl, which must be true, false or a JSON object") from None
    spread = {f"ssl_{part}": value for part, value in parts.items() if part in _TLS_PARTS}
    return {**given, **spread, "ssl": "true"}


def _read(given: Mapping[str, Any], readers: Mapping[str, Reader]) -> dict[str, Any]:
    names = {_normalised(name): name for name in readers}
    options: dict[str, Any] = {}
    for spelling, text in given.items():
        if (name := names.get(_normalised(spelling))) is None:
            raise ValueError(f"has the unknown option {spelling!r}")
        try:
            value = readers[name](str(text))
        except ValueError as error:
            raise ValueError(f"has the option {spelling}, which must be {error}") from None
        if options.setdefault(name, value) != value:
            raise ValueError(f"gives the option {name} twice")
    return options


def _normalised(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").replace(" ", "")
