"""UDFs over numbers, structs and arrays: arithmetic, conditionals, lookups and loops."""

from __future__ import annotations

import math

from pyspark.sql import Row

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import UdfTable, build_random_int_sql
from .input_sql import (
    CITY,
    build_choice_from_text_sql,
    build_dirty_sql,
    build_dirty_text_sql,
    build_double_sql,
    build_struct_sql,
)

CREDIT_BANDS = [(800, "Exceptional"), (740, "Very Good"), (670, "Good"), (580, "Fair")]
USD_RATES = {"USD": 1.0, "EUR": 1.08, "GBP": 1.27, "JPY": 0.0067, "INR": 0.012, "BRL": 0.2}
HIGH_RISK_CHANNELS = {"web", "phone"}
FREE_SHIPPING_THRESHOLD = 150


def get_credit_band(score: int | None) -> str:
    if score is None or not 300 <= score <= 850:
        return "Unknown"
    for minimum, band in CREDIT_BANDS:
        if score >= minimum:
            return band
    return "Poor"


def format_duration(seconds: int | None) -> str | None:
    if seconds is None or seconds < 0:
        return None
    minutes, secs = divmod(seconds, 60)
    hours = minutes // 60
    if hours > 0:
        return f"{hours}h {minutes % 60:02d}m"
    return f"{minutes}m {secs:02d}s"


def scale_reading(value: float | None, low: float = -20.0, high: float = 60.0) -> float | None:
    if value is None or value == -9999:
        return None
    return (min(max(value, low), high) - low) / (high - low)


def convert_to_usd(payment: Row) -> float | None:
    if payment.amount is None or not payment.currency:
        return None
    rate = USD_RATES.get(payment.currency.strip().upper())
    if rate is None:
        return None
    return round(float(payment.amount) * rate, 2)


def calculate_shipping_fee(order: Row | None) -> float:
    if order is None or order["total"] >= FREE_SHIPPING_THRESHOLD:
        return 0.0
    fee = 4.99
    if order["weight_kg"] > 2:
        fee += math.ceil(order["weight_kg"] - 2) * 1.25
    if order["service"] == "express":
        fee = fee * 1.5
    return fee


def is_suspicious_transaction(txn: Row) -> bool:
    points = 0
    if txn.amount > 2000:
        points += 2
    if txn.hour < 6 or txn.hour >= 23:
        points += 1
    if txn.channel in HIGH_RISK_CHANNELS:
        points += 1
    if txn.city is not None and txn.city != txn.home_city:
        points += 1
    return points >= 3


def compute_sample_stddev(values: list[float | None] | None) -> float | None:
    if values is None:
        return None
    valid = [v for v in values if v is not None]
    if len(valid) < 2:
        return None
    mean = sum(valid) / len(valid)
    return math.sqrt(sum((v - mean) * (v - mean) for v in valid) / (len(valid) - 1))


def find_longest_streak(daily_logins: list[int] | None) -> int:
    if daily_logins is None:
        return 0
    longest = current = 0
    for count in daily_logins:
        if count > 0:
            current += 1
            longest = max(longest, current)
        else:
            current = 0
    return longest


def build_address_line(address: Row) -> str:
    parts = [address.street, address.city, address.postcode]
    return ", ".join([part.strip() for part in parts if part and part.strip()])


CREDIT_SCORE = build_dirty_sql(f"450 + {build_random_int_sql(1, 401)}", "NULL", "0", "9999")
CALL_SECONDS = build_dirty_sql(build_random_int_sql(1, 6000), "NULL", "-1")
READING = build_dirty_sql(build_double_sql(1, -25, 65), "NULL", "double(-9999)")
PAYMENT = build_struct_sql(
    amount=build_double_sql(1, 1, 900),
    currency=build_dirty_text_sql(build_choice_from_text_sql(2, "USD|USD|EUR|GBP|JPY|INR|BRL"), "eur ", "€"),
)
ORDER = build_struct_sql(
    total=build_double_sql(1, 5, 200),
    weight_kg=build_double_sql(2, 0, 9),
    service=build_choice_from_text_sql(3, "standard|standard|express"),
)
TRANSACTION = build_struct_sql(
    amount=build_double_sql(1, 1, 2500),
    hour=build_random_int_sql(2, 24),
    channel=build_choice_from_text_sql(3, "pos|pos|web|atm|phone"),
    city=build_dirty_text_sql(f"if(r % 5 = 0, 'Lisbon', {CITY})"),
    home_city=CITY,
)
INDEXES = f"sequence(1, 4 + {build_random_int_sql(1, 9)})"
LATENCIES = build_dirty_sql(
    f"transform({INDEXES}, k -> double(pmod(hash(r, k, 2), 5000)) / 10)",
    "NULL",
    "array(double(NULL), double(12.5))",
)
DAILY_LOGINS = build_dirty_sql(f"transform({INDEXES}, k -> pmod(hash(r, k, 2), 3))", "NULL", "array(-1)")
STREET_NAME = build_choice_from_text_sql(1, "Main St|Oak Avenue|High Street|Rua São João|Park Road|銀座通り")
ADDRESS = build_struct_sql(
    street=build_dirty_text_sql(f"concat(string(1 + r % 400), ' ', {STREET_NAME})", " 7 Elm St  "),
    city=CITY,
    postcode="lpad(string(r % 100000), 5, '0')",
)

UDFS: UdfTable = {
    "credit score band": (InputSpec(CREDIT_SCORE, 600_000, seed=101), get_credit_band, "string"),
    "call duration label": (InputSpec(CALL_SECONDS, 500_000, seed=102), format_duration, "string"),
    "scaled sensor reading": (InputSpec(READING, 600_000, seed=103), scale_reading, "double"),
    "payment in USD": (InputSpec(PAYMENT, 250_000, seed=104), convert_to_usd, "double"),
    "order shipping fee": (
        InputSpec(ORDER, 250_000, has_nulls=True, seed=105),
        calculate_shipping_fee,
        "double",
    ),
    "fraud rule": (InputSpec(TRANSACTION, 200_000, seed=106), is_suspicious_transaction, "boolean"),
    "latency deviation": (InputSpec(LATENCIES, 150_000, seed=107), compute_sample_stddev, "double"),
    "longest login streak": (InputSpec(DAILY_LOGINS, 200_000, seed=108), find_longest_streak, "int"),
    "address line": (InputSpec(ADDRESS, 200_000, seed=109), build_address_line, "string"),
}
