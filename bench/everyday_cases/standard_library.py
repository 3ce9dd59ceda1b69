"""Category 5: standard library modules other than `math` and `re`."""

import hashlib
import json
from datetime import datetime, timezone
from urllib.parse import urlparse

from ..case_model import InputSpec
from .shared_inputs import PRICES, UdfTable, build_string_choice_sql

DATE_STRINGS = InputSpec("string(date_add(DATE'2020-01-01', int(r % 2000)))", 60_000, mean_length=12, seed=15)
EVENTS = InputSpec("to_json(named_struct('user', r, 'kind', string(i)))", 200_000, mean_length=30, seed=16)
MILLISECONDS = InputSpec("1540000000000 + r * 31337", 550_000, mean_length=20, seed=35)
URLS = InputSpec(
    "concat({}, {}, {}, r)".format(
        build_string_choice_sql(1, "https://www.", "https://", "http://blog."),
        build_string_choice_sql(2, "example.com", "Example.org", "shop.example.net:8080", "news.example.com"),
        build_string_choice_sql(
            3, "/item/", "/search?q=shoes&page=", "/2021/05/post-", "/a/b?id=", "/wiki/Zürich#"
        ),
    ),
    350_000,
    has_nulls=True,
    seed=36,
)


def get_host(url: str | None) -> str | None:
    if not url:
        return None
    try:
        host = urlparse(url).netloc.lower()
    except ValueError:
        return None
    return host[4:] if host.startswith("www.") else host


UDFS: UdfTable = {
    "strptime": (DATE_STRINGS, lambda text: datetime.strptime(text, "%Y-%m-%d").date(), "date"),
    "json": (EVENTS, json.loads, "struct<user: bigint, kind: string>"),
    "hashlib": (PRICES, lambda text: hashlib.md5(text.encode()).hexdigest(), "string"),
    "epoch time as text": (
        MILLISECONDS,
        lambda ms: datetime.fromtimestamp(ms / 1000.0, timezone.utc).strftime("%Y-%m-%d %H:%M:%S"),
        "string",
    ),
    "urlparse": (URLS, get_host, "string"),
}
