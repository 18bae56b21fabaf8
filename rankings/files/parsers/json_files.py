"""The records of JSON Lines, or of the list of scores in a JSON document."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from rankings.core.refusals import Refusal
from rankings.files.parsers.headings import LINES_ABOVE_HEADER, fields_named, find_header
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import (
    Cells,
    ParsedFile,
    Record,
    choose_sheet,
    fault_at,
    under_header,
)
from rankings.files.parsers.texts import LONGEST_LINE, TextFile

# A document is held whole. JSON Lines has no such limits.
LARGEST_DOCUMENT = 32 * 1024**2
MOST_VALUES = 1_000_000
_DEEPEST_LIST = 8
_MOST_CONTAINERS = 200
_UNDECODABLE = ValueError, ArithmeticError, RecursionError
_START = re.compile(r"\s*(?:\{\s*[\"}]|\[\s*[\[{\]])")
_OBJECT_ON_EACH_LINE = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+[^\]},]")
_ITEM = "Item"
# The likelihood of a container that has a heading for both the player and the points.
_NAMES_BOTH = 4

Container = list[Any] | dict[str, Any]

decode_json = msgspec.json.Decoder(float_hook=Decimal).decode


def is_json(file: TextFile) -> bool:
    return bool(_START.match(file.read(1024)))


def read_json(file: TextFile, options: FileOptions) -> ParsedFile:
    if _OBJECT_ON_EACH_LINE.match(file.read(2 * LONGEST_LINE)):
        return ParsedFile(partial(_lines, file), file.share_read, is_json=True)
    root, chosen = _document(file), options.columns
    containers = dict(islice(_containers(root), _MOST_CONTAINERS))
    likelihood = partial(_likelihood, chosen=chosen)
    if isinstance(root, dict) and options.sheet is None:
        wraps_scores = "user_id" not in root and _NAMES_BOTH in map(likelihood, containers.values())
        if not containers or (fields_named(root, chosen) == 2 and not wraps_scores):
            containers = {".": [root]}
    scores = choose_sheet(containers, likelihood, options.sheet)
    records = partial(_records, scores, chosen)
    return ParsedFile(records, lambda item: item / len(scores), is_json=True, unit=_ITEM)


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
        root: Container = decode_json(data)
    except RecursionError:
        raise fault_at(1, "this JSON is nested too deeply") from None
    except _UNDECODABLE as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = data.count(b"\n", 0, int(byte[1]) if byte else len(data.rstrip())) + 1
        raise fault_at(line, f"this is not valid JSON ({error})") from None
    return root


def _first_types(container: Container) -> set[type]:
    values = container.values() if isinstance(container, dict) else container
    return set(map(type, islice(values, LINES_ABOVE_HEADER))) - {type(None)}


def _containers(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Container]]:
    """The lists of rows and the objects by player, by the paths that --sheet takes."""
    if not isinstance(value, list | dict) or len(path) > _DEEPEST_LIST:
        return
    types, is_list = _first_types(value), isinstance(value, list)
    if types & {list, dict} if is_list else types == {dict} or set() < types <= {int, Decimal}:
        yield ".".join(path) or ".", value
    members = enumerate(value) if isinstance(value, list) else value.items()
    for key, inner in islice(members, LINES_ABOVE_HEADER):
        yield from _containers(inner, (*path, str(key)))


def _likelihood(container: Container, chosen: Mapping[str, str]) -> int:
    """A list is likelier than an object, as any object of numbers passes for names and scores."""
    with suppress(Refusal):
        headings = {each for _, keys, _ in islice(_records(container, chosen), 20) for each in keys}
        named = fields_named(headings, chosen)
        if isinstance(container, list):
            return 2 + named
        return 1 + named if dict in _first_types(container) else 1
    return 0


def _records(container: Container, chosen: Mapping[str, str]) -> Iterator[Record]:
    if isinstance(container, dict):
        for number, (key, value) in enumerate(container.items(), 1):
            fields = {"id": key} | value if type(value) is dict else {"name": key, "score": value}
            yield _record(number, fields)
    elif dict not in _first_types(container):
        rows = ((number, _cells(row)) for number, row in _items(container, list))
        head = [cells for _, cells in islice(rows, LINES_ABOVE_HEADER)]
        header = find_header(head, chosen)
        rows = ((number, _cells(row)) for number, row in _items(container, list))
        header_rows = [head[index] for index in header.rows]
        yield from under_header(islice(rows, header.rows.start, None), header, header_rows)
    else:
        yield from (_record(number, fields) for number, fields in _items(container, dict))


def _items(items: list[Any], kind: type) -> Iterator[tuple[int, Any]]:
    for number, item in enumerate(items, 1):
        if type(item) is kind:
            yield number, item
        elif item is not None:
            raise fault_at(number, f"{str(item)[:60]!r} is not a row like the others", _ITEM)
