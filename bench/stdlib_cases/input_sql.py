"""Helpers that build SQL for the inputs of this package, and the expressions that several modules use."""

from ..everyday_cases.shared_inputs import build_choice_sql, build_random_int_sql, build_string_choice_sql

DIRTY_PERCENTAGE = 7


def build_dirty_sql(clean_sql: str, *dirty_sqls: str) -> str:
    """Return SQL for one of `dirty_sqls` in DIRTY_PERCENTAGE percent of the elements, else `clean_sql`."""
    is_dirty = f"{build_random_int_sql(900, 100)} < {DIRTY_PERCENTAGE}"
    return f"if({is_dirty}, {build_choice_sql(901, *dirty_sqls)}, {clean_sql})"


def build_dirty_text_sql(clean_sql: str, *malformed_strings: str) -> str:
    """Return SQL like `build_dirty_sql`, with null, an empty string, spaces and `malformed_strings`."""
    return build_dirty_sql(clean_sql, "NULL", "''", "'  '", *(f"'{string}'" for string in malformed_strings))


def build_double_sql(salt: int, lower_bound: int, upper_bound: int) -> str:
    """Return SQL for a random double in [lower_bound, upper_bound), in steps of 0.01."""
    hundredths = build_random_int_sql(salt, (upper_bound - lower_bound) * 100)
    return f"(double({hundredths} + ({lower_bound * 100})) / 100)"


def build_struct_sql(**field_sqls: str) -> str:
    """Return SQL for a struct whose field names are the keywords."""
    fields = ", ".join(f"'{name}', {sql}" for name, sql in field_sqls.items())
    return f"named_struct({fields})"


def build_choice_from_text_sql(salt: int, choices: str) -> str:
    """Return SQL that randomly selects one of the strings that `|` separates in `choices`."""
    return build_string_choice_sql(salt, *choices.split("|"))


CITY = build_choice_from_text_sql(
    201, "New York|London|São Paulo|Berlin|Chicago|Zürich|Mumbai|東京|Toronto|Sydney|San Jose|Madrid"
)
PRODUCT_TITLE = "concat_ws(' ', {}, {}, {})".format(
    build_choice_from_text_sql(202, "Acme|NORTHWIND|Contoso|Fabrikam|Globex|Initech|Crème & Co|Umbra"),
    build_choice_from_text_sql(
        203, "Wireless Mouse|cotton t-shirt|Steel Water Bottle|USB-C cable|Desk Lamp|running shoes|Yoga Mat"
    ),
    build_choice_from_text_sql(
        204,
        "(2 Pack)|- Black|for Men and Women|XL|with a 2 year warranty|Refurbished|500 ml|- White, Large"
        "|for the Home Office|2024 Edition|NEW 🔥|日本製",
    ),
)
TICKET_TEXT = "concat({}, ' ', {}, ' ', {})".format(
    build_choice_from_text_sql(205, "Hi,|Hello team,|URGENT:|Good morning.|@support|Hi again,|FYI|Olá,"),
    build_choice_from_text_sql(
        206,
        "I was charged twice on my last invoice.|my password reset link has expired."
        "|the package has not arrived yet!|the app shows an error on startup.|can I change my plan?"
        "|I need a refund for order 48213.|the tracking page is blank.|I cannot login since Monday.",
    ),
    build_choice_from_text_sql(
        207,
        "Thanks|Please help #fail|Regards, Sam|Call me back today|See https://example.com/t/81"
        "|Sent from my phone|Thank you!|Any update? #support #waiting|Best, Renée|Thanks 🙏|Спасибо",
    ),
)
