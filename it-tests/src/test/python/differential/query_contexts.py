"""The queries into which a generated expression is inserted."""

from dataclasses import dataclass

from .operators import ERROR_EFFECTS, SPECULATION_SAFE_EFFECTS, ObservableEffect

VIEWS = {
    "other": "SELECT id AS other_id, n AS other_n FROM data",
    "files": "SELECT *, nullif(id % 3, 0) AS part FROM data",
}
"""`files` is stored as Parquet, partitioned by `part`."""

OTHER_VALUE, PARTITION_COLUMN = ("other_n", "int"), ("part", "int")


@dataclass(frozen=True)
class QueryContext:
    """`sql` takes the expression, which may read `variables`, and the table `data` if `reads_columns`."""

    sql: str
    weight: float
    is_predicate: bool = False
    effects: frozenset[ObservableEffect] = ERROR_EFFECTS
    variables: tuple[tuple[str, str], ...] = ()
    reads_columns: bool = True


def define_predicate_context(sql: str, weight: float = 1, **options) -> QueryContext:
    return QueryContext(sql, weight, is_predicate=True, **options)


SELECT = QueryContext("SELECT id, {} FROM data", 100, effects=frozenset(ObservableEffect))

QUERY_CONTEXTS = [
    SELECT,
    QueryContext("SELECT id, {} FROM data WHERE id % 3 = 0", 1),
    define_predicate_context("SELECT id FROM data WHERE {}", 4, effects=frozenset(ObservableEffect)),
    define_predicate_context("SELECT id FROM (SELECT * FROM data WHERE id % 3 = 0) WHERE {}", 2),
    define_predicate_context(
        "SELECT id FROM data WHERE rand(5) < 0.8 AND n != 2 AND {} AND rand(6) < 0.8", 2
    ),
    # Aggregates, windows and generators
    QueryContext("SELECT {} AS key, count(*) FROM data GROUP BY 1", 1),
    QueryContext("SELECT id % 2, count({0}), max(string({0})) FROM data GROUP BY 1", 1),
    QueryContext("SELECT id, lag({}) OVER (PARTITION BY id % 2 ORDER BY id) FROM data", 0.5),
    QueryContext("SELECT id, explode(array({}, NULL)) FROM data", 0.5),
    # Every row of `data` has one matching row in `other`, so no conjunct of a join condition guards another.
    define_predicate_context(
        "SELECT id, other_id FROM data JOIN other ON id = other_id AND {}", 2, variables=(OTHER_VALUE,)
    ),
    define_predicate_context(
        "SELECT id, other_id FROM data LEFT JOIN other ON id = other_id AND {}", variables=(OTHER_VALUE,)
    ),
    # Limits and offsets
    QueryContext("SELECT id, {} FROM data LIMIT 3", 1, effects=SPECULATION_SAFE_EFFECTS),
    QueryContext("SELECT id, {} FROM data LIMIT 4 OFFSET 3", 1, effects=SPECULATION_SAFE_EFFECTS),
    QueryContext("SELECT id, {} FROM data OFFSET 7", 0.5),
    QueryContext(
        "SELECT id, {} FROM data ORDER BY n DESC, id LIMIT 3 OFFSET 2", 1, effects=SPECULATION_SAFE_EFFECTS
    ),
    QueryContext("SELECT id, upper(text) FROM data ORDER BY {}, id LIMIT 4", 1),
    QueryContext(
        "SELECT count(r), sum(id) FROM (SELECT id, {} AS r FROM data ORDER BY id DESC LIMIT 5)",
        0.5,
        effects=SPECULATION_SAFE_EFFECTS,
    ),
    define_predicate_context("SELECT id FROM data WHERE {} LIMIT 2", 1.5, effects=SPECULATION_SAFE_EFFECTS),
    define_predicate_context(
        "SELECT id FROM (SELECT * FROM data LIMIT 6 OFFSET 2) WHERE {}", effects=SPECULATION_SAFE_EFFECTS
    ),
    # Subqueries
    QueryContext("SELECT other_id, (SELECT max(string({})) FROM data) FROM other", 0.5),
    QueryContext("SELECT other_id, (SELECT max(string({})) FROM data WHERE id = other_id) FROM other", 0.5),
    QueryContext(
        "SELECT id, r FROM data, LATERAL (SELECT {} AS r)",
        0.5,
        reads_columns=False,
        variables=(("n", "int"),),
    ),
    QueryContext(
        "WITH c AS (SELECT id, {} AS r FROM data) SELECT a.id, b.r FROM c a JOIN c b ON a.id = b.id", 0.5
    ),
    define_predicate_context("SELECT other_id FROM other WHERE other_n IN (SELECT n FROM data WHERE {})"),
    define_predicate_context(
        "SELECT other_id FROM other WHERE EXISTS (SELECT 1 FROM data WHERE id = other_id AND {})"
    ),
    define_predicate_context(
        "SELECT other_id FROM other WHERE NOT EXISTS (SELECT 1 FROM data WHERE id = other_id AND {})", 0.5
    ),
    # NOT IN
    define_predicate_context("SELECT other_id FROM other WHERE other_n NOT IN (SELECT n FROM data WHERE {})"),
    QueryContext("SELECT other_id FROM other WHERE other_id NOT IN (SELECT length(string({})) FROM data)", 1),
    QueryContext("SELECT id FROM data WHERE length(string({})) NOT IN (SELECT other_id FROM other)", 1),
    # Partitioned files
    QueryContext("SELECT id, {} FROM files WHERE part = 1", 1, variables=(PARTITION_COLUMN,)),
    define_predicate_context("SELECT id FROM files WHERE {}", variables=(PARTITION_COLUMN,)),
    define_predicate_context(
        "SELECT id FROM files WHERE {}", 1.5, variables=(PARTITION_COLUMN,), reads_columns=False
    ),
    define_predicate_context(
        "SELECT id, other_id FROM files JOIN other ON part = other_id WHERE {}",
        variables=(OTHER_VALUE,),
        reads_columns=False,
    ),
]
