package org.elementwise.rules;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.elementwise.conf.PythonWorkerConf;
import org.elementwise.execution.ElementwiseExec;
import org.elementwise.expressions.PythonUdfCall;
import org.elementwise.shims.SparkSessionUtils;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Implements {@code spark.elementwise.scope=all}: replaces Spark's operators for <i>top-level</i>
 * Python UDFs, those outside any lambda, with {@link ElementwiseExec}. Spark has already extracted
 * and placed those UDFs, so the query makes the same calls as in stock Spark.
 *
 * <pre>
 * Project(id, pythonUDF0 AS y)
 *   Filter(pythonUDF0 > 0)
 *     BatchEvalPython(f(x))
 *       child
 * becomes
 * Elementwise(id, f(x) AS y where f(x) > 0)
 *   child
 * </pre>
 *
 * <p>The new operator calls {@code f} once for every input row, before it applies the filter and
 * the projection that were fused into it. {@link TopLevelCalls} decides which operators qualify.
 */
final class ReplaceEvalPythonExec {
  private final PythonWorkerConf workerConf;

  ReplaceEvalPythonExec(PythonWorkerConf workerConf) {
    this.workerConf = workerConf;
  }

  SparkPlan apply(SparkPlan plan) {
    return rewritePlan(plan, false);
  }

  /**
   * Rewrites {@code plan} and its descendants.
   *
   * @param hasCodegenParent true if whole-stage code generation may fuse {@code plan} with its
   *     parent
   */
  private SparkPlan rewritePlan(SparkPlan plan, boolean hasCodegenParent) {
    if (!PlanUtils.containsPythonUdfPattern(plan)) {
      return plan;
    }
    SparkPlan projectInput = plan instanceof ProjectExec project ? project.child() : plan;
    SparkPlan filterInput =
        projectInput instanceof FilterExec filter ? filter.child() : projectInput;
    List<PythonUdfCall> calls = TopLevelCalls.extractCalls(filterInput, workerConf);
    if (calls.isEmpty()) {
      return PlanUtils.mapChildren(
          plan, child -> rewritePlan(child, plan instanceof CodegenSupport));
    }

    List<Attribute> evalOutput = PlanUtils.getOutput(filterInput);
    Map<ExprId, PythonUdfCall> callsByResultId = new HashMap<>();
    for (int index = 0; index < calls.size(); index++) {
      callsByResultId.put(
          evalOutput.get(evalOutput.size() - calls.size() + index).exprId(), calls.get(index));
    }
    Optional<Expression> condition =
        projectInput instanceof FilterExec filter
            ? Optional.of(filter.condition())
            : Optional.empty();
    List<Expression> projectList =
        plan instanceof ProjectExec
            ? PlanUtils.getExpressions(plan)
            : new ArrayList<>(PlanUtils.getOutput(plan));
    List<Expression> expressions = Stream.concat(condition.stream(), projectList.stream()).toList();
    Set<ExprId> referencedIds = new HashSet<>();
    expressions.forEach(
        expression -> referencedIds.addAll(ExpressionUtils.collectExprIds(expression)));

    // Generated code evaluates a column only when a later operator reads it. Evaluating it here
    // could raise an error for a row that such an operator, a join for example, would discard.
    boolean hasLazyColumns =
        hasCodegenParent && !projectList.stream().allMatch(ReplaceEvalPythonExec::isColumnCopy);
    // The order of several conjuncts, which decides their errors, is left to Spark's filter.
    boolean hasConjunction = condition.filter(And.class::isInstance).isPresent();
    if (!hasLazyColumns
        && !hasConjunction
        && expressions.stream().allMatch(ReplaceEvalPythonExec::canFuseExpression)
        && referencedIds.containsAll(callsByResultId.keySet())) {
      return createOperator(plan, condition, projectList, callsByResultId, filterInput);
    }
    if (plan instanceof FilterExec) {
      // With no projection above it, the filter outputs all columns, so none can be pruned.
      return PlanUtils.mapChildren(plan, child -> rewritePlan(child, true));
    }
    // The projection and the filter remain, and the operator outputs only the columns they read.
    List<Attribute> requiredColumns =
        evalOutput.stream()
            .filter(column ->
                referencedIds.contains(column.exprId())
                    || callsByResultId.containsKey(column.exprId()))
            .toList();
    SparkPlan operator =
        createOperator(
            filterInput, Optional.empty(), requiredColumns, callsByResultId, filterInput);
    return PlanUtils.mapChildren(
        plan,
        child -> condition.isPresent() ? PlanUtils.mapChildren(child, _ -> operator) : operator);
  }

  private static boolean isColumnCopy(Expression column) {
    return ExpressionUtils.removeAlias(column) instanceof Attribute;
  }

  /**
   * A nondeterministic expression stays in Spark's operator, which decides the partition index that
   * seeds it and the rows that reach it. So does a UDF call that Spark evaluates row by row.
   */
  private static boolean canFuseExpression(Expression expression) {
    return expression.deterministic() && !PythonUdfCall.containsCall(expression);
  }

  /**
   * Returns the operator that replaces {@code original} and its descendants down to {@code
   * evalPython}.
   *
   * @param callsByResultId the call that computes each of the result columns of {@code evalPython}
   */
  private SparkPlan createOperator(
      SparkPlan original,
      Optional<Expression> condition,
      List<? extends Expression> projectList,
      Map<ExprId, PythonUdfCall> callsByResultId,
      SparkPlan evalPython) {
    SparkSessionUtils.addAgentJar();
    List<Expression> columns = new ArrayList<>();
    for (Expression column : projectList) {
      Expression value = ExpressionUtils.substituteReferences(column, callsByResultId);
      columns.add(
          column instanceof Attribute result && value instanceof PythonUdfCall
              ? ExpressionFactory.createAlias(value, result.name(), result.exprId())
              : value);
    }
    SparkPlan operator =
        ElementwiseExec.ofTopLevelCalls(
            condition.map(
                predicate -> ExpressionUtils.substituteReferences(predicate, callsByResultId)),
            columns,
            workerConf,
            apply(PlanUtils.getOnlyChild(evalPython)));
    // Adaptive execution finds an operator's logical plan through its tags.
    operator.copyTagsFrom(original);
    return operator;
  }
}
