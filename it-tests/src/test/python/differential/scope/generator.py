"""Generates queries that call Python UDFs outside lambdas. A query depends only on its seed."""

from dataclasses import dataclass
from random import Random

import pyspark

from .table import COLUMNS, COLUMNS_BY_RELATION
from .udfs import ANY_TYPE, UDFS

SUPPORTS_KEYWORDS = int(pyspark.__version__[0]) >= 4

# {t} is the relation, {a} and {b} are values of any type, {k} is a string, and {p} is a predicate.
QUERY_TEMPLATES = {
    "SELECT id, {a} AS r FROM {t}": 14,
    "SELECT {a} AS r, id, {b} AS s, {k} AS u FROM {t}": 6,
    "SELECT r, r AS s FROM (SELECT {a} AS r FROM {t})": 1,
    "SELECT id + 1, struct(n, {a} AS r) AS s FROM {t}": 2,
    "SELECT id, if({p}, {k}, 'no') AS r, 1 / nullif(n, 0) AS s FROM {t}": 2,
    "SELECT id, {a} AS r, rand(3) AS s, spark_partition_id() FROM {t}": 1,
    "SELECT id, {a} AS r FROM {t} WHERE n > 0": 2,
    "SELECT id FROM {t} WHERE {p}": 3,
    "SELECT id FROM (SELECT id, {k} AS r FROM {t}) WHERE 9 / n > length(r) AND r IS NOT NULL": 0.5,
    "SELECT id, {a} AS r FROM {t} WHERE {p} AND (big > 0 OR {k} > 'a')": 2,
    "SELECT * FROM (SELECT id, {k} AS r FROM {t}) WHERE r > '5' AND rand(2) < 0.7": 1,
    "SELECT {k} AS r, count(*) FROM {t} GROUP BY 1": 2,
    "SELECT id % 2, count({a}) AS r, max({k}) AS s FROM {t} GROUP BY 1": 2,
    "SELECT id, lag({a}) OVER (PARTITION BY id % 2 ORDER BY id) AS r FROM {t}": 1,
    "SELECT id, explode(array({a}, NULL)) AS r FROM {t}": 1,
    "SELECT DISTINCT {k} AS r FROM {t}": 1,
    "SELECT id FROM {t} ORDER BY {k}, id LIMIT 4": 1,
    "SELECT id, {a} AS r FROM {t} ORDER BY id DESC LIMIT 3": 1,
    "SELECT {a} AS r FROM (SELECT * FROM {t} TABLESAMPLE (60 PERCENT) REPEATABLE (5))": 1,
    "SELECT id, {k} AS r FROM {t} UNION ALL SELECT id + 20, {k} FROM {t}": 2,
    "SELECT id, x FROM {t} JOIN range(0, 9, 1, 1) AS o(x) ON id = x AND {p}": 1,
    "SELECT id, x FROM {t} JOIN range(0, 3, 1, 1) AS o(x) ON length({k}) % 3 = x": 1,
    # Spark evaluates the division only for the rows that the join keeps.
    "SELECT r, s FROM (SELECT id, {a} AS r, 1 / id AS s FROM {t}) JOIN range(1, 5) AS o(x) ON id = x": 1,
    "SELECT x, (SELECT max({k}) FROM {t}) AS r FROM range(0, 2, 1, 1) AS o(x)": 1,
    "SELECT x FROM range(0, 9, 1, 1) AS o(x) WHERE EXISTS (SELECT 1 FROM {t} WHERE id = x AND {p})": 1,
    "SELECT id, pandas_negate(id), {a} AS r FROM {t}": 1,
}

# Arguments that Spark computes, by type. Each is formed from the primitive columns.
NATIVE_ARGUMENTS = {
    "int": ["n % 5", "int(id)", "7 - 4", "coalesce(n, 0)", "int(rand(1) * 100)", "n + 1"],
    "bigint": ["id", "big % 100", "monotonically_increasing_id()", "(SELECT max(id) FROM range(0, 3, 1, 1))"],
    "double": ["rand(4)", "real * 2"],
    "string": ["string(n)", "'literal'", "concat('id ', id)"],
    "array<bigint>": ["array(id, big)", "transform(array(id), x -> x + 1)"],
    "id": ["id"],
}

SETTINGS = {
    "spark.sql.adaptive.enabled": ["false"] * 5 + ["true"],
    "spark.sql.codegen.wholeStage": ["true"] * 5 + ["false"],
    "spark.sql.execution.arrow.maxRecordsPerBatch": ["10000"] * 5 + ["5"],
    "spark.elementwise.compile": ["true"] * 3 + ["false"],
}


@dataclass(frozen=True)
class Query:
    sql: str
    settings: dict[str, str]
    udf_names: tuple[str, ...]
    """For each call, a key of UDFS followed by `_pickled` or `_arrow`."""


def generate_query(seed: int) -> Query:
    return QueryGenerator(seed).generate_query()


class QueryGenerator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.relation = self.random.choices(list(COLUMNS_BY_RELATION), [4, 4, 1])[0]
        self.kinds = self.random.choice([["pickled"], ["arrow"], ["pickled", "arrow"]])
        self.udf_names: list[str] = []

    def generate_query(self) -> Query:
        [template] = self.random.choices(list(QUERY_TEMPLATES), list(QUERY_TEMPLATES.values()))
        types = {"a": ANY_TYPE, "b": ANY_TYPE, "k": "string", "p": "boolean"}
        calls = {
            key: self.generate_call(type_, 2) for key, type_ in types.items() if f"{{{key}}}" in template
        }
        settings = {key: self.random.choice(values) for key, values in SETTINGS.items()}
        return Query(template.format(t=self.relation, **calls), settings, tuple(self.udf_names))

    def generate_call(self, return_type: str, depth: int) -> str | None:
        """Returns SQL for a call with up to `depth` levels of calls in its arguments, if there is one."""
        names = [
            name
            for name, spec in UDFS.items()
            if return_type in (ANY_TYPE, spec.return_type)
            and all(map(self.list_leaves, spec.parameter_types))
        ]
        if not names:
            return None
        [name] = self.random.choices(names, [UDFS[name].weight for name in names])
        arguments = [self.generate_argument(data_type, depth) for data_type in UDFS[name].parameter_types]
        if len(arguments) == 2 and SUPPORTS_KEYWORDS and self.random.random() < 0.3:
            arguments = [f"b => {arguments[1]}", f"a => {arguments[0]}"]
        self.udf_names.append(f"{name}_{self.random.choice(self.kinds)}")
        return f"{self.udf_names[-1]}({', '.join(arguments)})"

    def generate_argument(self, data_type: str, depth: int) -> str:
        call = depth > 0 and self.random.random() < 0.25 and self.generate_call(data_type, depth - 1)
        return call or self.random.choice(self.list_leaves(data_type))

    def list_leaves(self, data_type: str) -> list[str]:
        """Returns the columns and the native expressions of `data_type`."""
        columns = [
            name for name in COLUMNS_BY_RELATION[self.relation] if data_type in (ANY_TYPE, COLUMNS[name][0])
        ]
        if data_type == ANY_TYPE:
            return [*columns, *columns, "NULL", *(values[0] for values in NATIVE_ARGUMENTS.values())]
        native_arguments = NATIVE_ARGUMENTS.get(data_type, [])
        return columns * max(1, len(native_arguments)) + native_arguments
