"""UDFs over text: string methods, built-ins, lookups and loops."""

from __future__ import annotations

from ..case_model import InputSpec
from ..everyday_cases.shared_inputs import FIRST_NAME, LAST_NAME, UdfTable
from .input_sql import (
    CITY,
    PRODUCT_TITLE,
    TICKET_TEXT,
    build_choice_from_text_sql,
    build_dirty_text_sql,
    build_double_sql,
)

SIZE_UNITS = {"KB": 1024, "MB": 1024 * 1024, "GB": 1024 * 1024 * 1024}
LEGAL_SUFFIXES = ["inc", "llc", "ltd", "gmbh", "corp", "co", "sa"]
QUEUE_KEYWORDS = {
    "billing": ["invoice", "refund", "charged"],
    "account": ["password", "login"],
    "shipping": ["package", "tracking", "delivery"],
}


def detect_platform(user_agent: str | None) -> str:
    if not user_agent:
        return "unknown"
    ua = user_agent.lower()
    if "bot" in ua or "spider" in ua:
        return "bot"
    elif "iphone" in ua or "ipad" in ua:
        return "ios"
    elif "android" in ua:
        return "android"
    elif "windows" in ua or "macintosh" in ua:
        return "desktop"
    else:
        return "other"


def parse_file_size(size: str) -> int | None:
    try:
        number, unit = size.strip().split(" ")
        return int(float(number) * SIZE_UNITS[unit.upper()])
    except Exception:
        return None


def get_version_code(version: str | None) -> int:
    if version is None:
        return -1
    try:
        parts = version.lstrip("v").split("-")[0].split(".")
        return int(parts[0]) * 10000 + int(parts[1]) * 100 + int(parts[2])
    except (ValueError, IndexError):
        return -1


def normalize_company_name(name: str | None) -> str | None:
    if name is None:
        return None
    words = name.lower().replace(".", "").replace(",", " ").replace("&", "and").split()
    if len(words) > 1 and words[-1] in LEGAL_SUFFIXES:
        words = words[:-1]
    return " ".join(words)


def route_ticket(body: str | None) -> str:
    body = (body or "").lower()
    for queue, keywords in QUEUE_KEYWORDS.items():
        if any(keyword in body for keyword in keywords):
            return queue
    return "general"


def truncate_title(title: str | None, max_length: int = 32) -> str:
    if title is None:
        return ""
    title = title.strip()
    if len(title) <= max_length:
        return title
    return title[: max_length - 3].rsplit(" ", 1)[0] + "..."


def get_file_extension(path: str | None) -> str | None:
    if path is None or path.endswith("/"):
        return None
    file_name = path.split("/")[-1]
    if "." not in file_name:
        return None
    return file_name[file_name.rfind(".") + 1 :].lower()


def pad_zip_code(zip_code: str | None) -> str | None:
    if zip_code is None:
        return None
    zip_code = str(zip_code).strip().split("-")[0]
    return zip_code.zfill(5) if zip_code.isdigit() and len(zip_code) <= 5 else None


def compute_check_digit(digits: str) -> int:
    total = 0
    for index, digit in enumerate(digits):
        total += int(digit) * (3 if index % 2 else 1)
    return (10 - total % 10) % 10


def is_valid_ean(barcode: str | None) -> bool:
    if not barcode or len(barcode) != 13 or not barcode.isdigit():
        return False
    return compute_check_digit(barcode[:12]) == int(barcode[12])


def split_genres(genres: str | None) -> list[str]:
    if genres is None or genres == "(no genres listed)":
        return []
    return sorted({genre.strip().title() for genre in genres.split(";") if genre.strip() != ""})


def format_citation_name(full_name: str | None) -> str | None:
    if full_name is None or len(full_name.strip()) == 0:
        return None
    names = full_name.split()
    if len(names) == 1:
        return names[0].capitalize()
    initials = ""
    for name in names[:-1]:
        initials += name[0].upper() + "."
    return f"{names[-1].capitalize()}, {initials}"


