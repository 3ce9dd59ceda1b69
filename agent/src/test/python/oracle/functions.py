"""Generates Python functions from the grammar. Each `generate_` function returns source and parameters."""

import re
import textwrap

from .grammar import LEAVES, PRODUCTIONS, STATEMENTS
from .inputs import PARAMETERS
from .library_grammar import TEXT_FORMS
from .library_inputs import generate_date_format, generate_regex

PLACEHOLDER = re.compile(r"<(v:)?([a-z]+)>")
RESULT_NONTERMINALS = [
    *["int", "float", "str", "bool", "number"] * 3,
    *["any", "ints", "floats", "words", "tuple", "dict"],
]
GENERATED_LITERALS = {"regex": generate_regex, "format": generate_date_format}
ERROR_CLASSES = [
    *["json.JSONDecodeError", "UnicodeDecodeError", "UnicodeEncodeError", "decimal.InvalidOperation"],
    *[
        "ValueError",
        "TypeError",
        "KeyError",
        "IndexError",
        "AttributeError",
        "ZeroDivisionError",
        "Exception",
    ],
]
WRONG_TYPE_PROBABILITY = 0.02
NON_RECURSIVE_PRODUCTION_COUNT = 7
"""`any` and `number` have no leaves. This many of their first productions end the recursion soon."""


class SourceGenerator:
    """Expands the grammar at random. If `is_minimal`, it uses the first two leaves wherever there are any."""

    def __init__(self, random, is_minimal=False):
        self.random = random
        self.is_minimal = is_minimal
        self.locals_by_nonterminal = {}
        self.result_nonterminal = random.choice(RESULT_NONTERMINALS)

    def generate_expression(self, nonterminal, max_depth):
        random = self.random
        if nonterminal in GENERATED_LITERALS:
            simple_literal = {"regex": r"(a|\d)b?", "format": "%Y%m"}[nonterminal]
            return repr(simple_literal if self.is_minimal else GENERATED_LITERALS[nonterminal](random))
        if self.is_minimal and nonterminal in LEAVES:
            return random.choice(LEAVES[nonterminal][:2])
        if max_depth > 0 and nonterminal != "small" and random.random() < WRONG_TYPE_PROBABILITY:
            nonterminal = random.choice(["str", "float", "bool", "words"])
        if self.locals_by_nonterminal.get(nonterminal) and random.random() < 0.4:
            return random.choice(self.locals_by_nonterminal[nonterminal])
        if nonterminal in LEAVES and (
            max_depth <= 0 or nonterminal not in PRODUCTIONS or random.random() < 0.25
        ):
            return f"({random.choice(LEAVES[nonterminal])})"
        productions = PRODUCTIONS[nonterminal]
        if max_depth <= 0 and nonterminal != "spec":
            productions = productions[:NON_RECURSIVE_PRODUCTION_COUNT]
        return f"({self.expand_placeholders(random.choice(productions), max_depth - 1)})"

    def expand_placeholders(self, production, max_depth, block_depth=0):
        assigned_locals = []

        def declare_assigned_locals():
            for nonterminal, name in assigned_locals:
                self.locals_by_nonterminal.setdefault(nonterminal, []).append(name)

        def expand_placeholder(match):
            is_assignment_target, nonterminal = match.groups()
            if is_assignment_target:
                name = f"{nonterminal}{self.random.randrange(2)}"
                assigned_locals.append((nonterminal, name))
                return name
            if nonterminal == "block":
                declare_assigned_locals()
                return textwrap.indent(self.generate_block(block_depth + 1), "    ")
            return self.generate_expression(
                self.result_nonterminal if nonterminal == "result" else nonterminal, max_depth
            )

        source = PLACEHOLDER.sub(expand_placeholder, production)
        declare_assigned_locals()
        return source

    def generate_block(self, block_depth):
        statements = [statement for statement in STATEMENTS if block_depth < 2 or "<block>" not in statement]
        statement_count = self.random.randint(1, 2 if block_depth else 3)
        return "\n".join(
            self.expand_placeholders(self.random.choice(statements), 1, block_depth)
            for _ in range(statement_count)
        )


def generate_for_production(random, nonterminal, production, is_minimal):
    """Use only `production`, so that no other operation hides it by falling back to Python first."""
    expression = SourceGenerator(random, is_minimal).expand_placeholders(production, 0)
    if nonterminal == "set":  # Spark has no set type.
        return _format_function(f"v = {expression}\nreturn len(v), s in v, x in v")
    return _format_function(f"return {TEXT_FORMS.get(nonterminal, '{}').format(expression)}")


def generate_for_errors(random, production):
    """Return a function whose result tells which exception `production` raises."""
    expression = SourceGenerator(random).expand_placeholders(production, 0)
    handlers = "".join(f"except {name}:\n    return {index}\n" for index, name in enumerate(ERROR_CLASSES))
    return _format_function(f"try:\n    v = {expression}\n{handlers}return -1")


def generate_for_regex(random):
    """Return a function that applies a random pattern in one of the ways that `re` offers."""
    body = random.choice(
        [
            "return [list(match.span()) for match in pattern.finditer(text)], pattern.sub('<>', text)",
            "return [str(match and match.end()) for match in (pattern.match(text), pattern.fullmatch(text))]",
            "return [list(match.groups('-')) for match in pattern.finditer(text)], pattern.split(text)",
        ]
    )
    return _format_function(f"pattern = re.compile({generate_regex(random)!r})\n{body}")


def generate_for_strptime(date_format):
    body = (
        f"try:\n    return str(datetime.strptime(stamp, {date_format!r}))\nexcept ValueError:\n    return ''"
    )
    return _format_function(body)


def generate_for_statement(random, statement, is_minimal):
    body = SourceGenerator(random, is_minimal).expand_placeholders(statement, 0, 1)
    return _format_function(f"{body}\nreturn i, x, s, ints, words, sizes.get('a')")


def generate_random_function(random):
    generator = SourceGenerator(random)
    body = generator.generate_block(0) + "\n" if random.random() < 0.6 else ""
    result = generator.generate_expression(generator.result_nonterminal, random.randint(1, 2 if body else 4))
    return _format_function(f"{body}return {result}")


def _format_function(body):
    """Return the source of `f`, and its parameters: those of `PARAMETERS` that `body` mentions."""
    identifiers = set(re.findall(r"(?<![.\w])\w+", body))
    parameters = [name for name in PARAMETERS if name in identifiers]
    return f"def f({', '.join(parameters)}):\n{textwrap.indent(body, '    ')}\n", parameters
