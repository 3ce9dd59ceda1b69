"""Inspects a query's physical plan through what users can see: `explain()` output and SQL metrics."""

import io
import re
from contextlib import redirect_stdout

# Matches the first line of a subquery that the agent adds to evaluate a partition filter's UDF calls.
# Such a subquery is recognized by its aggregate, max(outcome). Groups: indentation, subquery name.
PARTITION_SUBQUERY = re.compile(
    r"^([ :|+-]*)Subquery (\S+),.*\n(?=(?:.*(?:AdaptiveSparkPlan|==|ResultQueryStage).*\n)*.*max\(outcome#)",
    re.MULTILINE,
)


def explain_plan(df):
    """Returns the text that `df.explain()` prints."""
    with redirect_stdout(io.StringIO()) as output:
        df.explain()
    return output.getvalue()


def get_udf_paths(df):
    """Returns the evaluation path of each UDF in `df`, such as {"lift[parse]", "replay[merge]"}."""
    labels = re.findall(r"\b(lift|replay|callback)\[([^\]]*)\]", explain_plan(df))
    return {f"{path}[{name.strip()}]" for path, names in labels for name in names.split(",")}


def remove_partition_subqueries(plan):
    """Removes each `PARTITION_SUBQUERY` from the text `plan`, with its descendants and any reuse of it."""
    while match := PARTITION_SUBQUERY.search(plan):
        indentation, name = match.groups()
        descendants = re.match(rf"(?:[ :|+-]{{{len(indentation) + 1},}}.*\n?)*", plan[match.end() :])
        plan = plan[: match.start()] + plan[match.end() + descendants.end() :]
        plan = re.sub(rf".*ReusedSubquery Subquery {re.escape(name)},.*\n?", "", plan)
    return plan


def list_operators(plan):
    """Returns the operator names in the text `plan`, top down, without those that the agent adds or replaces.

    The result must be the same whether the query calls a Python UDF or a JVM UDF.
    """
    plan = remove_partition_subqueries(plan)
    names = re.findall(r"^[ :|+-]*(?:\*\(\d+\) )?!?([A-Z]\w+)", plan, re.MULTILINE)
    return [name for name in names if name not in ("Project", "Filter", "Elementwise")]


def collect_with_metrics(df, set_conf):
    """Returns the rows of `df` and the metrics of its root operator, which must be `Elementwise`.

    Requires a classic session. Disables adaptive execution, which would wrap the root operator.
    """
    set_conf("spark.sql.adaptive.enabled", "false")
    rows = df.collect()
    metrics = df._jdf.queryExecution().executedPlan().metrics()
    names = "numOutputRows", "calls", "compiledCalls", "roundTrips", "pythonTime"
    return rows, {name: metrics.apply(name).value() for name in names}
