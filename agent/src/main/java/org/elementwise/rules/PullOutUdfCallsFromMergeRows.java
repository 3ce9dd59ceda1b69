package org.elementwise.rules;

import static org.elementwise.util.ExpressionFactory.createAnd;
import static org.elementwise.util.ExpressionFactory.createEqualNullSafe;
import static org.elementwise.util.ExpressionFactory.createIfElseNull;
import static org.elementwise.util.ExpressionFactory.createNot;
import static org.elementwise.util.ExpressionFactory.preserveNotNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.elementwise.shims.plan.PlanNodeAccessors;
import org.elementwise.util.ExpressionUtils;

/**
 * Moves the UDF calls in the actions of a {@code MERGE} to a projection below it. A row takes the
 * first action of its clause type whose condition is true. So each call is guarded by the clause
 * type, and by the conditions of its own action and the preceding ones.
 *
 * <pre>
 * MergeRows(WHEN MATCHED AND c THEN UPDATE SET v = f(x))
 *   child
 * becomes
 * MergeRows(WHEN MATCHED AND c THEN UPDATE SET v = value)
 *   Project(*, if(matched AND c, f(x), null) AS value)
 *     child
 * </pre>
 */
final class PullOutUdfCallsFromMergeRows {
  private PullOutUdfCallsFromMergeRows() {}

  static LogicalPlan apply(MergeRows merge) {
    Expression hasSourceRow = merge.isSourceRowPresent();
    Expression hasTargetRow = merge.isTargetRowPresent();
    List<Expression> clauseConditions =
        List.of(
            createAnd(hasSourceRow, hasTargetRow), // WHEN MATCHED
            createAnd(hasSourceRow, createNot(hasTargetRow)), // WHEN NOT MATCHED
            createAnd(createNot(hasSourceRow), hasTargetRow)); // WHEN NOT MATCHED BY SOURCE
    ChildProjectionBuilder childProjection = new ChildProjectionBuilder(merge.child());
    List<List<Expression>> actionsByClause = PlanNodeAccessors.getMergeInstructions(merge);
    List<List<Expression>> newActionsByClause = new ArrayList<>();
    for (int index = 0; index < actionsByClause.size(); index++) {
      newActionsByClause.add(
          pullOutCalls(actionsByClause.get(index), clauseConditions.get(index), childProjection));
    }
    return PlanNodeAccessors.copyMergeRows(merge, newActionsByClause, childProjection.buildPlan());
  }

  /** Rewrites the {@code actions} for the rows that satisfy {@code clauseCondition}. */
  private static List<Expression> pullOutCalls(
      List<Expression> actions,
      Expression clauseCondition,
      ChildProjectionBuilder childProjection) {
    List<Expression> newActions = new ArrayList<>();
    Expression isReached = clauseCondition;
    for (Expression action : actions) {
      // An action's children are its condition, followed by the values that it writes.
      List<Expression> children = ExpressionUtils.getChildren(action);
      Expression isConditionTrue = createEqualNullSafe(children.get(0), true);
      for (int index = 0; index < children.size(); index++) {
        Expression guard = index == 0 ? isReached : createAnd(isReached, isConditionTrue);
        UnaryOperator<Expression> toColumn =
            value ->
                preserveNotNull(value, childProjection.addColumn(createIfElseNull(guard, value)));
        children.set(
            index,
            ChildProjectionBuilder.mapSubexpressionsWithCalls(children.get(index), toColumn));
      }
      newActions.add(ExpressionUtils.withChildren(action, children));
      isReached = createAnd(isReached, createNot(isConditionTrue));
    }
    return newActions;
  }
}
