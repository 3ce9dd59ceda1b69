"""UDFs that use logging, hashlib, a map result, unicodedata, urllib.parse or Decimal."""

from __future__ import annotations

import hashlib
import logging
import unicodedata
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from urllib.parse import parse_qs, urlparse

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import FIRST_NAME, LAST_NAME, UdfTable
from .input_sql import (
    CITY,
    build_choice_from_text_sql,
    build_dirty_sql,
    build_dirty_text_sql,
    build_double_sql,
)

logger = logging.getLogger(__name__)

VAT_RATE = Decimal("0.19")


def parse_percentage(value: str | None) -> float | None:
    if value is None:
        return None
    try:
        return float(value.replace("%", "").replace(",", ".")) / 100
    except ValueError:
        logger.info("Could not parse percentage: %s", value)
        return None


def pseudonymize_email(email: str | None, salt: str = "customer-v2") -> str | None:
    if email is None or "@" not in email:
        return None
    return hashlib.sha256((salt + email.strip().lower()).encode("utf-8")).hexdigest()


def parse_attributes(raw: str | None) -> dict[str, str]:
    attributes: dict[str, str] = {}
    if raw:
        for pair in raw.split(";"):
            if "=" in pair:
                key, value = pair.split("=", 1)
                attributes[key.strip().lower()] = value.strip()
    return attributes


def build_city_key(city: str | None) -> str | None:
    if city is None:
        return None
    decomposed = unicodedata.normalize("NFD", city.strip())
    unaccented = "".join(c for c in decomposed if unicodedata.category(c) != "Mn")
    return unaccented.upper().replace(" ", "_")


def get_traffic_source(url: str | None) -> str:
    if not url:
        return "direct"
    parsed = urlparse(url)
    params = parse_qs(parsed.query)
    if "utm_source" in params:
        return params["utm_source"][0].lower()
    return parsed.netloc.replace("www.", "") or "direct"


def add_vat(net_amount: str | None) -> Decimal | None:
    if net_amount is None:
        return None
    try:
        net = Decimal(net_amount.replace(",", "").strip())
    except InvalidOperation:
        return None
    return (net * (1 + VAT_RATE)).quantize(Decimal("0.01"), rounding=ROUND_HALF_UP)


PERCENTAGE = build_dirty_sql(
    f"concat(string({build_double_sql(1, 0, 100)}), '%')",
    "NULL",
    "NULL",
    "''",
    "' 12,5 % '",
    "'n/a'",
    "'５％'",
)
EMAIL = build_dirty_text_sql(
    f"concat(replace(concat({FIRST_NAME}, '.', {LAST_NAME}), ' ', ''), string(r % 1000), '@example.org')",
    "none",
    " Bob@Example.org ",
)
COLOR = build_choice_from_text_sql(1, "black|white|navy blue|red|grey|écru|黒")
ATTRIBUTES = build_dirty_text_sql(
    f"concat('Color=', {COLOR}, '; size=', string(34 + r % 14), "
    f"if(r % 3 = 0, '', concat(';origin=', {CITY})))",
    "color;size=;",
)
REFERRER_PREFIX = build_choice_from_text_sql(
    1,
    "https://www.example.com/search?q=running+shoes&page=|https://news.example.org/articles/"
    "|https://shop.example.com/?utm_source=Newsletter&utm_medium=email&id="
    "|https://shop.example.com/sale?utm_source=social&utm_campaign=%C3%A9t%C3%A9&id="
    "|https://example.net/wiki/Москва_",
)
REFERRER = build_dirty_text_sql(f"concat({REFERRER_PREFIX}, string(r))", "(not set)")
NET_AMOUNT = build_dirty_text_sql(f"format_number({build_double_sql(1, 1, 3000)}, 2)", "12.50 €", " 8.4 ")

UDFS: UdfTable = {
    "percentage with logging": (InputSpec(PERCENTAGE, 500_000, seed=135), parse_percentage, "double"),
    "salted email digest": (InputSpec(EMAIL, 200_000, seed=136), pseudonymize_email, "string"),
    "attribute map": (InputSpec(ATTRIBUTES, 150_000, seed=137), parse_attributes, "map<string,string>"),
    "unaccented city key": (
        InputSpec(build_dirty_text_sql(CITY), 200_000, seed=138),
        build_city_key,
        "string",
    ),
    "traffic source": (InputSpec(REFERRER, 60_000, seed=139), get_traffic_source, "string"),
    "gross amount with VAT": (InputSpec(NET_AMOUNT, 150_000, seed=140), add_vat, "decimal(12,2)"),
}
