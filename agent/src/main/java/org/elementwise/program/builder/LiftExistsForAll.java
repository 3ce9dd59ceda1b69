package org.elementwise.program.builder;

import static org.elementwise.expressions.PythonUdfCall.containsCall;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.ArrayExists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.elementwise.program.BatchExpression;
import org.elementwise.util.ExpressionUtils;

/**
 * Translates {@code exists} and {@code forall}. Their predicate is lifted, that is, evaluated for
 * the elements of many rows in one batch. A batch may include elements after the one at which Spark
 * short-circuits, so the predicate's UDF calls are speculative: the error of such an element must
 * not fail the query.
 *
 * <pre>
 * exists(a, x -> f(x))
 *   becomes
 * ExistsForAll(Loop(a), speculative UdfCall(f, x), shortCircuitValue: true)
 * </pre>
 */
final class LiftExistsForAll {
  private LiftExistsForAll() {}

  static BatchExpression apply(ProgramBuilder builder, Expression function, LambdaScope scope) {
    List<Expression> children = ExpressionUtils.getChildren(function);
    Expression lambda = children.get(1);
    // Speculative evaluation would advance a stateful expression, such as rand, further than Spark
    // does. So Spark's own function evaluates the predicate, and only the calls are precomputed.
    if (ExpressionUtils.containsStatefulNondeterministic(lambda)) {
      Expression rewritten =
          ZipElementsWithResults.apply(function, Collections.emptySet(), Optional::of);
      Expression residualLambda = ExpressionUtils.getChildren(rewritten).get(1);
      return containsCall(residualLambda)
          ? builder.buildCallback(function, scope)
          : builder.translate(rewritten, scope);
    }
    BatchExpression array = builder.translate(children.get(0), scope);
    LambdaScope elementScope =
        scope.createChild(ExpressionUtils.getLambdaParameters(lambda)).asSpeculative();
    BatchExpression predicate =
        builder.translate(ExpressionUtils.getLambdaBody(lambda), elementScope);
    boolean shortCircuitValue = function instanceof ArrayExists;
    boolean followsThreeValuedLogic =
        !(function instanceof ArrayExists exists) || exists.followThreeValuedLogic();
    return new BatchExpression.ExistsForAll(
        builder.buildLoop(function, List.of(array), false, List.of()),
        predicate,
        shortCircuitValue,
        followsThreeValuedLogic);
  }
}
