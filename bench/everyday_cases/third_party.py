"""Category 6: third-party libraries, ML vectors and I/O."""

import tempfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytz
from dateutil import parser
from dateutil.relativedelta import relativedelta
from pyspark.ml.linalg import Vectors
from pyspark.sql import Row

from ..case_model import InputSpec
from .shared_inputs import (
    TIMESTAMP,
    UdfTable,
    build_choice_sql,
    build_random_int_sql,
    build_string_choice_sql,
)


def build_random_doubles_sql(size: int | str, scale: float = 1.0) -> str:
    """Return SQL for an array of `size` random doubles from zero to `scale`."""
    return f"transform(sequence(1, {size}), k -> pmod(hash(r, k), 10000) * {scale}D / 10000)"


DATE_FORMAT = build_string_choice_sql(
    1, "yyyy-MM-dd", "MM/dd/yyyy", "MMM d, yyyy", "d MMMM yyyy HH:mm", "yyyy-MM-dd HH:mm:ss"
)
ZONE = build_string_choice_sql(
    1, "America/New_York", "America/Los_Angeles", "Europe/Berlin", "Asia/Kolkata", "Asia/Tokyo"
)
LINE_COUNT = build_choice_sql(1, "8", "16", "32")

VECTORS = InputSpec("transform(sequence(1, 8), k -> r % (k + 9) / 7D)", 100_000, mean_length=10, seed=17)
EMBEDDINGS = InputSpec(build_random_doubles_sql(32), 200_000, mean_length=5, has_nulls=True, seed=37)
LATENCIES = InputSpec(
    build_random_doubles_sql(f"3 + {build_random_int_sql(0, 12)}", 250), 90_000, mean_length=6, seed=38
)
PROBABILITIES = InputSpec(build_random_doubles_sql(5), 500_000, seed=39)
FEATURES = InputSpec(build_random_doubles_sql(4, 8), 200_000, mean_length=12, seed=40)
TERM_COUNTS = InputSpec(
    "named_struct('size', 20, 'indices', array(int(r % 5), int(5 + r % 7), int(12 + r % 8)),"
    f" 'values', {build_random_doubles_sql(3, 4)})",
    60_000,
    mean_length=8,
    seed=41,
)
MIXED_DATES = InputSpec(
    f"if(r % 41 = 0, 'not recorded', date_format({TIMESTAMP}, {DATE_FORMAT}))",
    55_000,
    mean_length=5,
    has_nulls=True,
    seed=42,
)
LOGINS = InputSpec(f"named_struct('at', 1600000000 + r * 97, 'zone', {ZONE})", 140_000, seed=43)
BIRTHDAYS = InputSpec(
    "date_add(DATE'1945-01-01', int(r % 22000))", 170_000, mean_length=4, has_nulls=True, seed=44
)
ORDER_DATES = InputSpec(
    "string(date_add(DATE'2018-01-01', int(r % 2500)))", 200_000, mean_length=8, has_nulls=True, seed=45
)
UPLOADS = InputSpec(
    f"encode(array_join(transform(sequence(1, {LINE_COUNT}),"
    " k -> concat(k, ',', pmod(hash(r, k), 5000) / 100D)), chr(10)), 'UTF-8')",
    8_000,
    mean_length=3,
    seed=46,
)

WEIGHTS = np.linspace(0, 1, 8)
QUERY_VECTOR = np.cos(np.arange(32))
CENTERS = [
    Vectors.dense(1.0, 2.0, 1.5, 0.5),
    Vectors.dense(4.0, 4.0, 3.5, 4.5),
    Vectors.dense(7.0, 5.5, 6.0, 7.0),
]
REFERENCE_DATE = date(2024, 1, 1)


def compute_cosine_similarity(embedding: list[float] | None) -> float | None:
    if embedding is None:
        return None
    vector = np.array(embedding)
    norms = np.linalg.norm(vector) * np.linalg.norm(QUERY_VECTOR)
    if norms == 0:
        return 0.0
    return float(vector.dot(QUERY_VECTOR) / norms)


def compute_distance_to_center(features: list[float]) -> float:
    point = Vectors.dense(features)
    return float(min(point.squared_distance(center) for center in CENTERS) ** 0.5)


def to_dense(counts: Row) -> list[float]:
    return Vectors.sparse(counts["size"], counts["indices"], counts["values"]).toArray().tolist()


def normalize_date(text: str | None) -> str | None:
    if text is None:
        return None
    try:
        return parser.parse(text).strftime("%Y-%m-%d")
    except (ValueError, OverflowError):
        return None


def get_local_hour(login: Row) -> int:
    login_time = datetime.fromtimestamp(login.at, pytz.utc)
    return login_time.astimezone(pytz.timezone(login.zone)).hour


def get_quarter_end(day: str | None) -> date | None:
    if pd.isnull(day):
        return None
    return (pd.Timestamp(day) + pd.offsets.QuarterEnd(0)).date()


def find_max_in_upload(content: bytes) -> float:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.write(content)
        file.flush()
        table = np.loadtxt(file.name, delimiter=",")
    return float(table[:, 1].max())


UDFS: UdfTable = {
    "a NumPy score": (VECTORS, lambda vector: float(np.dot(vector, WEIGHTS)), "double"),
    "a NumPy vector": (VECTORS, lambda vector: (np.array(vector) * WEIGHTS).tolist(), "array<double>"),
    "a NumPy similarity": (EMBEDDINGS, compute_cosine_similarity, "double"),
    "a NumPy median": (LATENCIES, lambda values: round(float(np.median(values)), 2), "double"),
    "a NumPy class": (PROBABILITIES, lambda probabilities: int(np.argmax(probabilities)), "int"),
    "a dense ML vector": (FEATURES, compute_distance_to_center, "double"),
    "a sparse ML vector": (TERM_COUNTS, to_dense, "array<double>"),
    "dateutil's parser": (MIXED_DATES, normalize_date, "string"),
    "relativedelta": (
        BIRTHDAYS,
        lambda birth_date: relativedelta(REFERENCE_DATE, birth_date).years if birth_date else None,
        "int",
    ),
    "pytz": (LOGINS, get_local_hour, "int"),
    "a pandas offset": (ORDER_DATES, get_quarter_end, "date"),
    "a temporary file": (UPLOADS, find_max_in_upload, "double"),
}
