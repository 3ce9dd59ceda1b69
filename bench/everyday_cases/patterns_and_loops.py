"""Category 3: regular expressions. Category 4: comprehensions and loops."""

import re

from ..case_model import InputSpec
from .shared_inputs import (
    PHRASES,
    REVIEW,
    UdfTable,
    build_choice_sql,
    build_random_int_sql,
    build_string_choice_sql,
)

MENTION = build_choice_sql(1, "NULL", "concat('@user', r % 5000)", "concat('RT @news', r % 50, ':')")
POST_SUFFIX = build_choice_sql(2, "NULL", "'#fail'", "concat('https://example.com/', conv(r, 10, 36))")

POSTS = InputSpec(
    f"concat_ws(' ', {MENTION}, {REVIEW}, {POST_SUFFIX})", 220_000, mean_length=8, has_nulls=True, seed=30
)
REVIEWS = InputSpec(REVIEW, 750_000, mean_length=6, has_nulls=True, seed=31)
TOKENS = InputSpec(f"split(lower({REVIEW}), ' ')", 120_000, mean_length=5, seed=32)
ATTRIBUTES = InputSpec(
    f"concat('color=', {build_string_choice_sql(1, 'red', 'black', 'navy', 'white', 'crème')},"
    f" '; size=', {build_string_choice_sql(2, 'S', 'M', 'L', 'XL')},"
    " '; stock=', r % 300, if(r % 4 = 0, '; sale', ''))",
    300_000,
    mean_length=8,
    has_nulls=True,
    seed=33,
)
READINGS = InputSpec(
    f"transform(sequence(0, {build_random_int_sql(1, 12)}),"
    " k -> if((r + k) % 11 = 0, NULL, pmod(hash(r, k), 400) / 10D))",
    750_000,
    mean_length=7,
    seed=34,
)

STOP_WORDS = {"the", "a", "of"}
NUMBER = re.compile(r"\d+")
LEXICON = {"great": 3, "excellent": 3, "love": 3, "good": 2, "fine": 1, "slow": -1, "bad": -2, "terrible": -3}


def find_first_number(text: str) -> int | None:
    match = NUMBER.search(text)
    return int(match[0]) if match else None


def clean_post(text: str | None) -> str | None:
    if text is None:
        return None
    text = re.sub(r"https?://\S+", "", text.lower())
    text = re.sub(r"[@#]\w+", "", text)
    text = re.sub(r"[^a-z0-9\s]", " ", text)
    return re.sub(r"\s+", " ", text).strip()


def count_capitals(text: str) -> int:
    count = 0
    for letter in text:
        count += letter.isupper()
    return count


def classify_sentiment(review: str | None) -> str:
    if not review:
        return "neutral"
    score = 0
    for word in review.lower().split():
        word = word.strip(".,!?")
        if word in LEXICON:
            score += LEXICON[word]
    if score > 0:
        return "positive"
    return "negative" if score < 0 else "neutral"


def build_ngrams(tokens: list[str], n: int = 2) -> list[str]:
    return [" ".join(tokens[i : i + n]) for i in range(len(tokens) - n + 1)]


def parse_attributes(text: str | None) -> dict[str, str]:
    attributes = {}
    if text:
        for pair in text.split(";"):
            if "=" not in pair:
                continue
            key, value = pair.split("=", 1)
            attributes[key.strip()] = value.strip()
    return attributes


def compute_mean(values: list[float | None]) -> float | None:
    non_null_values = [v for v in values if v is not None]
    if len(non_null_values) == 0:
        return None
    return sum(non_null_values) / len(non_null_values)


UDFS: UdfTable = {
    # Category 3
    "a regular expression": (PHRASES, find_first_number, "bigint"),
    "cleaning a post": (POSTS, clean_post, "string"),
    # Category 4
    "a comprehension": (
        PHRASES,
        lambda t: [w for w in t.lower().split() if w not in STOP_WORDS],
        "array<string>",
    ),
    "a loop": (PHRASES, count_capitals, "int"),
    "a review's sentiment": (REVIEWS, classify_sentiment, "string"),
    "bigrams": (TOKENS, build_ngrams, "array<string>"),
    "pairs to a map": (ATTRIBUTES, parse_attributes, "map<string, string>"),
    "a mean with gaps": (READINGS, compute_mean, "double"),
}
