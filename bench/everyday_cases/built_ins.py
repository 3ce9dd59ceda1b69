"""Category 2: string methods, built-ins, `math`, fields of a Row and lookups in a captured collection."""

import math

from pyspark.sql import Row

from ..case_model import InputSpec
from .shared_inputs import (
    FIRST_NAME,
    LAST_NAME,
    PRICES,
    TIMESTAMP,
    UdfTable,
    build_choice_sql,
    build_random_int_sql,
    build_string_choice_sql,
)

PROVIDER = build_string_choice_sql(
    1, "gmail.com", "Yahoo.com", "outlook.com", "acme.io", "mail.example.org", "uni-koeln.de "
)
BROWSER = build_string_choice_sql(
    1,
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/118.0 Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/16.5 Safari/605.1.15",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 16_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (iPad; CPU OS 15_7 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (Linux; Android 13; SM-A536B) AppleWebKit/537.36 Chrome/117.0 Mobile Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:109.0) Gecko/20100101 Firefox/118.0",
    "Mozilla/5.0 (compatible; Googlebot/2.1)",
    "curl/8.1.2",
)
QUANTITY = build_choice_sql(1, "string(r % 900)", "format_number(r, 0)", "concat(' ', r % 90, ' ')")

CODES = InputSpec(
    "element_at(array('de', 'fr', 'us', 'xx'), int(r % 4) + 1)", 600_000, mean_length=8, seed=12
)
ORDER_LINES = InputSpec(
    "named_struct('sku', string(r), 'units', int(r % 7), 'price', r / 100D)", 250_000, seed=18
)
EMAILS = InputSpec(
    f"if(r % 37 = 0, 'unknown', concat(replace({FIRST_NAME}, ' ', '.'), r % 1000, '@', {PROVIDER}))",
    1_100_000,
    mean_length=5,
    has_nulls=True,
    seed=22,
)
TRIPS = InputSpec(
    f"named_struct('pickup_lat', 40.6D + {build_random_int_sql(1, 30000)} / 1e5,"
    f" 'pickup_lon', -74.1D + {build_random_int_sql(2, 30000)} / 1e5,"
    f" 'dropoff_lat', 40.6D + {build_random_int_sql(3, 30000)} / 1e5,"
    f" 'dropoff_lon', -74.1D + {build_random_int_sql(4, 30000)} / 1e5)",
    300_000,
    mean_length=12,
    seed=23,
)
NAMES = InputSpec(
    f"concat({LAST_NAME}, ', ', {FIRST_NAME})", 1_200_000, mean_length=6, has_nulls=True, seed=24
)
QUANTITIES = InputSpec(
    f"if(r % 23 = 0, {build_string_choice_sql(2, 'N/A', '', '-')}, {QUANTITY})",
    2_000_000,
    has_nulls=True,
    seed=25,
)
DURATIONS = InputSpec("int(r % 14400)", 1_300_000, mean_length=15, seed=26)
USER_AGENTS = InputSpec(BROWSER, 1_100_000, mean_length=8, has_nulls=True, seed=27)
DAYS = InputSpec(f"date_format({TIMESTAMP}, 'MM/dd/yyyy')", 1_800_000, mean_length=12, seed=28)
CARDS = InputSpec(
    "string(4000000000000000 + r * 987654321)", 1_000_000, mean_length=3, has_nulls=True, seed=29
)

COUNTRIES = {"de": "Germany", "fr": "France", "us": "United States"}
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
FREE_PROVIDERS = {"gmail.com", "yahoo.com", "hotmail.com", "outlook.com"}
EARTH_RADIUS_KM = 6371.0


def is_business_email(email: str | None) -> bool:
    if not email or "@" not in email:
        return False
    domain = email.split("@")[-1].strip().lower()
    return domain not in FREE_PROVIDERS


def compute_haversine(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    phi1, phi2 = math.radians(lat1), math.radians(lat2)
    d_phi = phi2 - phi1
    d_lambda = math.radians(lon2 - lon1)
    h = math.sin(d_phi / 2) ** 2 + math.cos(phi1) * math.cos(phi2) * math.sin(d_lambda / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(h))


def compute_trip_distance(trip: Row) -> float:
    return compute_haversine(trip["pickup_lat"], trip["pickup_lon"], trip["dropoff_lat"], trip["dropoff_lon"])


def format_display_name(name: str | None) -> str:
    if name is None:
        return ""
    last, first = name.split(",", 1)
    return (first.strip() + " " + last.strip()).title()


def to_int(value: str | None) -> int | None:
    try:
        return int(value.replace(",", ""))
    except Exception:
        return None


def format_duration(seconds: int) -> str:
    minutes, seconds = divmod(seconds, 60)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{seconds:02d}"


def classify_device(user_agent: str | None) -> str:
    ua = str(user_agent).lower()
    if "bot" in ua or ua.startswith("curl"):
        return "Bot"
    elif "ipad" in ua:
        return "Tablet"
    elif "iphone" in ua or "android" in ua:
        return "Mobile"
    elif "windows" in ua or "macintosh" in ua or "linux" in ua:
        return "Desktop"
    else:
        return "Unknown"


def mask_value(value: str | None, visible_length: int = 4, symbol: str = "*") -> str | None:
    if value is None or len(value) <= visible_length:
        return value
    return symbol * (len(value) - visible_length) + value[-visible_length:]


UDFS: UdfTable = {
    "a look-up in a dict": (CODES, lambda code: COUNTRIES.get(code, "other"), "string"),
    "parsing a price": (PRICES, lambda text: float(text.strip().lstrip("$")), "double"),
    "fields of a struct": (ORDER_LINES, lambda line: round(line.units * line.price, 2), "double"),
    "an email's domain": (EMAILS, is_business_email, "boolean"),
    "a trip's distance": (TRIPS, compute_trip_distance, "double"),
    "tidying a name": (NAMES, lambda name: format_display_name(name), "string"),
    "a forgiving cast": (QUANTITIES, to_int, "int"),
    "formatting a duration": (DURATIONS, format_duration, "string"),
    "a user agent's device": (USER_AGENTS, classify_device, "string"),
    "a month's name": (DAYS, lambda day: MONTHS[int(day.split("/")[0]) - 1], "string"),
    "masking a card": (CARDS, mask_value, "string"),
}
