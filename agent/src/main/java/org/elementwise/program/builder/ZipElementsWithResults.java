package org.elementwise.program.builder;

import static org.elementwise.util.ExpressionFactory.createArrayTransform;
import static org.elementwise.util.ExpressionFactory.createElementVariable;
import static org.elementwise.util.ExpressionFactory.createGetStructField;
import static org.elementwise.util.ExpressionFactory.createLambda;
import static org.elementwise.util.ExpressionFactory.createStruct;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.ArrayAggregate;
import org.apache.spark.sql.catalyst.expressions.ArrayExists;
import org.apache.spark.sql.catalyst.expressions.ArrayFilter;
import org.apache.spark.sql.catalyst.expressions.ArrayForAll;
import org.apache.spark.sql.catalyst.expressions.ArrayTransform;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.elementwise.expressions.CaptureError;
import org.elementwise.expressions.UnwrapOrRethrow;
import org.elementwise.util.ExpressionUtils;

/**
 * Moves UDF calls out of the lambda of a higher-order function that {@link UdfCallHoister} cannot
 * precompute as a whole, because the lambda reads an unbound variable: one whose value is not
 * available in advance, such as an enclosing fold's accumulator. The function then runs on an array
 * of structs, each with an element and the results of the calls on that element. {@link
 * CaptureError} stores a call's error, and {@link UnwrapOrRethrow} throws it only if the lambda
 * reads that result.
 *
 * <pre>
 * exists(a, x -> f(x) = unbound)
 *   becomes
 * exists(zipped, z -> UnwrapOrRethrow(z.result) = unbound)
 *   with zipped = transform(a, x -> struct(x, CaptureError(f(x)) AS result))
 * </pre>
 */
final class ZipElementsWithResults {
  private static final Set<Class<?>> SUPPORTED_FUNCTION_CLASSES =
      Set.of(
          ArrayTransform.class,
          ArrayFilter.class,
          ArrayExists.class,
          ArrayForAll.class,
          ArrayAggregate.class);

  private ZipElementsWithResults() {}

  /**
   * Returns the rewritten {@code function}. Returns it unchanged if it is not supported, if its
   * array reads one of {@code unboundIds}, or if no call can be moved.
   *
   * @param arrayHoister takes the expression for the zipped array, and returns the expression by
   *     which {@code function} reads that array, or empty to cancel the rewrite
   */
  static Expression apply(
      Expression function,
      Set<ExprId> unboundIds,
      Function<Expression, Optional<Expression>> arrayHoister) {
    List<Expression> children = ExpressionUtils.getChildren(function);
    if (!SUPPORTED_FUNCTION_CLASSES.contains(function.getClass())
        || ExpressionUtils.referencesAny(children.get(0), unboundIds)) {
      return function;
    }
    // A fold has its initial value before the lambda, and its accumulator before the element.
    int accumulatorCount = function instanceof ArrayAggregate ? 1 : 0;
    int lambdaIndex = 1 + accumulatorCount;
    Expression lambda = children.get(lambdaIndex);
    List<NamedLambdaVariable> parameters = ExpressionUtils.getLambdaParameters(lambda);
    List<NamedLambdaVariable> accumulators = parameters.subList(0, accumulatorCount);
    List<NamedLambdaVariable> elementParameters =
        parameters.subList(accumulatorCount, parameters.size());

    UdfCallHoister hoister = UdfCallHoister.forUnboundVariables(unboundIds);
    accumulators.forEach(accumulator -> hoister.addUnboundVariable(accumulator.exprId()));
    Expression residual = hoister.hoistCalls(ExpressionUtils.getLambdaBody(lambda));
    if (hoister.getHoistedExpressions().isEmpty()
        || !canInlineAll(hoister.getHoistedExpressions())) {
      return function;
    }

    Map<ExprId, Expression> hoistedValues = hoister.inlineHoistedExpressions(residual);
    List<Expression> structFields = new ArrayList<>(elementParameters);
    hoistedValues.values().forEach(value -> structFields.add(new CaptureError(value)));
    Expression zipLambda = createLambda(createStruct(structFields), elementParameters);
    Expression zippedArray =
        arrayHoister.apply(createArrayTransform(children.get(0), zipLambda)).orElse(null);
    if (zippedArray == null) {
      return function;
    }

    NamedLambdaVariable struct = createElementVariable(zippedArray);
    Map<ExprId, Expression> fieldReads = new HashMap<>();
    int ordinal = 0;
    for (NamedLambdaVariable parameter : elementParameters) {
      fieldReads.put(parameter.exprId(), createGetStructField(struct, ordinal++));
    }
    for (ExprId id : hoistedValues.keySet()) {
      fieldReads.put(id, new UnwrapOrRethrow(createGetStructField(struct, ordinal++)));
    }
    List<NamedLambdaVariable> newParameters = new ArrayList<>(accumulators);
    newParameters.add(struct);
    children.set(0, zippedArray);
    children.set(
        lambdaIndex,
        createLambda(ExpressionUtils.substituteReferences(residual, fieldReads), newParameters));
    Expression rewritten = ExpressionUtils.withChildren(function, children);
    return function instanceof ArrayFilter ? unzipElements(rewritten) : rewritten;
  }

  /** Returns the original elements, which are field 0 of the structs in {@code zippedArray}. */
  private static Expression unzipElements(Expression zippedArray) {
    NamedLambdaVariable struct = createElementVariable(zippedArray);
    return createArrayTransform(
        zippedArray, createLambda(createGetStructField(struct, 0), List.of(struct)));
  }

  /**
   * Returns false if a hoisted expression reads a nondeterministic one. Inlining would evaluate
   * that one a second time, possibly with another result.
   */
  private static boolean canInlineAll(List<UdfCallHoister.HoistedExpression> hoistedExpressions) {
    Set<ExprId> nondeterministicIds =
        hoistedExpressions.stream()
            .filter(hoisted -> !hoisted.value().deterministic())
            .map(hoisted -> hoisted.variable().exprId())
            .collect(Collectors.toSet());
    return hoistedExpressions.stream()
        .noneMatch(hoisted -> ExpressionUtils.referencesAny(hoisted.value(), nondeterministicIds));
  }
}
