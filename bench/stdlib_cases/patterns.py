"""UDFs that use regular expressions."""

from __future__ import annotations

import re

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import TIMESTAMP, UdfTable
from .input_sql import (
    CITY,
    PRODUCT_TITLE,
    TICKET_TEXT,
    build_choice_from_text_sql,
    build_dirty_text_sql,
)

ACCESS_LOG_PATTERN = re.compile(r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\d+|-)')


def clean_message(message: str | None) -> str:
    if message is None:
        return ""
    message = re.sub(r"https?://\S+", "", message.lower())
    message = re.sub(r"[@#]\w+", "", message)
    message = re.sub(r"[^a-z0-9\s]", " ", message)
    return re.sub(r"\s+", " ", message).strip()


def get_request_endpoint(line: str | None) -> str | None:
    match = ACCESS_LOG_PATTERN.match(line or "")
    if match is None:
        return None
    return match.group(3) + " " + match.group(4).split("?")[0]


def extract_experience_years(posting: str | None) -> int | None:
    if not posting:
        return None
    match = re.search(r"(\d+)\s*(?:\+|-\s*\d+)?\s*(?:years?|yrs?)", posting, re.IGNORECASE)
    if match:
        return int(match.group(1))
    return None


def extract_search_terms(title: str | None, min_length: int = 3) -> list[str]:
    if title is None:
        return []
    return [term for term in re.findall(r"\w+", title.lower()) if len(term) >= min_length]


REQUEST = build_choice_from_text_sql(
    1, "GET /api/orders?id=|GET /products/|POST /cart/items/|GET /search?q=café&page=|PUT /api/users/"
)
STATUS = build_choice_from_text_sql(2, "200|200|200|302|404|500")
ACCESS_LOG_LINE = build_dirty_text_sql(
    f"concat('192.0.2.', string(r % 255), ' - - [', date_format({TIMESTAMP}, 'dd/MMM/yyyy:HH:mm:ss'), "
    f"""' +0000] "', {REQUEST}, string(r % 500), ' HTTP/1.1" ', {STATUS}, ' ', string(r % 9000))""",
    "192.0.2.7 - - [12/Mar",
)
ROLE = build_choice_from_text_sql(1, "Data Engineer|Senior Analyst|Développeur Java|Nurse|Sales Manager 🚀")
REQUIREMENT = build_choice_from_text_sql(
    2, "+ years of experience|-12 Years in a similar role| yrs minimum| year contract| openings, entry level"
)
JOB_POSTING = build_dirty_text_sql(f"concat({ROLE}, ' in ', {CITY}, ', ', string(1 + r % 9), {REQUIREMENT})")

UDFS: UdfTable = {
    "cleaned support message": (
        InputSpec(build_dirty_text_sql(TICKET_TEXT), 100_000, seed=121),
        clean_message,
        "string",
    ),
    "access log endpoint": (InputSpec(ACCESS_LOG_LINE, 200_000, seed=122), get_request_endpoint, "string"),
    "years of experience": (InputSpec(JOB_POSTING, 200_000, seed=123), extract_experience_years, "int"),
    "product search terms": (
        InputSpec(build_dirty_text_sql(PRODUCT_TITLE), 150_000, seed=124),
        extract_search_terms,
        "array<string>",
    ),
}
