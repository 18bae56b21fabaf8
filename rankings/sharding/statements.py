"""Keeps Spider from the ways in which it passes a statement on wrongly, and says nothing."""

import re

from django.db import NotSupportedError

# It swaps the arguments of the first two, and leaves the others out.
_GARBLED = re.compile(r"\b(INSTR\(|LOCATE\(|ESCAPE '|UTC_TIMESTAMP\()")
# Not the parts of a union, which are in brackets too.
_SUBQUERY = re.compile(r"(?<!^)(?<!UNION ALL )\(\s*SELECT\b")
_NO_PUSHDOWN = "SET STATEMENT spider_direct_aggregate=0, spider_direct_order_limit=0 FOR "
# A table with its alias, if it has one, and then any hint.
_TABLE = re.compile(r"( FROM `?\w+`?(?: [a-z]\w*)?)(?: FORCE INDEX \(\w+\))?(?=\s|$)")


def is_select(text: str) -> bool:
    return text.startswith(("SELECT", "(SELECT"))


def adapt(text: str) -> str:
    """The statement, as a Spider node must be given it.

    Spider sends a LIMIT or an aggregate to the shards even when it does not send the whole
    condition: the part that ties a subquery to its outer row, or that the node had meant to use
    for an index. So it may send them only for a SELECT of one table, where the node uses no index.
    That is also the fastest way, since a list of keys then reaches each shard as one statement.
    """
    if found := _GARBLED.search(text):
        raise NotSupportedError(f"Spider would not pass {found[0]} on to the shards as it is")
    if _SUBQUERY.search(text):
        return _NO_PUSHDOWN + text
    if not is_select(text):
        return text
    return _NO_PUSHDOWN + text if "JOIN " in text else _TABLE.sub(r"\1 USE INDEX ()", text)
