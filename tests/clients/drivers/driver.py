"""Drives the Python client: the blocking one, or with the argument `asyncio` the other."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, is_dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache

from rostrum_client import AsyncClient, Client, RostrumError, Score, verify_webhook

LANES = 8
ASYNC = sys.argv[1] == "asyncio"


@cache
def client_for(url, timeout_ms, backoff_ms, **options):
    kind = AsyncClient if ASYNC else Client
    return kind(url, timeout=timeout_ms / 1000, backoff=backoff_ms / 1000, **options)


def number(value):
    return Decimal(value) if isinstance(value, str) else value


def score(points, at=None, columns=None, **fields):
    columns = columns and {name: number(value) for name, value in columns.items()}
    at = at and datetime.fromisoformat(at)
    return Score(points=number(points), at=at, columns=columns, **fields)


async def submit_each(client, scores):
    if not ASYNC:
        with ThreadPoolExecutor(LANES) as pool:
            return len(list(pool.map(client.submit, scores)))

    async def lane(first):
        return [await client.submit(each) for each in scores[first::LANES]]

    return sum(map(len, await asyncio.gather(*map(lane, range(LANES)))))


async def result_of(client, call, args):
    match call:
        case "verify_webhook":
            return verify_webhook(args["secret"], args["headers"], args["body"].encode())
        case "submit_each":
            return await submit_each(client, [score(**each) for each in args["scores"]])
        case "submit":
            args = {"score": score(**args)}
        case "submit_batch":
            args = {"scores": [score(**each) for each in args["scores"]]}
    result = getattr(client, call)(**args)
    if isinstance(result, AsyncIterator):
        return [each async for each in result]
    if isinstance(result, Iterator):
        return list(result)
    return await result if ASYNC else result


def plain(value):
    if isinstance(value, datetime):
        return value.isoformat()
    return asdict(value) if is_dataclass(value) else str(value)


async def main():
    for line in sys.stdin:
        order = json.loads(line)
        try:
            client = client_for(**order["client"])
            answer = {"result": await result_of(client, order["call"], order["args"])}
        except RostrumError as error:
            answer = {"error": {**vars(error), "temporary": error.temporary}}
        print(json.dumps(answer, default=plain), flush=True)


asyncio.run(main())
