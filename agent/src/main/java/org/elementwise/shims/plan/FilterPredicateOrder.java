package org.elementwise.shims.plan;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.internal.SQLConf;
import org.elementwise.conf.ElementwiseConf;
import org.elementwise.util.ExpressionFactory;
import org.elementwise.util.ExpressionUtils;
import org.elementwise.util.PlanUtils;

/**
 * Reproduces the order in which a {@link FilterExec} evaluates its condition, as a list of
 * predicates. Each predicate is evaluated only on the rows that satisfied all earlier ones.
 */
final class FilterPredicateOrder {
  private FilterPredicateOrder() {}

  /**
   * Returns the conjuncts in their written order, unless the condition has a stateful
   * nondeterministic expression. The values of a seeded {@code rand} depend on which rows reach it,
   * so the order must then be exactly Spark's:
   *
   * <ul>
   *   <li>Whole-stage code generation drops a row at the first conjunct that is false or null, and
   *       reorders the {@code IsNotNull} conjuncts.
   *   <li>Otherwise the condition is one expression, where {@code a AND b} evaluates {@code b} also
   *       if {@code a} is null.
   * </ul>
   */
  static List<Expression> getOrderedPredicates(FilterExec filter) {
    if (!ExpressionUtils.containsStatefulNondeterministic(filter.condition())) {
      return PlanUtils.splitConjuncts(filter.condition());
    }
    return usesWholeStageCodegen(filter) ? getCodegenOrder(filter) : List.of(filter.condition());
  }

  /** Follows the conditions of Spark's {@code CollapseCodegenStages}. */
  private static boolean usesWholeStageCodegen(FilterExec filter) {
    SQLConf conf = SQLConf.get();
    return conf.wholeStageEnabled()
        && !ElementwiseConf.isCodegenDisabled()
        && !WholeStageCodegenExec.isTooManyFields(conf, filter.schema())
        && !ExpressionUtils.anyMatch(filter.condition(), ExpressionUtils::isNonLeafCodegenFallback);
  }

  /**
   * Follows Spark's {@code GeneratePredicateHelper}. {@code IsNotNull} conjuncts come last, but a
   * column that one of them references is checked for null just before another conjunct reads that
   * column.
   */
  private static List<Expression> getCodegenOrder(FilterExec filter) {
    List<Expression> notNullPredicates = new ArrayList<>();
    List<Expression> otherPredicates = new ArrayList<>();
    for (Expression conjunct : PlanUtils.splitConjuncts(filter.condition())) {
      if (conjunct instanceof IsNotNull isNotNull && filter.isNullIntolerant(isNotNull.child())) {
        notNullPredicates.add(conjunct);
      } else {
        otherPredicates.add(conjunct);
      }
    }
    Set<ExprId> notNullColumnIds = new HashSet<>();
    for (Expression predicate : notNullPredicates) {
      notNullColumnIds.addAll(ExpressionUtils.collectExprIds(predicate));
    }

    List<Expression> orderedPredicates = new ArrayList<>();
    for (Expression predicate : otherPredicates) {
      for (Attribute column : PlanUtils.getOutput(filter.child())) {
        if (notNullColumnIds.contains(column.exprId())
            && ExpressionUtils.referencesAny(predicate, Set.of(column.exprId()))) {
          orderedPredicates.add(
              ExpressionFactory.createNot(ExpressionFactory.createIsNull(column)));
        }
      }
      orderedPredicates.add(predicate);
    }
    orderedPredicates.addAll(notNullPredicates);
    return orderedPredicates;
  }
}
