"""Generates functions whose results depend on aliasing, on an iterator's position, or on a closure's cell.

Each function is a random sequence of statements over a few variables, and returns their final state.
"""

import textwrap

ALIASING_STATEMENTS = [
    "{list} = {list}",
    "{list} = [k, 1]",
    "{list} = [0, 0]",
    "{list} = list({list})",
    "{list} = {list}[:]",
    "{list} = {list} + [k]",
    "{list} += [k]",
    "{list}.append(k)",
    "{list}.extend({list})",
    "{list}[0] = len({list})",
    "{list}.sort()",
    "{list} = nested[{index}]",
    "{list} = table.get(k % 2, {list})",
    "{list} = max({list}, {list})",
    "{list} = {list} or {list}",
    "nested[{index}] = {list}",
    "nested = [{list}] * 2",
    "nested = [{list} for _ in range(2)]",
    "nested = [[0, 0], [0, 0]]",
    "nested = list(fill(v) for v in range(2))",
    "nested = sorted(map(fill, (3, 1)), key=len)",
    "table[k % 2] = {list}",
    "table = dict(enumerate(nested))",
    "total += len(dict(fill(v) for v in range(3)))",
    "total += sum(dict(map(fill, range(3))))",
    "total += min(fill(v) for v in (1, 2))[0]",
    "total += max((fill(v) for v in (2, 1)), key=sum)[0]",
    "total += sum(sum(fill(v)) for v in {list}[:3])",
    "total += len(set(tuple(fill(v)) for v in range(3)))",
    "for v in {list}:\n    if total < 6:\n        {list}.append(v)\n    total += 1",
    "for key in table:\n    table[key] = {list}",
]
ALIASING_SETUP = """
first, second, pair = [k, 2], [3, 4], [0, 0]
nested, table, total = [first, second], {0: first}, 0
def fill(value):
    pair[0] = value
    return pair
"""

ITERATOR_SOURCES = [
    "enumerate(items)",
    "enumerate(range(k))",
    "enumerate(table)",
    "reversed(items)",
    "zip(items, 'abc')",
    "zip(table.items())",
    "zip({iterator}, '')",
    "zip({iterator}, items)",
    "zip(items, {iterator})",
    "zip({iterator}, {iterator})",
    "enumerate({iterator})",
]
ITERATOR_STATEMENTS = [
    "{iterator} = {source}",
    "{iterator} = {source}",
    "counts.append(len(list({iterator})))",
    "counts.append(len(tuple({iterator})))",
    "counts.append(int(any({iterator})))",
    "counts.append(int(all({iterator})))",
    "counts.append(int(any(True for _ in {iterator})))",
    "counts.append(next((1 for _ in {iterator}), 0))",
    "counts.append(sum(1 for _ in {iterator}))",
    "counts.append(len(list(zip({iterator}, range(k)))))",
    "counts.append(len(dict(enumerate({iterator}))))",
    "for _ in {iterator}:\n    counts.append(-1)\n    break",
    "for _ in {iterator}:\n    counts.append(len(list({iterator})))",
    "items.append(k)",
    "table[len(table)] = k",
]
ITERATOR_SETUP = """
items, table, counts = list(range(k + 2)), {0: 0, 1: 1}, []
left, right = enumerate(items), enumerate(range(5))
"""

CLOSURE_STATEMENTS = [
    "{variable} = {variable} + k",
    "for {variable} in range(k):\n    values.append({variable})",
    "{function} = lambda: {variable}",
    "{function} = lambda: {variable} - {variable}",
    "def {function}(offset=1):\n    return {variable} + offset",
    "values += [({function} := lambda: {variable})() for {variable} in range(3)]",
    "values += [(lambda: {variable})() for {variable} in range(k)]",
    "values += [sum({variable} + w for w in range(2)) for {variable} in range(3)]",
    "values += [{variable} for {variable} in range(k)]",
    "values.append(sum(map(lambda w: w * {variable}, range(3))))",
]


def generate_aliasing_function(random):
    substitutions = {"list": ["first", "second", "pair"], "index": ["0", "1"]}
    body = _generate_statements(random, ALIASING_STATEMENTS, substitutions, max_count=6)
    return _format_function(ALIASING_SETUP + body, "first, second, pair, nested, list(table.values()), total")


def generate_iterator_function(random):
    substitutions = {"source": ITERATOR_SOURCES, "iterator": ["left", "right"]}
    body = _generate_statements(random, ITERATOR_STATEMENTS, substitutions, max_count=7)
    return _format_function(ITERATOR_SETUP + body, "counts, len(list(left)), len(list(right))")


def generate_closure_function(random):
    substitutions = {"variable": ["u", "v"], "function": ["escaped"]}
    body = _generate_statements(random, CLOSURE_STATEMENTS, substitutions, max_count=3)
    result = "values, u, v, escaped()" if "escaped" in body else "values, u, v"
    return _format_function("u, v, values = k, 7, []\n" + body, result)


GENERATORS = [generate_aliasing_function, generate_iterator_function, generate_closure_function]


def _generate_statements(random, statements, substitutions, max_count):
    """Substitute each placeholder independently, so that two may or may not name the same variable."""
    body = "\n".join(random.choices(statements, k=random.randint(1, max_count)))
    for placeholder, choices in substitutions.items():
        while "{" + placeholder + "}" in body:
            body = body.replace("{" + placeholder + "}", random.choice(choices), 1)
    return body


def _format_function(body, result):
    return f"def f(k):\n{textwrap.indent(body, '    ')}\n    return {result}\n", ["k"]
