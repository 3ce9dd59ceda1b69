"""A statement produces the same table as with a JVM UDF, with at most as many calls."""

from itertools import count

import pytest

MERGE_ON_READ = ", ".join(
    f"'write.{operation}.mode' = 'merge-on-read'" for operation in ("update", "delete", "merge")
)
DELETION_VECTORS = "delta.enableDeletionVectors = true"
FORMATS = {
    "iceberg": "USING iceberg PARTITIONED BY (p)",
    "iceberg_merge_on_read": f"USING iceberg PARTITIONED BY (p) TBLPROPERTIES ({MERGE_ON_READ})",
    "delta": "USING delta PARTITIONED BY (p)",
    "delta_deletion_vectors": f"USING delta PARTITIONED BY (p) TBLPROPERTIES ({DELETION_VECTORS})",
}
ROWS_QUERY = (
    "SELECT id, id % 2 AS p, if(id < 6, 'new', 'old') AS status, array(id) AS v FROM range({}, {}, 1, 1)"
)
SOURCE = f"({ROWS_QUERY.format(4, 12)}) AS s"

STATEMENTS = {
    "update": "UPDATE {t} SET status = 'x' WHERE status = 'new' AND exists(v, x -> {f}(x) > 25)",
    "update_value": "UPDATE {t} SET v = transform(v, x -> {f}(x - 3)) WHERE id >= 3",
    "delete": "DELETE FROM {t} WHERE exists(v, x -> {f}(x) > 45)",
    "merge_on_one_side": """MERGE INTO {t} AS t USING (SELECT * FROM {s} WHERE id < 8) AS s
        ON t.id = s.id AND exists(s.v, x -> {f}(x) > 45)
        WHEN MATCHED THEN UPDATE SET status = 'matched' WHEN NOT MATCHED THEN INSERT *""",
    "merge_on_key": """MERGE INTO {t} AS t USING {s} ON transform(t.v, x -> {f}(x))[0] = s.id * 10
        WHEN MATCHED THEN DELETE""",
    # An action's values raise for every row that the action does not apply to.
    "merge_actions": """MERGE INTO {t} AS t USING {s} ON t.id = s.id
        WHEN MATCHED AND exists(t.v, x -> {f}(x) > 55)
            THEN UPDATE SET v = transform(s.v, x -> {f}(x - 6))
        WHEN MATCHED THEN DELETE
        WHEN NOT MATCHED THEN INSERT (id, p, status, v)
            VALUES (s.id, s.p, 'added', transform(s.v, x -> {f}(x - 8)))
        WHEN NOT MATCHED BY SOURCE AND forall(t.v, x -> {f}(x) < 15) THEN UPDATE SET status = 'left'""",
}
TABLE_IDS = count()


@pytest.fixture
def create_table(spark):
    def create(format_name):
        name = f"{'ice.db' if 'iceberg' in format_name else 'default'}.t{next(TABLE_IDS)}"
        spark.sql(f"CREATE TABLE {name} {FORMATS[format_name]} AS {ROWS_QUERY.format(0, 8)}")
        return name

    return create


def read_rows(spark, table):
    return sorted(spark.table(table).select("id", "p", "status", "v").collect())


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("statement", STATEMENTS)
def test_statement_agrees_with_its_jvm_udf(
    spark, create_table, get_and_reset_call_counts, format_name, statement
):
    tables = {prefix: create_table(format_name) for prefix in ("jvm", "py")}
    original_rows = read_rows(spark, tables["py"])
    get_and_reset_call_counts()
    for prefix, table in tables.items():
        spark.sql(STATEMENTS[statement].format(t=table, s=SOURCE, f=f"{prefix}_multiply_by_ten"))
    python_calls, jvm_calls = get_and_reset_call_counts()
    assert original_rows != read_rows(spark, tables["py"]) == read_rows(spark, tables["jvm"])
    assert 0 < python_calls <= jvm_calls


@pytest.mark.parametrize("format_name", ["iceberg", "delta"])
def test_merge_on_a_call_that_reads_both_sides(
    spark, create_table, get_and_reset_call_counts, set_conf, format_name
):
    set_conf("spark.elementwise.onSlowPath", "warn")
    table = create_table(format_name)
    spark.sql(
        f"""MERGE INTO {table} AS t USING {SOURCE}
        ON t.id = s.id AND exists(t.v, x -> py_multiply_by_ten(x + s.id) > 110)
        WHEN MATCHED THEN UPDATE SET status = 'matched'"""
    )
    assert [row.id for row in read_rows(spark, table) if row.status == "matched"] == [6, 7]


@pytest.mark.parametrize("column, remaining_ids", [("p", [0, 2, 4, 6]), ("id", [0])])
def test_delta_replaces_the_rows_that_a_call_selects(
    spark, create_table, get_and_reset_call_counts, set_conf, column, remaining_ids
):
    set_conf("spark.elementwise.onSlowPath", "warn")
    table = create_table("delta")

    def replace_with(first_id):
        writer = spark.sql(ROWS_QUERY.format(first_id, first_id + 1)).write.format("delta").mode("overwrite")
        writer.option("replaceWhere", f"exists(array({column}), x -> py_multiply_by_ten(x) > 0)").saveAsTable(
            table
        )

    with pytest.raises(Exception, match="DELTA_REPLACE_WHERE_MISMATCH"):
        replace_with(0)
    replace_with(101)
    assert [row.id for row in read_rows(spark, table)] == [*remaining_ids, 101]


def read_executed_plans(spark):
    """Returns the physical plans of the last 30 SQL executions by ID. A statement may run several."""
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    executions = spark._jsparkSession.sharedState().statusStore().executionsList().takeRight(30)
    return {
        execution.executionId(): execution.physicalPlanDescription()
        for execution in map(executions.apply, range(executions.size()))
    }


PLAIN_STATEMENTS = {
    "update": "UPDATE {t} SET id = {f}(id) WHERE {f}(id) > 25",
    "delete": "DELETE FROM {t} WHERE {f}(id) > 45",
    # Spark calls the UDF for every row of the outer join, where an unmatched side is null. `nullif` keeps
    # the optimizer from removing `coalesce` around the source's non-nullable `id`.
    "merge": """MERGE INTO {t} AS t USING {s} ON t.id = s.id
        WHEN MATCHED AND {f}(coalesce(t.id, 0)) > 55
            THEN UPDATE SET status = string({f}(coalesce(nullif(s.id, -1), 0)))
        WHEN NOT MATCHED THEN INSERT (id, p, status, v)
            VALUES ({f}(coalesce(nullif(s.id, -1), 0)), s.p, 'added', s.v)""",
}


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("statement", PLAIN_STATEMENTS)
def test_udf_outside_a_lambda_agrees_with_stock_spark(
    spark, create_table, get_and_reset_call_counts, set_conf, format_name, statement
):
    outcomes = []
    for scope in ("lambdas", "all"):
        set_conf("spark.elementwise.scope", scope)
        table = create_table(format_name)
        get_and_reset_call_counts()
        previous_plans = read_executed_plans(spark)
        spark.sql(PLAIN_STATEMENTS[statement].format(t=table, s=SOURCE, f="py_multiply_by_ten"))
        plans = [plan for key, plan in read_executed_plans(spark).items() if key not in previous_plans]
        assert any("Elementwise" in plan for plan in plans) == (scope == "all")
        outcomes.append((read_rows(spark, table), get_and_reset_call_counts()[0]))
    assert outcomes[0] == outcomes[1]
    assert outcomes[0][1] > 0