BROWSER = build_choice_from_text_sql(
    1,
    "(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/"
    "|(iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 Version/"
    "|(Linux; Android 14; Pixel 8) AppleWebKit/537.36 Chrome/|(X11; Linux x86_64) Gecko/20100101 Firefox/"
    "|(Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Safari/|(compatible) Googlebot/",
)
USER_AGENT = build_dirty_text_sql(
    f"concat('Mozilla/5.0 ', {BROWSER}, string(r % 130), '.0')", "-", "微信/8.0"
)
SIZE_UNIT = build_choice_from_text_sql(1, "KB|MB|MB|GB|kb")
FILE_SIZE = build_dirty_text_sql(f"concat(string({build_double_sql(2, 1, 999)}), ' ', {SIZE_UNIT})", "1,5 Мб")
VERSION = build_dirty_text_sql(
    "concat(if(r % 4 = 0, 'v', ''), string(r % 9), '.', string(r % 23), '.', string(r % 13), "
    "if(r % 11 = 0, '-beta', ''))",
    "2.1",
    "Varies with device",
)
COMPANY_SUFFIX = build_choice_from_text_sql(
    1, ", Inc.| LLC| Ltd.| GmbH| & Sons| Holdings Corp| S.A.| 株式会社"
)
COMPANY = build_dirty_text_sql(f"concat({LAST_NAME}, {COMPANY_SUFFIX})", " ACME   inc ")
EXTENSION = build_choice_from_text_sql(1, "csv|parquet|JSON|csv.gz|pdf|JPG")
FILE_PATH = build_dirty_text_sql(
    f"concat('landing/', {CITY}, '/export_', string(r), '.', {EXTENSION})", "landing/", "landing/_SUCCESS"
)
ZIP_CODE = build_dirty_text_sql(
    "concat(string(501 + r % 99000), if(r % 6 = 0, '-1234', ''))", "〒100", " 2139 "
)
# The weighted sum of the first 12 digits is 19 + 4 * sum(EAN_DIGITS), since each occurs twice in a row.
EAN_DIGITS = ["int(r % 10)", "int(r div 10 % 10)", "int(r div 100 % 10)", "int(r div 1000 % 10)"]
EAN = build_dirty_text_sql(
    "concat('4005', {}, string(pmod(-19 - 4 * ({}), 10)))".format(
        ", ".join(f"repeat(string({digit}), 2)" for digit in EAN_DIGITS), " + ".join(EAN_DIGITS)
    ),
    "4.00512E+12",
    "4005000000007",
)
GENRE_NAMES = "Drama|Comedy|action|Sci-Fi|Thriller|romance| Crime|Documentary|Horror|comédie|アニメ"
GENRES = build_dirty_text_sql(
    "concat_ws(';', {}, {}, if(r % 2 = 0, {}, NULL))".format(
        *(build_choice_from_text_sql(salt, GENRE_NAMES) for salt in (1, 2, 3))
    ),
    "(no genres listed)",
)
AUTHOR = build_dirty_text_sql(f"concat({FIRST_NAME}, ' ', {LAST_NAME})", "王伟", " ann   lee ")

UDFS: UdfTable = {
    "client platform": (InputSpec(USER_AGENT, 300_000, seed=110), detect_platform, "string"),
    "file size in bytes": (InputSpec(FILE_SIZE, 400_000, seed=111), parse_file_size, "bigint"),
    "app version code": (InputSpec(VERSION, 400_000, seed=112), get_version_code, "int"),
    "company match key": (InputSpec(COMPANY, 300_000, seed=113), normalize_company_name, "string"),
    "ticket queue": (InputSpec(build_dirty_text_sql(TICKET_TEXT), 200_000, seed=114), route_ticket, "string"),
    "truncated title": (
        InputSpec(build_dirty_text_sql(PRODUCT_TITLE), 400_000, seed=115),
        truncate_title,
        "string",
    ),
    "path extension": (InputSpec(FILE_PATH, 400_000, seed=116), get_file_extension, "string"),
    "five-digit ZIP code": (InputSpec(ZIP_CODE, 500_000, seed=117), pad_zip_code, "string"),
    "EAN-13 validation": (InputSpec(EAN, 150_000, seed=118), is_valid_ean, "boolean"),
    "distinct genres": (InputSpec(GENRES, 200_000, seed=119), split_genres, "array<string>"),
    "citation name": (InputSpec(AUTHOR, 300_000, seed=120), format_citation_name, "string"),
}
