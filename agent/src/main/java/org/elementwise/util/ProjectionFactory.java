package org.elementwise.util;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.MutableProjection;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.elementwise.shims.ReflectiveMember;
import org.elementwise.shims.ScalaConverters;

/**
 * Creates Spark's projections, which evaluate bound expressions with generated code or, if that is
 * disabled or fails to compile, with the interpreter.
 */
public final class ProjectionFactory {
  private ProjectionFactory() {}

  /**
   * Returns a projection that writes the value of {@code expression} to field 0 of {@code target}.
   * As in a lambda's body, common subexpressions are not evaluated eagerly.
   *
   * @param partitionIndex initializes the nondeterministic expressions
   */
  public static UnaryOperator<InternalRow> createMutableProjection(
      InternalRow target, Expression expression, int partitionIndex) {
    // Spark's subexpression elimination does not search a branch of if(true, expression, null).
    Expression conditional =
        ExpressionFactory.createIfElseNull(ExpressionFactory.createLiteral(true), expression);
    MutableProjection projection =
        ReflectiveMember.CREATE_MUTABLE_PROJECTION
            .invokeStatic(MutableProjection.class, ScalaConverters.toSeq(List.of(conditional)))
            .target(target);
    projection.initialize(partitionIndex);
    return projection::apply;
  }

  /** Returns a test of whether the deterministic {@code condition} is true for a row. */
  public static java.util.function.Predicate<InternalRow> createPredicate(Expression condition) {
    return Predicate.create(condition)::eval;
  }

  /**
   * Returns a projection to an {@code UnsafeRow}. It reuses that row, so copy a result to keep it.
   *
   * @param partitionIndex initializes the nondeterministic expressions
   */
  public static UnaryOperator<InternalRow> createUnsafeProjection(
      List<Expression> expressions, int partitionIndex) {
    UnsafeProjection projection =
        ReflectiveMember.CREATE_UNSAFE_PROJECTION.invokeStatic(
            UnsafeProjection.class, ScalaConverters.toSeq(expressions));
    projection.initialize(partitionIndex);
    return projection::apply;
  }
}
