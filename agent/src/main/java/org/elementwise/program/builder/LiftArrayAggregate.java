package org.elementwise.program.builder;

import static org.elementwise.expressions.PythonUdfCall.containsCall;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.ArrayAggregate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.elementwise.program.BatchExpression;
import org.elementwise.util.ExpressionUtils;

/**
 * Translates {@code aggregate} and {@code reduce}. UDF calls that do not depend on the accumulator
 * are lifted: hoisted out of the merge function, and computed in batches before the fold. Any other
 * call is evaluated by replay, where the Python worker runs the whole fold, or by callback, where
 * the JVM runs it with a round trip to Python for each step.
 *
 * <pre>
 * aggregate(a, 0, (acc, x) -> acc + f(x))
 *   becomes
 * Aggregate(Loop(a, hoisted: h = f(x)), 0, merge: acc + h)
 * </pre>
 */
final class LiftArrayAggregate {
  private LiftArrayAggregate() {}

  static BatchExpression apply(ProgramBuilder builder, Expression function, LambdaScope scope) {
    ArrayAggregate aggregate = (ArrayAggregate) function;
    List<NamedLambdaVariable> parameters = ExpressionUtils.getLambdaParameters(aggregate.merge());
    NamedLambdaVariable accumulator = parameters.get(0);
    NamedLambdaVariable element = parameters.get(1);
    UdfCallHoister hoister = UdfCallHoister.forMergeFunction(accumulator.exprId());
    Expression residual = hoister.hoistCalls(ExpressionUtils.getLambdaBody(aggregate.merge()));
    // A batched fold advances all arrays by one element at a time, so a stateful expression such as
    // rand, even a hoisted one, would return its values in another order than in Spark.
    if (containsCall(residual)
        && ExpressionUtils.containsStatefulNondeterministic(aggregate.merge())) {
      return builder.buildCallback(function, scope);
    }

    BatchExpression array = builder.translate(aggregate.argument(), scope);
    BatchExpression initialValue = builder.translate(aggregate.zero(), scope);
    LambdaScope elementScope = scope.createChild(List.of(element)).asSpeculative();
    List<BatchExpression> hoistedExpressions =
        hoister.translateHoistedExpressions(builder, elementScope);

    LambdaScope mergeScope = elementScope.createChild(List.of(accumulator), scope.isSpeculative);
    BatchExpression.SequentialLambda merge;
    if (containsCall(residual)) {
      ReplayTranslator.TranslationResult replay =
          ReplayTranslator.translateMergeFunction(
              residual, accumulator, builder.getWorkerConf(), mergeScope.isInterpreted);
      SlowPathCallSite site =
          replay.toSlowPathCallSite(function, residual, SlowPathCallSite.Cause.ACCUMULATOR);
      builder.addSlowPathCallSite(site, scope);
      BatchExpression body =
          builder.translate(residual, mergeScope.withStrategy(site.getStrategy()));
      merge = replay.toSequentialLambda(body, builder, elementScope);
    } else {
      merge =
          new BatchExpression.RowAtATime(
              ResidualExpressionBuilder.buildOverVariables(residual, mergeScope));
    }

    LambdaScope finishScope =
        scope.createChild(ExpressionUtils.getLambdaParameters(aggregate.finish()));
    BatchExpression finish =
        builder.translate(ExpressionUtils.getLambdaBody(aggregate.finish()), finishScope);
    BatchExpression.Loop loop =
        builder.buildLoop(function, List.of(array), false, hoistedExpressions);
    return new BatchExpression.Aggregate(loop, initialValue, merge, finish);
  }
}
