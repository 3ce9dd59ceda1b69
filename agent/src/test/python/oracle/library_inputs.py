"""Random text, regular expressions, date formats, JSON documents, dates and decimals."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal

TIME_ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "Europe/Dublin"]
TRANSITION_TIMESTAMPS = [1615705200, 1636264800, 1617462000, 1633188600, 1635642000]
"""Changes to or from daylight saving time in those zones."""

ASCII_FRAGMENTS = [*"aaabbAB  \n1_-.,k", "ab", "12", "\r\n"]
UNICODE_FRAGMENTS = [*"éÉßΣσςİıſKж٣²中😀𝐀\u0301\u00a0\u2028\uffff\u1c90", "ΟΣ", "e\u0301", "ǅ", "ﬁ"]

REGEX_ATOMS = [
    *"aaabbA1 _-é😀Σk.",
    *r"\d \D \w \W \s \S \n \. [ab] [^a] [a-z] [^\W\d] [\W_] [^\s,]".split(),
    *r"[à-ž] [\U0001F600-\U0001F64F] [^\x00-\x7f]".split(),
]
REGEX_ANCHORS = ["^", "$", r"\b", r"\A", r"\Z", "(?<=a)", r"(?<!\w)", "(?<=.)", r"\B", r"\1"]
REGEX_GROUPS = ["({})", "({})", "(?:{})", "(?={})", "(?!{})", "(?i:{})"]
QUANTIFIERS = ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{2,}"]

DATE_FORMATS = [
    *["%Y-%m-%d", "%d/%m/%Y", "%Y%m%d", "%b %d, %Y", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%H:%M"],
    *["%A %d %B %y %I:%M %p", "%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M+05:30"],
]
JSON_SCALARS = [None, True, False, 0, -7, 2**63, 1.5, -0.0, 1e22, 1 / 3, float("nan"), "\ud800", '\x7f\t\\"']


def generate_text(random):
    fragments = ASCII_FRAGMENTS + (UNICODE_FRAGMENTS if random.random() < 0.5 else [])
    return "".join(random.choices(fragments, k=random.randrange(9)))


def generate_regex(random):
    """Return a pattern, which may be invalid or outside the supported subset."""

    def generate_alternatives(depth):
        branch_count = random.choice([1, 1, 1, 2, 3])
        return "|".join(
            "".join(generate_item(depth) for _ in range(random.choice([0, 1, 1, 1, 2, 2, 3])))
            for _ in range(branch_count)
        )

    def generate_item(depth):
        sample = random.random()
        if sample < 0.12:
            return random.choice(REGEX_ANCHORS)
        if sample < 0.4 and depth < 2:
            return random.choice(REGEX_GROUPS).format(generate_alternatives(depth + 1)) + random.choice(
                QUANTIFIERS
            )
        return random.choice(REGEX_ATOMS) + random.choice(QUANTIFIERS)

    return random.choice(["", "", "", "(?i)", "(?m)", "(?s)", "(?a)", "(?ai)"]) + generate_alternatives(0)


def generate_date_format(random):
    if random.random() < 0.6:
        return random.choice(DATE_FORMATS)
    directives = random.sample("YymdjHIMSfpBbAauwUWVGz%", random.randint(1, 4))
    return "".join(f"%{directive}{random.choice(['', '-', ' ', '/'])}" for directive in directives)


def generate_datetime(random):
    year = random.choice([2020, 2021, 2021, 2024, 1969, 1970, 1900, 2069, random.randint(1, 9999)])
    start = datetime(year, 1, 1) + timedelta(days=random.choice([0, 2, 58, 59, 364, random.randrange(365)]))
    seconds = random.choice([0, 43200, 86399, random.randrange(86400)])
    return start + timedelta(
        seconds=seconds, microseconds=random.choice([0, 0, 1000, random.randrange(10**6)])
    )


def generate_date(random):
    return date.fromordinal(generate_datetime(random).toordinal())


def generate_local_datetime(random):
    """Return a timestamp argument, often near a change of the local zone's offset."""
    seconds = random.choice(
        [
            random.choice(TRANSITION_TIMESTAMPS) + 900 * random.randint(-8, 8),
            random.randrange(-(10**8), 2 * 10**9),
        ]
    )
    return datetime.fromtimestamp(seconds).replace(microsecond=random.choice([0, 999_999]))


def generate_date_text(random, date_format=None):
    value = generate_datetime(random)
    text = value.strftime(
        (date_format or random.choice(DATE_FORMATS)).replace("%z", random.choice(["Z", "-0330", "+01:00"]))
    )
    return _corrupt_text(
        random, random.choice([text, text, text, text.lower(), text.replace("0", "")]), "0123469 -:/TZ٣"
    )


def generate_document(random):
    def generate_value(depth):
        sample = random.random()
        if sample < 0.4 and depth < 3:
            items = [generate_value(depth + 1) for _ in range(random.randrange(4))]
            return items if sample < 0.15 else {generate_text(random)[:2]: item for item in items}
        return generate_text(random) if sample < 0.7 else random.choice(JSON_SCALARS)

    value = generate_value(0)
    text = json.dumps(
        value,
        indent=random.choice([None, 1]),
        ensure_ascii="\\ud800" in ascii(value) or random.random() < 0.5,
    )
    return _corrupt_text(random, text, "{}[]\",:\\01.eE-+ \t\x0c\x00/'u\ufeff")


def build_decimal_generator(precision, scale):
    def generate_decimal(random):
        bound = 10 ** random.randint(1, precision) - 1
        unscaled_value = random.choice(
            [0, 5, 125 * 10 ** (scale - 2), *[random.randint(-bound // 4, bound)] * 5]
        )
        return Decimal(f"{unscaled_value}E-{scale}")

    return generate_decimal


def generate_bytes(random):
    return generate_text(random).encode()[random.choice([0, 0, 0, 1]) :]


def _corrupt_text(random, text, characters):
    """Insert, replace or delete a character of three texts in ten."""
    if random.random() < 0.7:
        return text
    index = random.randrange(len(text) + 1)
    return text[:index] + random.choice(["", *characters]) + text[index + random.randrange(2) :]
