"""The records of JSON Lines, or of the list of scores in a JSON document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import msgspec
from msgspec import Raw

from rankings.core.refusals import Refusal
from rankings.files.parsers.headings import LINES_ABOVE_HEADER, fields_named, find_header
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.tables import Cells, Record, Table, choose_sheet, fault_at, under_header
from rankings.files.parsers.texts import LONGEST_LINE, TextFile, too_long

# A document is held whole, with its items still encoded. JSON Lines has no such limits.
LARGEST_DOCUMENT = 32 * 1024**2
MOST_VALUES = 4_000_000
# How far the list of scores is looked for.
_DEEPEST_LIST = 8
_MOST_CONTAINERS = 200
_UNDECODABLE = ValueError, ArithmeticError, RecursionError
_START = re.compile(r"\s*(?:\{\s*[\"}]|\[\s*[\[{\]])")
_OBJECT_ON_EACH_LINE = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+[^\]},]")
_NUMBER_STARTS = set(b"-0123456789")
_ITEM = "Item"
# The likelihood of a container that has a heading for both the player and the points.
_NAMES_BOTH = 4

Container = list[Raw] | dict[str, Raw]

decode_json = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_container = msgspec.json.Decoder(Container).decode


def is_json(file: TextFile) -> bool:
    return bool(_START.match(file.read(1024)))


def read_json(file: TextFile, options: FileOptions) -> Table:
    if _OBJECT_ON_EACH_LINE.match(file.read(2 * LONGEST_LINE)):
        return Table(partial(_lines, file), file.share_read, is_json=True)
    root, chosen = _document(file), options.columns
    containers = dict(_containers(root))
    likelihood = partial(_likelihood, chosen=chosen)
    if isinstance(root, dict) and options.sheet is None:
        wraps_scores = "user_id" not in root and _NAMES_BOTH in map(likelihood, containers.values())
        if not containers or (fields_named(root, chosen) == 2 and not wraps_scores):
            containers = {".": [Raw(msgspec.json.encode(root))]}
    scores = choose_sheet(containers, likelihood, options.sheet)
    records = partial(_records, scores, chosen)
    return Table(records, lambda item: item / len(scores), is_json=True, unit=_ITEM)


def _lines(file: TextFile) -> Iterator[Record]:
    for line, text in enumerate(file.lines(), 1):
        if text.isspace():
            continue
        try:
            fields = decode_json(text)
            if not isinstance(fields, dict):
                raise ValueError("expected an object")
        except _UNDECODABLE as error:
            raise fault_at(line, f"this is not one JSON object ({error})") from None
        yield _record(line, fields)


def _record(line: int, fields: dict[str, Any]) -> Record:
    cells = list(fields.values())
    for cell in cells:
        if cell is None or type(cell) is dict:
            flat = dict(_flattened(fields))
            return line, tuple(flat), _cells(flat.values())
    return line, tuple(fields), cells


def _cells(values: Iterable[Any]) -> Cells:
    return ["" if value is None else value for value in values]


def _flattened(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """{"player": {"name": "Ann"}} has the column player.name."""
    for key, value in fields.items():
        if type(value) is dict and key.casefold() != "metadata":
            yield from ((f"{key}.{inner}", each) for inner, each in value.items())
        else:
            yield key, value


def _document(file: TextFile) -> Container:
    text = file.read(LARGEST_DOCUMENT + 1)
    if len(text) > LARGEST_DOCUMENT or text.count(",") > MOST_VALUES:
        raise Refusal(
            "too_large",
            f"A JSON document may have {LARGEST_DOCUMENT:,} characters and {MOST_VALUES:,} values."
            " Save this one as JSON Lines, with one score to a line.",
        )
    data = text.encode(errors="replace")
    try:
        root: Container = _decode_container(data)
    except RecursionError:
        raise fault_at(1, "this JSON is nested too deeply") from None
    except _UNDECODABLE as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(byte[1]) if byte else len(data.rstrip())) + 1
        raise fault_at(line, f"this is not valid JSON ({error})") from None
    return root


def _members(container: Container) -> Iterable[tuple[str | int, Raw]]:
    return container.items() if isinstance(container, dict) else enumerate(container)


def _starts(container: Container) -> set[int]:
    """The first bytes of its first values, which show their types. Nulls are passed over."""
    first = islice(_members(container), LINES_ABOVE_HEADER)
    return {memoryview(value)[0] for _, value in first} - set(b"n")


def _containers(root: Container) -> Iterator[tuple[str, Container]]:
    """Those that could hold scores, outermost first, by the paths that --sheet takes."""
    found = [("", 0, root)]
    for path, depth, container in found:
        starts = _starts(container)
        if isinstance(container, list):
            is_table = not starts.isdisjoint(b"[{")
        else:
            is_table = starts == set(b"{") or set() < starts <= _NUMBER_STARTS
        if is_table:
            yield path or ".", container
        for key, value in islice(_members(container), _MOST_CONTAINERS):
            if depth < _DEEPEST_LIST and len(found) < _MOST_CONTAINERS:
                with suppress(*_UNDECODABLE):
                    inner = _decode_container(value)
                    found.append((f"{path}.{key}" if path else str(key), depth + 1, inner))


def _likelihood(container: Container, chosen: Mapping[str, str]) -> int:
    """A list is likelier than an object, as any object of numbers passes for names and scores."""
    with suppress(Refusal):
        headings = {each for _, keys, _ in islice(_records(container, chosen), 20) for each in keys}
        named = fields_named(headings, chosen)
        if isinstance(container, list):
            return 2 + named
        return 1 if _starts(container) <= _NUMBER_STARTS else 1 + named
    return 0


def _records(container: Container, chosen: Mapping[str, str]) -> Iterator[Record]:
    if isinstance(container, dict):
        for number, (key, item) in enumerate(container.items(), 1):
            value = _decoded(number, item)
            is_object = type(value) is dict
            yield _record(
                number, {"id": key} | value if is_object else {"name": key, "score": value}
            )
    elif ord("{") not in _starts(container):
        rows = ((number, _cells(row)) for number, row in _items(container, list))
        head = [cells for _, cells in islice(rows, LINES_ABOVE_HEADER)]
        header = find_header(head, chosen)
        rows = ((number, _cells(row)) for number, row in _items(container, list))
        header_rows = [head[index] for index in header.rows]
        yield from under_header(islice(rows, header.rows.start, None), header, header_rows)
    else:
        yield from (_record(number, fields) for number, fields in _items(container, dict))


def _items(items: list[Raw], kind: type) -> Iterator[tuple[int, Any]]:
    for number, item in enumerate(items, 1):
        value = _decoded(number, item)
        if type(value) is kind:
            yield number, value
        elif value is not None:
            raise fault_at(number, f"{str(value)[:60]!r} is not a row like the others", _ITEM)


def _decoded(number: int, item: Raw) -> Any:
    if len(item) >= LONGEST_LINE:
        raise too_long(number, _ITEM)
    try:
        return decode_json(item)
    except _UNDECODABLE as error:
        raise fault_at(number, f"it cannot be read ({error})", _ITEM) from None
