"""UDFs that use `datetime`."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from pyspark.sql import Row

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import TIMESTAMP, UdfTable, build_random_int_sql
from .input_sql import (
    build_dirty_sql,
    build_dirty_text_sql,
    build_struct_sql,
)

DATE_FORMATS = ["%Y-%m-%d", "%m/%d/%Y", "%d %b %Y"]
SAS_EPOCH = date(1960, 1, 1)
SNAPSHOT_DATE = date(2024, 6, 30)


def standardize_date(value: str | None) -> str | None:
    if not value:
        return None
    for date_format in DATE_FORMATS:
        try:
            return datetime.strptime(value.strip(), date_format).date().isoformat()
        except ValueError:
            continue
    return None


def convert_sas_date(days: float | None) -> date | None:
    return SAS_EPOCH + timedelta(days=int(days)) if days else None


def get_week_start(event_time: datetime | None) -> str | None:
    if event_time is None:
        return None
    monday = event_time - timedelta(days=event_time.weekday())
    return monday.strftime("%Y%m%d")


def count_overdue_days(invoice: Row) -> int | None:
    if invoice.issued_on is None:
        return None
    due_date: date = invoice.issued_on + timedelta(days=invoice.terms)
    end_date: date = invoice.paid_on or SNAPSHOT_DATE
    return max((end_date - due_date).days, 0)


DATE_TEXT = build_dirty_text_sql(
    f"CASE WHEN r % 10 < 7 THEN date_format({TIMESTAMP}, 'yyyy-MM-dd') "
    f"WHEN r % 10 < 9 THEN date_format({TIMESTAMP}, 'MM/dd/yyyy') "
    f"ELSE date_format({TIMESTAMP}, 'dd MMM yyyy') END",
    "0000-00-00",
    "2021年3月4日",
)
SAS_DAYS = build_dirty_sql("double(20000 + r % 3500)", "NULL", "double(0)")
ISSUE_DATE = "date_add(DATE '2023-01-01', int(r % 450))"
INVOICE = build_struct_sql(
    issued_on=build_dirty_sql(ISSUE_DATE, "NULL", "DATE '1970-01-01'"),
    terms=f"15 * (1 + {build_random_int_sql(1, 4)})",
    paid_on=f"if(r % 7 = 0, NULL, date_add({ISSUE_DATE}, {build_random_int_sql(2, 75)}))",
)

UDFS: UdfTable = {
    "mixed date formats": (InputSpec(DATE_TEXT, 60_000, seed=125), standardize_date, "string"),
    "SAS day number": (InputSpec(SAS_DAYS, 400_000, seed=126), convert_sas_date, "date"),
    "week partition key": (InputSpec(TIMESTAMP, 150_000, has_nulls=True, seed=127), get_week_start, "string"),
    "invoice days overdue": (InputSpec(INVOICE, 150_000, seed=128), count_overdue_days, "int"),
}
