package org.elementwise.program.builder;

import static org.elementwise.util.ExpressionFactory.createGetStructField;
import static org.elementwise.util.ExpressionFactory.createLambda;
import static org.elementwise.util.ExpressionFactory.createLambdaVariable;
import static org.elementwise.util.ExpressionFactory.createStruct;
import static org.elementwise.util.ExpressionFactory.createTransformValues;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.elementwise.program.BatchExpression;
import org.elementwise.program.BatchExpression.Transform.ResultKind;
import org.elementwise.util.DataTypeUtils;
import org.elementwise.util.ExpressionUtils;

/**
 * Translates the higher-order functions that build a collection element by element. Their lambda is
 * lifted, that is, evaluated for the elements of many rows in one batch.
 *
 * <pre>
 * filter(tags, t -> is_word(t))
 *   becomes
 * Transform(Loop(tags), UdfCall(is_word, t), PREDICATE)
 * </pre>
 */
final class LiftTransform {
  private LiftTransform() {}

  /** Translates {@code transform} and {@code zip_with}. */
  static BatchExpression liftTransform(
      ProgramBuilder builder, Expression function, LambdaScope scope) {
    return buildTransform(builder, function, scope, ResultKind.ELEMENTS);
  }

  /** Translates {@code filter} and {@code map_filter}. */
  static BatchExpression liftFilter(
      ProgramBuilder builder, Expression function, LambdaScope scope) {
    return buildTransform(builder, function, scope, ResultKind.PREDICATE);
  }

  static BatchExpression liftTransformKeys(
      ProgramBuilder builder, Expression function, LambdaScope scope) {
    return buildTransform(builder, function, scope, ResultKind.KEYS);
  }

  static BatchExpression liftTransformValues(
      ProgramBuilder builder, Expression function, LambdaScope scope) {
    return buildTransform(builder, function, scope, ResultKind.VALUES);
  }

  /**
   * Translates {@code map_zip_with}. A {@link BatchExpression.Loop} over two maps pairs their
   * values by key if the keys are booleans, integers or strings without a collation. Spark's
   * versions differ in how they match other keys, so Spark's own function pairs the values of such
   * maps:
   *
   * <pre>
   * map_zip_with(m, n, (k, v, w) -> f(v, w))
   *   becomes
   * transform_values(map_zip_with(m, n, (k, v, w) -> struct(v, w)), (k, p) -> f(p._0, p._1))
   * </pre>
   */
  static BatchExpression liftMapZipWith(
      ProgramBuilder builder, Expression function, LambdaScope scope) {
    DataType keyType = ((MapType) function.dataType()).keyType();
    if (DataTypeUtils.isScalarWithPythonSemantics(keyType)
        && !DataTypeUtils.isFloatingPoint(keyType)) {
      return liftTransformValues(builder, function, scope);
    }
    List<Expression> children = ExpressionUtils.getChildren(function);
    Expression lambda = children.get(2);
    List<NamedLambdaVariable> parameters = ExpressionUtils.getLambdaParameters(lambda);
    Expression valuePair = createStruct(parameters.subList(1, 3));
    children.set(2, createLambda(valuePair, parameters));
    Expression mapOfPairs = ExpressionUtils.withChildren(function, children);

    NamedLambdaVariable key = createLambdaVariable("k", parameters.get(0).dataType(), false);
    NamedLambdaVariable pair = createLambdaVariable("pair", valuePair.dataType(), false);
    Expression body =
        ExpressionUtils.inlineLambda(
            lambda, List.of(key, createGetStructField(pair, 0), createGetStructField(pair, 1)));
    return liftTransformValues(
        builder, createTransformValues(mapOfPairs, createLambda(body, List.of(key, pair))), scope);
  }

  private static BatchExpression buildTransform(
      ProgramBuilder builder, Expression function, LambdaScope scope, ResultKind resultKind) {
    List<Expression> children = ExpressionUtils.getChildren(function);
    List<Expression> collections = children.subList(0, children.size() - 1);
    Expression lambda = children.get(children.size() - 1);
    List<NamedLambdaVariable> parameters = ExpressionUtils.getLambdaParameters(lambda);
    boolean hasIndex =
        parameters.size() > collections.size()
            && collections.get(0).dataType() instanceof ArrayType;
    BatchExpression.Loop loop =
        builder.buildLoop(function, builder.translateAll(collections, scope), hasIndex, List.of());
    BatchExpression body =
        builder.translate(ExpressionUtils.getLambdaBody(lambda), scope.createChild(parameters));
    return new BatchExpression.Transform(loop, body, resultKind, function.dataType());
  }
}
