package org.elementwise.shims;

import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;

/** What an arithmetic expression or a cast does if its result overflows the result type. */
public enum OverflowMode {
  /** Spark's {@code EvalMode.LEGACY}. */
  WRAP_AROUND,

  /** Spark's {@code EvalMode.ANSI}. */
  THROW_ERROR,

  /** Spark's {@code EvalMode.TRY}, as in {@code try_add} and {@code try_cast}. */
  RETURN_NULL;

  /**
   * Returns the mode that {@code expression} was created with, which may differ from the session's
   * current ANSI setting.
   *
   * @param expression a {@link UnaryMinus}, a {@link Cast} or a {@link BinaryArithmetic}
   */
  public static OverflowMode of(Expression expression) {
    if (expression instanceof UnaryMinus negation) {
      return negation.failOnError() ? THROW_ERROR : WRAP_AROUND;
    }
    Object evalMode =
        expression instanceof Cast cast
            ? cast.evalMode()
            : ((BinaryArithmetic) expression).evalMode();
    return switch (evalMode.toString()) {
      case "LEGACY" -> WRAP_AROUND;
      case "ANSI" -> THROW_ERROR;
      default -> RETURN_NULL;
    };
  }
}
