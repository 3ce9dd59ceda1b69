"""UDFs with an implicit string result, transcendental functions, less common built-ins, or JSON."""

from __future__ import annotations

import json
import math

from pyspark.sql import Row

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import FIRST_NAME, LAST_NAME, UdfTable, build_random_int_sql
from .input_sql import (
    CITY,
    build_choice_from_text_sql,
    build_dirty_text_sql,
    build_double_sql,
    build_struct_sql,
)

HONORIFICS = frozenset(["mr", "mrs", "ms", "dr", "prof"])
PHONE_PUNCTUATION = str.maketrans("", "", " ()-.")
CONTACT_FIELDS = ("mobile", "landline", "email")
SENSITIVE_KEYS = ["email", "phone"]


def flag_downgrade(page: str | None) -> int:
    """Registered without a return type in typical code, so that Spark's default, `string`, applies."""
    if page is not None and page.strip() in ("Submit Downgrade", "Cancel"):
        return 1
    return 0


def compute_hot_score(post: Row | None, gravity: float = 1.8) -> float:
    if post is None:
        return 0.0
    votes = max(post.upvotes - post.downvotes, 0)
    engagement = math.log(1 + votes) + 0.5 * math.log10(1 + post.comments)
    return float(engagement / (post.age_hours + 2) ** gravity)


def parse_person_name(full_name: str | None) -> Row | None:
    tokens = full_name.split() if full_name else []
    if not tokens:
        return None
    title = None
    if tokens[0].lower().rstrip(".") in HONORIFICS:
        title = tokens.pop(0)
    first = tokens.pop(0) if tokens else None
    return Row(title=title, first=first, last=" ".join(tokens) or None)


def select_contact(customer: Row) -> str | None:
    for field in CONTACT_FIELDS:
        value: str | None = getattr(customer, field, None)
        if value and value.strip():
            return value.lower() if field == "email" else value.translate(PHONE_PUNCTUATION)
    return None


def get_device_os(payload: str) -> str:
    try:
        return str(json.loads(payload)["device"].get("os", "unknown"))
    except (ValueError, TypeError, KeyError):
        return "unknown"


def redact_payload(payload: str | None) -> str | None:
    if payload is None:
        return None
    try:
        event = json.loads(payload)
    except json.JSONDecodeError:
        return None
    for key in SENSITIVE_KEYS:
        if key in event:
            event[key] = "***"
    event["redacted"] = True
    return json.dumps(event)


PAGE = build_dirty_text_sql(
    build_choice_from_text_sql(1, "NextSong|NextSong|Home|Thumbs Up|Settings|Submit Downgrade|Cancel|Logout"),
    "Cancel ",
    "Paramètres",
)
POST = build_struct_sql(
    upvotes=build_random_int_sql(1, 2000),
    downvotes=build_random_int_sql(2, 200),
    comments=build_random_int_sql(3, 300),
    age_hours=build_double_sql(4, 0, 96),
)
HONORIFIC = build_choice_from_text_sql(1, "|||Mr. |Ms |Dr. ")
PERSON = build_dirty_text_sql(f"concat({HONORIFIC}, {FIRST_NAME}, ' ', {LAST_NAME})", "Mr.", " Иван  Петров")
EMAIL = f"concat(replace({FIRST_NAME}, ' ', '.'), string(r % 100), '@example.com')"
PHONE = "concat('(', string(200 + r % 700), ') 555-', lpad(string(r % 200), 4, '0'))"
CUSTOMER = build_struct_sql(
    mobile=build_dirty_text_sql(f"if(r % 3 = 0, NULL, {PHONE})"),
    landline=f"if(r % 2 = 0, NULL, {PHONE})",
    email=EMAIL,
)
DEVICE = build_struct_sql(os=build_choice_from_text_sql(1, "iOS|Android|Windows|macOS"), build="r % 40")
EVENT = build_struct_sql(
    user_id="r", email=EMAIL, city=CITY, device=DEVICE, value=build_double_sql(2, 0, 300)
)
EVENT_JSON = build_dirty_text_sql(f"to_json({EVENT})", "{}", '{"user_id": 17, "ema')

UDFS: UdfTable = {
    "downgrade flag as string": (InputSpec(PAGE, 600_000, seed=129), flag_downgrade, "string"),
    "post hot score": (InputSpec(POST, 200_000, has_nulls=True, seed=130), compute_hot_score, "double"),
    "person name struct": (
        InputSpec(PERSON, 150_000, seed=131),
        parse_person_name,
        "struct<title:string,first:string,last:string>",
    ),
    "preferred contact": (InputSpec(CUSTOMER, 200_000, seed=132), select_contact, "string"),
    "device OS from JSON": (InputSpec(EVENT_JSON, 150_000, seed=133), get_device_os, "string"),
    "redacted JSON event": (InputSpec(EVENT_JSON, 80_000, seed=134), redact_payload, "string"),
}
